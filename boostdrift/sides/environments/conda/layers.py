"""Putting a lock's two layers together, and taking them apart."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from boostdrift.sides.environments import building
from boostdrift.sides.environments.conda.packages import PYTHON, Conda, Package
from boostdrift.sides.environments.pins import Lock, Pin, in_order
from boostdrift.sides.environments.pythons import Python

# Conda splits these libraries, and a team may install only the part that holds the module.
LIBRARY_OF = {"py-xgboost": "xgboost", "matplotlib-base": "matplotlib", "python-duckdb": "duckdb"}
# Marks a Conda package that has the name of one of pip's, such as tzdata.
NAMESAKE = "conda-"


@dataclass(frozen=True)
class CondaPython(Python):
    """The Python of a Conda layer, which is built only if pip's packages must be resolved."""

    packages: tuple[Package, ...] = field(default=(), repr=False)

    @property
    def own_packages(self) -> list[str]:
        return [package.url for package in self.packages]

    def executable(self) -> Path:
        pins = pins_of(self.packages)
        return building.interpreter(Lock("Conda", self, "", in_order(pins), conda=Conda(())))

    def distributions(self) -> set[str]:
        site = building.site_packages(self.executable())
        names = (found.name for found in distributions(path=[str(site)]))
        return {canonicalize_name(name) for name in names if name}


def python_of(packages: Iterable[Package]) -> CondaPython:
    ordered = tuple(sorted(packages, key=lambda package: package.name))
    version = next((package.version for package in ordered if package.name == PYTHON), None)
    if version is None:
        raise ValueError("it has no Python")
    # It has no path until it is built.
    return CondaPython(version, Path(os.devnull), ordered)


def pins_of(packages: Collection[Package], taken: Collection[str] = ()) -> list[Pin]:
    """`taken` are the names of pip's packages."""
    present = {package.name for package in packages}
    pins = []
    for package in packages:
        name = canonicalize_name(package.name) if package.is_for_python else package.name
        if name in LIBRARY_OF and LIBRARY_OF[name] not in present:
            name = LIBRARY_OF[name]
        if canonicalize_name(name) in taken:
            name = NAMESAKE + name
        version = package.version if is_standard(package.version) else ""
        content = "" if version else package.version
        if not (package.is_for_python or package.name == PYTHON):
            # Only the build tells a BLAS from MKL apart from one from OpenBLAS.
            content = f"{package.version} {package.build}"
        pins.append(Pin(name, version, content=content, conda=package))
    return pins


def conda_packages(lock: Lock) -> list[Package]:
    return [pin.conda for pin in lock.pins if pin.conda]


def pip_layer(lock: Lock, packages: Collection[Package]) -> Lock:
    """The lock's pip packages as a lock of their own, on top of these Conda packages."""
    pins = tuple(pin for pin in lock.pins if not pin.conda)
    return replace(lock, interpreter=python_of(packages), pins=pins, conda=None)


def joined(pip: Lock, conda: Conda) -> Lock:
    """A pip layer together with the Conda packages that its Python stands for."""
    assert isinstance(pip.interpreter, CondaPython)
    beneath = pins_of(pip.interpreter.packages, taken={pin.name for pin in pip.pins})
    return replace(pip, pins=in_order([*beneath, *pip.pins]), conda=conda)


def is_standard(version: str) -> bool:
    """Conda also has versions such as 9e, which Python's tools cannot order."""
    try:
        Version(version)
    except InvalidVersion:
        return False
    return True
