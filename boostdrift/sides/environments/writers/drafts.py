"""What a writer is given, and what several writers need."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from boostdrift.sides.environments import finding
from boostdrift.sides.environments.documents import Table, read_toml
from boostdrift.sides.environments.pins import Lock
from boostdrift.sides.environments.uv import UvError, explain, uv

# The packages to move, each with the newest release that it may have, or None for any.
Ceilings = Mapping[str, str | None]


@dataclass(frozen=True)
class Draft:
    """A lock in a scratch copy of the repository, where a tool may change any file."""

    file: Path
    # The top of the copy.
    top: Path
    # What the file installs before it is changed.
    lock: Lock


def bounds(floor: str, ceiling: str | None) -> str:
    # A range may not name a local build, such as 2.1+cpu.
    lowest = f">={Version(floor).public}"
    return f"{lowest},<={Version(ceiling).public}" if ceiling else lowest


def lowest_versions(entries: Iterable[Table]) -> dict[str, str]:
    """A lock for several Pythons can hold several releases, and a floor must allow them all."""
    versions = defaultdict(list)
    for entry in entries:
        if "version" in entry:
            versions[canonicalize_name(entry["name"])].append(entry["version"])
    return {name: min(found, key=Version) for name, found in versions.items()}


def merged_ranges(requirements: Iterable[Requirement]) -> dict[str, str]:
    ranges: dict[str, SpecifierSet] = defaultdict(SpecifierSet)
    for requirement in requirements:
        ranges[canonicalize_name(requirement.name)] &= requirement.specifier
    return {name: str(allowed) for name, allowed in ranges.items() if allowed}


def asked_by_pyproject(draft: Draft) -> list[Requirement]:
    """What the pyproject.toml beside the lock asks for, if it lists any packages."""
    file = draft.file.with_name("pyproject.toml")
    document = read_toml(file)
    if not ("project" in document or "poetry" in document.get("tool", {})):
        return []
    declared = finding.read_declared(file, file.parent, draft.lock.interpreter)
    return [*declared.requirements, *declared.constraints]


def run_tool(
    draft: Draft, release: str, *words: str, folder: Path, variables: Mapping[str, str]
) -> None:
    """Runs a tool such as Poetry from an environment of its own, so the user need not have it."""
    # The project's own uv settings must not decide where the tool comes from.
    start = ("tool", "run", "--no-config", "--quiet", "--from", release)
    try:
        uv(*start, *words, folder=folder, variables=variables)
    except UvError as error:
        raise refusal(draft, error) from None


def refusal(draft: Draft, error: UvError) -> Exception:
    return explain(error, f"newer releases of the packages in {draft.file.name}", draft.lock.python)
