"""Changing some pins of a Conda lock, and as few others as can be."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.version import Version

from boostdrift.sides.environments.conda import channels, layers
from boostdrift.sides.environments.conda.packages import PYTHON, Conda, Package, name_in
from boostdrift.sides.environments.names import library_name
from boostdrift.sides.environments.pins import Lock, Pin
from boostdrift.support.errors import UserError


def with_pins(
    lock: Lock,
    named: Sequence[Pin],
    known: Mapping[str, Pin],
    move_pip: Callable[[Lock, list[Pin], Mapping[str, Pin]], Lock],
) -> Lock:
    """A package stays in its layer. A new one comes from the channels if they have it.

    Builds among the `known` pins are preferred for packages that the lock lacks.
    """
    assert lock.conda
    specs, fixed, for_pip = [], [], []
    for pin in named:
        if pin.conda:
            fixed.append(pin.conda)
        elif name := _name_in_channels(lock, pin):
            specs.append(f"{name}=={pin.version}")
        else:
            for_pip.append(pin)
    packages = layers.conda_packages(lock)
    if specs or fixed:
        builds = [pin.conda for pin in known.values() if pin.conda]
        packages = _solve_sparingly(lock.conda, packages, specs, fixed, builds)
    pip = layers.pip_layer(lock, packages)
    if for_pip:
        pip = move_pip(pip, for_pip, {name: pin for name, pin in known.items() if not pin.conda})
    after = layers.joined(pip, lock.conda)

    libraries = {library_name(pin.name) for pin in named}
    moved = {}
    for name, shown in after.versions.items():
        locked = lock.moved.get(name, [lock.versions.get(name, shown)])[0]
        if locked != shown and name not in lock.loose and library_name(name) not in libraries:
            moved[name] = [locked, shown]
    loose = frozenset(name for name in lock.loose if library_name(name) not in libraries)
    return replace(after, moved=moved, loose=loose & after.versions.keys())


def releases_of(conda: Conda, package: Package) -> list[Version]:
    """Oldest first, without pre-releases."""
    listed = channels.versions_of(conda.channels, package.name)
    versions = [Version(text) for text in listed if layers.is_standard(text)]
    return sorted(version for version in versions if not version.is_prerelease)


def accepts(package: Package, need: Package, other: Pin | None) -> bool:
    """Whether a package that was locked with `need` can also run with `other` in its place."""
    if other is None or other.conda is None:
        return False
    specs = [spec for spec in package.depends if name_in(spec) == need.name]
    return all(channels.matches(spec, other.conda) for spec in specs)


def lasting_names(conda: Conda, present: Collection[Package]) -> list[str]:
    """All but the system's libraries that are there only because another package needs them."""
    needed = {name for package in present for name in package.needs}
    asked = {name_in(spec) for spec in conda.specs}
    return [
        package.name
        for package in present
        if package.name in asked or package.name not in needed or package.is_for_python
    ]


def _name_in_channels(lock: Lock, pin: Pin) -> str | None:
    assert lock.conda
    if pin.url:
        return None
    if present := lock.pin(pin.name):
        return present.conda.name if present.conda else None
    return pin.name if channels.versions_of(lock.conda.channels, pin.name) else None


def _solve_sparingly(
    conda: Conda,
    present: Collection[Package],
    specs: list[str],
    fixed: list[Package],
    known: Collection[Package],
) -> list[Package]:
    exact = [*specs, *(f"{package.name}=={package.version}" for package in fixed)]
    moving = {name_in(spec) for spec in exact}
    others = [package for package in present if package.name not in moving]
    names = [package.name for package in others]
    with suppress(channels.Unsolvable):
        preferred = [package for package in known if package.name not in {*moving, *names}]
        return channels.solve(conda.channels, [*exact, *names], preferred, [*fixed, *others])

    # Something has to give way. A library that only the old releases needed may then go too.
    kept = lasting_names(conda, present)
    python = [package for package in others if package.name == PYTHON]
    preferred += [package for package in others if package.name != PYTHON]
    try:
        return channels.solve(conda.channels, [*exact, *kept], preferred, [*fixed, *python])
    except channels.Unsolvable as error:
        version = layers.python_of(present).version
        raise UserError(
            f"{' '.join(exact)} cannot be installed from the Conda channels beside the other "
            f"packages and Python {version}. ({error})"
        ) from None
