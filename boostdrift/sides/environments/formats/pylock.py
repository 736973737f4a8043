"""pylock.toml, the standard lock (PEP 751). uv also exports and resolves into this format."""

from pathlib import Path
from urllib.parse import urlsplit

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.documents import Table, read_toml
from boostdrift.sides.environments.formats import pyproject
from boostdrift.sides.environments.indexes import unless_pypi, without_login
from boostdrift.sides.environments.local_files import local_path, local_pin
from boostdrift.sides.environments.pins import Declared, Folder, Pin
from boostdrift.sides.environments.pythons import Python
from boostdrift.support.files import text_digest

PYPI_FILES = "files.pythonhosted.org"


def read(file: Path, python: Python) -> Declared:
    declared = of_document(read_toml(file), file.parent, python)
    declared.files = [file]
    pyproject.check_lock(declared, file, file.parent, python, "Write the lock again")
    return declared


def of_document(document: Table, folder: Path, python: Python) -> Declared:
    indexes, named = pyproject.uv_indexes(folder)
    logins = {without_login(url): url for url in (*indexes.urls, *named.values())}
    groups = frozenset(document.get("default-groups", ()))
    values: Table = {**python.markers, "extras": frozenset(), "dependency_groups": groups}
    declared = Declared(complete=True, indexes=indexes)
    for package in document.get("packages", ()):
        if "marker" in package and not Marker(package["marker"]).evaluate(values):
            continue
        if "directory" in package:
            path = (folder / package["directory"]["path"]).resolve()
            declared.folders.append(Folder(path / package["directory"].get("subdirectory", "")))
        else:
            declared.pins.append(pin_of(package, folder, logins))
    return declared


def pin_of(package: Table, folder: Path, logins: dict[str, str]) -> Pin:
    name, version = canonicalize_name(package["name"]), package.get("version", "")
    if vcs := package.get("vcs"):
        place = vcs.get("url") or (folder / vcs["path"]).as_uri()
        url = f"{vcs['type']}+{place}@{vcs['commit-id']}{_subdirectory(vcs)}"
        return Pin(name, version, url=url)
    single = package.get("archive")
    files = (
        [single] if single else [*package.get("wheels", ()), *filter(None, [package.get("sdist")])]
    )
    hashes = _hashes(files)
    places = [file.get("path") or file["url"] for file in files]
    if paths := [path for place in places if (path := local_path(place, folder))]:
        # An index may have other files of the same release.
        local = [file for file in files if local_path(file.get("path") or file["url"], folder)]
        hashes = _hashes(local)
        copies = [local_pin(name, version, path, hashes) for path in paths]
        if len(copies) == 1:
            return copies[0]
        content = f"@ {name}-{version}#{text_digest([copy.content for copy in copies])[:8]}"
        return Pin(
            name, version, files=tuple(x.url for x in copies), hashes=hashes, content=content
        )
    if single:
        url = single["url"].partition("#")[0] + _subdirectory(single)
        return archive_pin(name, version, url, hashes)
    if index := unless_pypi(package.get("index", "")):
        return Pin(name, version, index=logins.get(without_login(index), index), hashes=hashes)
    listed = "index" in package or all(urlsplit(x).hostname == PYPI_FILES for x in places)
    return Pin(name, version, files=() if listed else tuple(places), hashes=hashes)


def archive_pin(name: str, version: str, url: str, hashes: tuple[str, ...]) -> Pin:
    """What lies behind a URL can be replaced, so its hash is part of what is shown."""
    digest = "".join(f"#{each.partition(':')[2][:8]}" for each in hashes[:1])
    return Pin(name, version, url=url, hashes=hashes, content=f"@ {without_login(url)}{digest}")


def _hashes(files: list[Table]) -> tuple[str, ...]:
    digests = [file.get("hashes", {}).get("sha256") for file in files]
    return tuple(sorted(f"sha256:{digest}" for digest in digests if digest))


def _subdirectory(source: Table) -> str:
    return f"#subdirectory={source['subdirectory']}" if source.get("subdirectory") else ""
