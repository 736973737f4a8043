"""A package's releases, from the project's own indexes."""

from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from boostdrift.sides.environments.indexes import without_login
from boostdrift.sides.environments.local_files import local_path
from boostdrift.sides.environments.pins import Lock
from boostdrift.sides.environments.pythons import is_among
from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask_sources

TIMEOUT = 60


def releases_between(lock: Lock, package: str, first: str, last: str) -> list[str]:
    """Oldest first, without yanked releases and pre-releases."""
    try:
        low, high = sorted(map(Version, (first, last)))
    except InvalidVersion as error:
        raise UserError(f"{error}. Write versions like 3.0.5.") from None
    found = [str(version) for version in _releases(lock, package) if low <= version <= high]
    if len(found) < 2:
        raise UserError(f"{package} has fewer than two releases from {low} to {high}.")
    return found


def releases_after(lock: Lock, package: str) -> list[str]:
    """Those that are newer than the lock's and that support its Python, oldest first."""
    present = Version(lock.versions[package])
    return [str(version) for version in _releases(lock, package, lock.python) if version > present]


def _releases(lock: Lock, package: str, python: str | None = None) -> list[Version]:
    if lock.conda and (locked := lock.pin(package)) and locked.conda:
        from boostdrift.sides.environments.conda.moving import releases_of

        return releases_of(lock.conda, locked.conda)
    name, indexes = canonicalize_name(package), lock.indexes
    own = next((pin.index for pin in lock.pins if pin.name == name), "")
    indexes = indexes.only(own) if own else indexes
    versions: set[Version] = set()
    for index in indexes.urls:
        versions |= _versions(f"{index.rstrip('/')}/{name}/", name, python)
        if versions and not indexes.best_of_all:
            break
    for link in indexes.links:
        versions |= _versions(link, name, python)
    if not versions:
        raise UserError(f"{package} is not on the package index. Check the name.")
    return sorted(version for version in versions if not version.is_prerelease)


class _Links(HTMLParser):
    def __init__(self, python: str | None) -> None:
        super().__init__()
        self._python = python
        self.files: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        link = dict(attrs)
        pythons = link.get("data-requires-python")
        is_for_others = self._python and pythons and not is_among(self._python, pythons)
        if tag == "a" and "data-yanked" not in link and not is_for_others:
            self.files.append(unquote(urlsplit(link.get("href") or "").path.rpartition("/")[2]))


def _versions(place: str, name: str, python: str | None) -> set[Version]:
    links = _Links(python)
    if (path := local_path(place, Path())) is None:
        links.feed(_page(place, name))
    elif path.is_file():
        links.feed(path.read_text("utf-8", "replace"))
    else:
        links.files = [file.name for file in path.glob("*")]
    versions = set()
    for file in links.files:
        # Old releases also have eggs and installers.
        with suppress(ValueError):
            parsed = (parse_wheel_filename if file.endswith(".whl") else parse_sdist_filename)(file)
            versions |= {parsed[1]} if parsed[0] == name else set()
    return versions


def _page(url: str, name: str) -> str:
    """Empty if the index does not have the package."""
    import requests

    shown = mask_sources(without_login(url))
    try:
        answer = requests.get(url, headers={"Accept": "text/html"}, timeout=TIMEOUT)
    except requests.RequestException as error:
        raise UserError(f"cannot reach the index at {shown} ({type(error).__name__}).") from None
    status = f"{answer.status_code} {answer.reason}"
    if answer.status_code in (401, 403):
        raise UserError(
            f"the package index refused the login ({status}) for {shown}. Check its user name "
            "and password or token."
        )
    if not answer.ok and answer.status_code != 404:
        raise UserError(f"the package index answered {status} when asked for {name} at {shown}.")
    return answer.text if answer.ok else ""
