"""What the three Conda writers share."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from boostdrift.sides.environments.conda import channels, layers
from boostdrift.sides.environments.conda.moving import lasting_names
from boostdrift.sides.environments.conda.packages import PYTHON, Package, name_in
from boostdrift.sides.environments.conda.reading import standard_range
from boostdrift.sides.environments.pins import Lock
from boostdrift.sides.environments.writers.drafts import Ceilings, Draft, merged_ranges
from boostdrift.support.errors import UserError


def conda_bounds(lock: Lock, ceilings: Ceilings) -> dict[str, str]:
    """By Conda's name, the range of each package that may move. The Python always stays."""
    ranges = {}
    for pin in lock.pins:
        if pin.conda and pin.name in ceilings and pin.name != PYTHON:
            ceiling = ceilings[pin.name]
            ranges[pin.conda.name] = f">={pin.conda.version}" + (f",<={ceiling}" if ceiling else "")
    return ranges


def newest_packages(draft: Draft, ceilings: Ceilings, specs: list[str]) -> list[Package]:
    """`specs` are the project's own, which the result must meet."""
    conda, present = draft.lock.conda, layers.conda_packages(draft.lock)
    assert conda
    ranges = conda_bounds(draft.lock, ceilings)
    python = [package for package in present if package.name == PYTHON]
    staying = [package for package in present if package.name not in {*ranges, PYTHON}]
    wanted = [f"{name} {allowed}" for name, allowed in ranges.items()]
    wanted += [*specs, *lasting_names(conda, present)]
    try:
        found = channels.solve(conda.channels, wanted, staying, python)
    except channels.Unsolvable as error:
        raise UserError(f"cannot find newer releases for {draft.file.name}. ({error})") from None
    # Another build of the same release is no upgrade, so the present one stays if it can.
    same = {(package.name, package.version) for package in found}
    kept = [each for each in present if (each.name, each.version) in same and each not in python]
    exact = [f"{package.name}=={package.version}" for package in found]
    return channels.solve(conda.channels, [*exact, *specs], kept, python)


def pip_draft(draft: Draft, packages: list[Package]) -> Draft:
    """The draft's pip packages alone, on top of the new Conda packages."""
    pip = layers.pip_layer(draft.lock, packages)
    return replace(draft, lock=replace(pip, loose=pip.loose & pip.versions.keys()))


def ranges_in(lock: Lock, specs: Iterable[str], by_pip: Iterable[Requirement]) -> dict[str, str]:
    """Conda's specs and pip's requirements alike in pip's words, where those can say the same."""
    names = {pin.conda.name: pin.name for pin in lock.pins if pin.conda}
    ranges = merged_ranges(by_pip)
    for spec in specs:
        name, version = names.get(name_in(spec), PYTHON), channels.parse_spec(spec).version
        if name != PYTHON and version and not standard_range(version).startswith("==="):
            ranges[name] = str(SpecifierSet(ranges.get(name, "")) & standard_range(version))
    return ranges


def of_pip(draft: Draft, by_name: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in by_name.items() if name in draft.lock.versions}
