"""From a Conda file to its Conda layer, and from that layer and pip's to a lock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.conda import channels, layers
from boostdrift.sides.environments.conda.packages import PYTHON, Conda, Package, name_in
from boostdrift.sides.environments.formats import conda_environment, conda_lock, pixi
from boostdrift.sides.environments.formats.conda_environment import CondaFile
from boostdrift.sides.environments.formats.pyproject import refuse_stale, stale
from boostdrift.sides.environments.names import library_name
from boostdrift.sides.environments.pins import Declared, Lock
from boostdrift.sides.environments.pythons import Python, find_python, is_among
from boostdrift.support.errors import UserError


@dataclass(frozen=True)
class CondaLayer:
    file: CondaFile
    python: layers.CondaPython

    @property
    def is_for_other_python(self) -> bool:
        """Whether --python has replaced the Python that the file was locked for."""
        locked = self.file.packages
        return bool(locked) and layers.python_of(locked).version != self.python.version

    def provides(self, name: str) -> bool:
        libraries = {library_name(pin.name) for pin in layers.pins_of(self.python.packages)}
        return library_name(name) in libraries

    def beneath(self, pip: Lock) -> Lock:
        """The whole lock, which also says what the file left open and what had to move."""
        lock = layers.joined(pip, self.file.conda)
        locked = {package.name: package for package in self.file.packages}
        loose, ranges, moved = set(pip.loose), dict(pip.ranges), dict(pip.moved)
        for pin in lock.pins:
            if not (package := pin.conda):
                continue
            specs = [spec for spec in self.file.conda.specs if name_in(spec) == package.name]
            asked = [channels.parse_spec(spec).version or "" for spec in specs]
            is_pinned = locked or any(is_exact(spec, package) for spec in specs)
            # The system's libraries are left out, since they would fill the report's list.
            if not is_pinned and (specs or package.is_for_python or package.name == PYTHON):
                loose.add(pin.name)
                ranges[pin.name] = ",".join(standard_range(text) for text in asked if text)
            if package.name in locked and locked[package.name].version != package.version:
                moved[pin.name] = [locked[package.name].version, package.version]
        moved.pop(PYTHON, None)
        return replace(lock, loose=frozenset(loose), ranges=ranges, moved=moved)


def read_file(file: Path) -> CondaFile:
    if file.name == "pixi.lock":
        found = pixi.read(file)
    else:
        document = conda_environment.load(file)
        reader = conda_lock if "package" in document else conda_environment
        found = reader.read(file, document)
    _refuse_stale(found)
    return found


def read_pip(found: CondaFile, python: Python) -> Declared:
    """A package that pip's part of a true lock lacks may be among Conda's, under any name."""
    declared = found.read_pip(python)
    locked = {pin.name for pin in declared.pins}
    asked = [each for each in found.asked_of_pip(python) if canonicalize_name(each.name) in locked]
    lock, *sources = (file.name for file in found.files)
    refuse_stale(declared, asked, lock, " or ".join(sources), found.remedy)
    return declared


def read_libraries(file: Path, python: Python) -> Declared:
    """The Python packages of a true lock, to be compared with those of another lock beside it."""
    found = read_file(file)
    by_pip = read_pip(found, python)
    libraries = layers.pins_of([package for package in found.packages if package.is_for_python])
    return replace(by_pip, pins=[*libraries, *by_pip.pins])


def read_layer(file: Path, python: str | None) -> CondaLayer:
    """`python` is what the user gave as --python."""
    found = read_file(file)
    if python and not python[0].isdigit():
        python = find_python(python, "--python").version.rpartition(".")[0]
    packages = found.packages
    try:
        if not packages:
            packages = _solved(found.conda, python)
        elif python and not is_among(layers.python_of(packages).version, python):
            packages = _for_python(found.conda, packages, python)
    except channels.Unsolvable as error:
        raise UserError(
            f"the packages of {file.name} cannot be installed together on "
            f"{channels.this_platform()}. ({error})"
        ) from None
    return CondaLayer(found, layers.python_of(packages))


def _solved(conda: Conda, python: str | None) -> Sequence[Package]:
    # Conda adds pip to every Python.
    specs = [*conda.specs, PYTHON, "pip"]
    if python:
        specs = [spec for spec in specs if name_in(spec) != PYTHON] + [f"{PYTHON}={python}"]
    return channels.solve(conda.channels, specs)


def _for_python(conda: Conda, locked: Sequence[Package], python: str) -> Sequence[Package]:
    """Each release is kept in its build for the other Python, unless some have no such build."""
    libraries = [package for package in locked if package.is_for_python]
    wanted = f"{PYTHON}={python}"
    try:
        same = [f"{package.name}=={package.version}" for package in libraries]
        return channels.solve(conda.channels, [wanted, *same], preferred=locked)
    except channels.Unsolvable:
        names = [package.name for package in libraries]
        return channels.solve(conda.channels, [wanted, *names], preferred=locked)


def _refuse_stale(found: CondaFile) -> None:
    """A lock that was not written again after a bump would hide the bump."""
    locked = {package.name: package for package in found.packages}
    for spec in found.conda.specs:
        package = locked.get(name_in(spec))
        if package and not channels.matches(spec.rpartition("::")[2], package):
            lock, *sources = (file.name for file in found.files)
            raise stale(lock, " or ".join(sources), spec, package.version, found.remedy)


def is_exact(spec: str, package: Package | None) -> bool:
    """`pandas=2.3.3` also allows a 2.3.3.1, but it is how Conda's users write an exact pin."""
    version = channels.parse_spec(spec).version or ""
    return package is not None and version.removeprefix("==").removesuffix(".*") == package.version


def standard_range(version: str) -> str:
    """A Conda range in pip's words. One that has no such words is kept as a mere text."""
    text = f"=={version}" if version[0].isdigit() else version
    try:
        return str(SpecifierSet(text))
    except InvalidSpecifier:
        return f"==={version.replace(',', '&')}"
