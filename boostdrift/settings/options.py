"""Settings for how fits run and how upgrades are judged."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

from boostdrift.settings.rules import Count, KeyProblem, Limits, Section, Share

Failing = Literal[
    "rounding", "equivalent", "better", "worse", "inconclusive", "broken", "fixed", "not-comparable"
]
Text = Annotated[str, Limits(pattern=r"\S")]
# A small table needs more splits to tell a loss from noise, and each of them is quick.
SMALL_TABLE, SPLITS_OF_A_SMALL_TABLE, SPLITS = 1000, 160, 40


@dataclass(frozen=True)
class RunOptions(Section):
    workers: Count | None = None
    threads: Count = 1
    scheduler: str | None = None
    # With "checks", upgrade checks run the probes and `dvc repro` does not.
    probes: bool | Literal["checks"] = True


@dataclass(frozen=True)
class Acceptance(Section):
    """Lets a known change through, for the ids that match `id` and for one upgrade alone."""

    id: Text
    # One or more exact pins, such as "xgboost==3.4.1", with spaces between them.
    upgrade: Text
    reason: Text

    def __post_init__(self) -> None:
        if not all(re.fullmatch(r"[\w.-]+==[^*=,]+", pin) for pin in self.upgrade.split()):
            message = f"must be exact, such as xgboost==3.4.1, got {self.upgrade!r}"
            raise KeyProblem("upgrade", message)


@dataclass(frozen=True)
class CompareOptions(Section):
    margin: Share = 0.01
    max_replicates: Annotated[int, Limits(ge=3)] | None = None
    # How many of a command's models may be refitted.
    max_models: Count = 10
    timeout: Annotated[float, Limits(gt=0)] = 1800
    fail_on: list[Failing] = field(default_factory=lambda: ["worse", "broken", "not-comparable"])
    fail_on_probes: list[Literal["rounding", "changed", "broken", "fixed"]] = field(
        default_factory=list
    )
    block_on_review: bool = True
    accept: list[Acceptance] = field(default_factory=list)
    # The lock to install from, where the project has several that disagree.
    lock: str | None = None
    # Globs of files that the scratch copies can do without.
    exclude: list[str] = field(default_factory=list)

    def most_splits(self, rows: int) -> int:
        return self.max_replicates or (SPLITS_OF_A_SMALL_TABLE if rows < SMALL_TABLE else SPLITS)
