"""Where packages come from: the project's indexes, with their logins."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from boostdrift.sides.environments.documents import read_toml
from boostdrift.sides.environments.uv import BEST_OF_ALL

PYPI = "https://pypi.org/simple"


@dataclass(frozen=True)
class Indexes:
    # An empty default is PyPI, or the mirror that the machine names in its place.
    default: str = field(default="", repr=False)
    extra: tuple[str, ...] = field(default=(), repr=False)
    # Searched after the default index, for packages that it lacks.
    fallback: tuple[str, ...] = field(default=(), repr=False)
    # Folders and pages that list files, as with pip's --find-links.
    links: tuple[str, ...] = field(default=(), repr=False)
    no_index: bool = False
    # pip takes the best release of any index, and uv stops at the first index that has the name.
    best_of_all: bool = False
    no_binary: tuple[str, ...] = ()
    trusted_hosts: tuple[str, ...] = ()
    prereleases: bool = False

    @property
    def urls(self) -> list[str]:
        """In the order in which they are searched."""
        return [] if self.no_index else [*self.extra, self.default or PYPI, *self.fallback]

    @property
    def can_use_cache_alone(self) -> bool:
        """Offline, uv passes over an index that it has not cached, and might take a namesake."""
        return len(self.urls) == 1 and not self.links

    def only(self, index: str) -> "Indexes":
        """For a package that is tied to this index. A flat one is also among the links."""
        alone = replace(self, extra=(), fallback=())
        if index in self.links:
            return replace(alone, links=(index,), no_index=True)
        return replace(alone, default=index, links=(), no_index=False)

    def on_this_machine(self) -> "Indexes":
        """With what the environment's variables and the user's own uv.toml add."""
        home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        file = Path(os.environ.get("UV_CONFIG_FILE") or home / "uv/uv.toml")
        user = of_uv_settings(read_toml(file), file.parent)[0]
        forced = _variable("UV_DEFAULT_INDEX") or _variable("UV_INDEX_URL")
        defaults = [*forced, self.default, user.default, *_variable("PIP_INDEX_URL")]
        added = [*_variable("UV_INDEX"), *_variable("UV_EXTRA_INDEX_URL")]
        extra = [*added, *self.extra, *user.extra, *_variable("PIP_EXTRA_INDEX_URL")]
        default = next(filter(None, defaults), "")
        return replace(self, default=default, extra=tuple(dict.fromkeys(extra)))

    def arguments(self) -> list[str]:
        return [
            *(f"--find-links={link}" for link in self.links),
            *(f"--no-binary={name}" for name in self.no_binary),
            *(f"--allow-insecure-host={host}" for host in self.trusted_hosts),
            *(["--no-index"] if self.no_index else []),
            *([BEST_OF_ALL] if self.best_of_all else []),
            *(["--prerelease=allow"] if self.prereleases else []),
        ]

    def variables(self) -> dict[str, str]:
        """Unlike arguments, variables do not show a password in the list of processes."""
        # uv searches its default index last.
        *earlier, last = self.urls if self.fallback else (*self.extra, self.default)
        found = {"UV_DEFAULT_INDEX": last, "UV_INDEX": " ".join(earlier)}
        return {name: value for name, value in found.items() if value and not self.no_index}


def public_index() -> str:
    """PyPI, or the mirror that this machine names in its place."""
    return Indexes().on_this_machine().urls[-1]


def of_uv_settings(settings: Mapping[str, Any], folder: Path) -> tuple[Indexes, dict[str, str]]:
    """The indexes in uv.toml or [tool.uv], and the URL of each by its name."""
    settings = {**settings, **settings.get("pip", {})}
    default, extra = settings.get("index-url", ""), list(settings.get("extra-index-url", ()))
    links, named = list(settings.get("find-links", ())), {}
    for index in settings.get("index", ()):
        name = index.get("name", index["url"])
        named[name] = url = with_login(located(index["url"], folder), "UV_INDEX", name)
        if index.get("format") == "flat":
            links.append(url)
        elif index.get("default"):
            default = url
        elif not index.get("explicit"):
            extra.append(url)
    indexes = Indexes(
        default=unless_pypi(default),
        extra=tuple(extra),
        links=tuple(located(link, folder) for link in links),
        no_index=settings.get("no-index", False),
        best_of_all=settings.get("index-strategy", "").startswith("unsafe"),
        no_binary=tuple(settings.get("no-binary-package", ())),
        trusted_hosts=tuple(settings.get("allow-insecure-host", ())),
    )
    return indexes, named


def with_login(url: str, prefix: str, name: str) -> str:
    """uv and Poetry read the login of a named index from two variables."""
    stem = f"{prefix}_{re.sub('[^A-Z0-9]', '_', name.upper())}"
    login = [quote(os.environ.get(f"{stem}_{x}", ""), safe="") for x in ("USERNAME", "PASSWORD")]
    if not any(login):
        return url
    return without_login(url).replace("://", f"://{':'.join(login)}@", 1)


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")


def unless_pypi(url: str) -> str:
    return "" if urlsplit(url).hostname in ("pypi.org", "pypi.python.org") else url


def located(place: str, folder: Path) -> str:
    """A URL as it is, and a path made absolute."""
    return place if "://" in place else os.path.normpath(folder / place)


def _variable(name: str) -> list[str]:
    """uv allows `name=URL` in its variables."""
    entries = (re.fullmatch(r"(?:([\w.-]+)=)?(.*)", x) for x in os.environ.get(name, "").split())
    return [with_login(x[2], "UV_INDEX", x[1] or "") for x in entries if x]
