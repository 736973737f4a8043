"""What `upgrade` found. As in findings.py, the fields are keys of the JSON output."""

from dataclasses import dataclass, field

from boostdrift.check.findings import Comparison, Fault


@dataclass(frozen=True)
class HeldBack:
    package: str
    # The release that the lock now has.
    version: str
    # The next release that could be tried, and what went wrong with it.
    blocked: str
    faults: list[Fault]


@dataclass(frozen=True)
class OutOfRange:
    """A package whose newest release the project's own range does not allow."""

    package: str
    version: str
    range: str
    newest: str


@dataclass(frozen=True)
class Upgraded:
    lock: str
    # The files that were changed or, with --dry-run, would be. Paths are from the repository's top.
    files: list[str]
    dry_run: bool
    # How many packages moved, and how many the project's ranges would have let move.
    upgraded: int
    upgradable: int
    # As [old, new]. A version is None where a lock lacks the package.
    libraries: dict[str, list[str | None]]
    # The check of the new lock against the present one, which passed.
    check: Comparison
    held: list[HeldBack] = field(default_factory=list)
    # Packages that stay behind only to fit those in `held`, as [locked, newest].
    held_along: dict[str, list[str]] = field(default_factory=dict)
    out_of_range: list[OutOfRange] = field(default_factory=list)
    # Saved models that the new lock cannot use as they are.
    retrain: list[str] = field(default_factory=list)
    # How many sets of releases were checked.
    trials: int = 0
