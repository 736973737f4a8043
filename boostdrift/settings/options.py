"""Settings for how fits run and how upgrades are judged."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from boostdrift.settings.rules import Count, Limits, Section, Share

Failing = Literal[
    "rounding", "equivalent", "better", "worse", "inconclusive", "broken", "fixed", "not-comparable"
]


@dataclass(frozen=True)
class RunOptions(Section):
    workers: Count | None = None
    threads: Count = 1
    scheduler: str | None = None
    # With "checks", upgrade checks run the probes and `dvc repro` does not.
    probes: bool | Literal["checks"] = True


@dataclass(frozen=True)
class CompareOptions(Section):
    margin: Share = 0.01
    max_replicates: Annotated[int, Limits(ge=3)] = 40
    timeout: Annotated[float, Limits(gt=0)] = 1800
    fail_on: list[Failing] = field(default_factory=lambda: ["worse", "broken", "not-comparable"])
    fail_on_probes: list[Literal["rounding", "changed", "broken", "fixed"]] = field(
        default_factory=list
    )
