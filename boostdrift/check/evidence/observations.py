"""Evidence, together with what an explanation or a report will want to know."""

from dataclasses import dataclass, field

from boostdrift.check.evidence.values import CaseEvidence, SavedEvidence
from boostdrift.running.fits import Measured
from boostdrift.sides.paired_case import PairedCase


@dataclass(frozen=True)
class Observation:
    evidence: CaseEvidence
    # None where the sides were not both fitted.
    case: PairedCase | None = None
    # Whether it is to be fitted on more splits.
    is_due: bool = False
    old_error: str | None = None
    new_error: str | None = None
    # Each side's score on the declared split.
    first_scores: tuple[float | None, float | None] = (None, None)
    timings: list[tuple[Measured, Measured]] = field(default_factory=list)


@dataclass(frozen=True)
class SavedObservation:
    evidence: SavedEvidence
    error: str | None = None
    path: str | None = None
    metric: str = ""
    # Its score where it was saved, and where it was loaded.
    scores: tuple[float | None, float | None] = (None, None)
    of_probe: bool = False
