"""What a lock file says, and the exact environment that follows from it."""

import platform
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement

from boostdrift.sides.environments.conda.packages import Conda, Package
from boostdrift.sides.environments.indexes import Indexes, without_login
from boostdrift.sides.environments.names import library_name
from boostdrift.sides.environments.pythons import Python
from boostdrift.support.files import text_digest
from boostdrift.support.masking import mask_logins, mask_sources


@dataclass(frozen=True)
class Pin:
    """One release of one package, and where it comes from."""

    name: str
    version: str = ""
    # A Git commit, an archive, or the cache's copy of a local file or folder.
    url: str = field(default="", repr=False)
    # The one index that may provide it.
    index: str = field(default="", repr=False)
    # The release's files, where no index lists them.
    files: tuple[str, ...] = field(default=(), repr=False)
    hashes: tuple[str, ...] = field(default=(), repr=False)
    extras: tuple[str, ...] = ()
    # What stands for the version where a version does not identify the content.
    content: str = field(default="", repr=False)
    # The build that is installed, where it comes from a Conda channel and not from pip.
    conda: Package | None = field(default=None, repr=False)

    @property
    def shown(self) -> str:
        """Two URLs may differ only in what is masked, so a digest stands in for that."""
        whole = mask_logins(self.content or (f"@ {self.url}" if self.url else self.version))
        masked = mask_sources(whole)
        return whole if masked == whole else f"{masked} ({text_digest(whole)[:8]})"

    @property
    def requirement(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return self.name + extras + (f" @ {self.url}" if self.url else f"=={self.version}")


@dataclass(frozen=True)
class Folder:
    """A project that is installed from its source folder."""

    path: Path
    extras: frozenset[str] = frozenset()


@dataclass
class Declared:
    """What one file asks for under one Python. Markers are already applied."""

    # A true lock gives `pins` and nothing is resolved. Other files give `requirements`.
    pins: list[Pin] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    complete: bool = False
    # Versions that the lock has for extras and groups, which are not installed by default.
    optional: dict[str, str] = field(default_factory=dict)
    folders: list[Folder] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    # URLs that do not say which package they hold.
    unnamed: list[str] = field(default_factory=list)
    hashes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    index_of: dict[str, str] = field(default_factory=dict)
    indexes: Indexes = field(default_factory=Indexes)
    # The file itself, and those that it includes or is checked against.
    files: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Lock:
    """Every package of one side, exact for one Python on this platform."""

    source: str
    interpreter: Python
    python_source: str
    pins: tuple[Pin, ...] = field(repr=False)
    indexes: Indexes = field(default_factory=Indexes, repr=False)
    # Folders that the lock installs, relative to the repository's top.
    local_projects: tuple[str, ...] = ()
    # Packages that the source does not pin exactly, and the ranges that it gives for them.
    loose: frozenset[str] = frozenset()
    ranges: dict[str, str] = field(default_factory=dict, repr=False)
    # Pins that had to give way, as [locked, installed].
    moved: dict[str, list[str]] = field(default_factory=dict)
    overrides: tuple[str, ...] = field(default=(), repr=False)
    left_out: frozenset[str] = frozenset()
    # How the source pins the packages that the caller left out.
    left_out_pins: frozenset[str] = field(default=frozenset(), repr=False)
    # The files that were read, relative to the repository's top.
    files: tuple[str, ...] = field(default=(), repr=False)
    # Those of the local projects that the source does not list, and that may fail to install.
    implied_projects: tuple[str, ...] = ()
    # Whether the environment starts with the setuptools that `python -m venv` brings.
    has_seed: bool = False
    conda: Conda | None = None

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def python(self) -> str:
        return self.interpreter.version

    @cached_property
    def versions(self) -> dict[str, str]:
        return {pin.name: pin.shown for pin in self.pins}

    @cached_property
    def key(self) -> str:
        """A digest of all that decides the environment. A new password changes nothing."""
        pins = [(x.name, x.shown, x.hashes, without_login(x.index)) for x in self.pins]
        machine = (sys.platform, platform.machine())
        indexes = [without_login(url) for url in self.indexes.urls]
        builds = [(without_login(x.conda.url), x.conda.sha256) for x in self.pins if x.conda]
        base = [self.python, self.interpreter.own_packages, builds, self.has_seed]
        variables = self.conda.variables if self.conda else ()
        return text_digest([base, machine, pins, indexes, self.indexes.no_binary, variables])[:24]

    def pin(self, package: str) -> Pin | None:
        """The pin of a package or, failing that, of its twin."""
        twins = [x for x in self.pins if library_name(x.name) == library_name(package)]
        return min(twins, key=lambda pin: pin.name != package, default=None)


def in_order(pins: Iterable[Pin]) -> tuple[Pin, ...]:
    return tuple(sorted(pins, key=lambda pin: pin.name))


def exact_version(requirement: Requirement) -> str | None:
    exact = {part.version for part in requirement.specifier if part.operator in ("==", "===")}
    return min((version for version in exact if "*" not in version), default=None)


def allows(requirement: Requirement, pin: Pin) -> bool:
    return not pin.version or requirement.specifier.contains(pin.version, prereleases=True)
