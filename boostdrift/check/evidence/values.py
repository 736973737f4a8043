"""The evidence of a check. These are facts, not verdicts, and None always means "not known"."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from boostdrift.check.evidence.scores import PairedScores
from boostdrift.check.findings import Direction, Reason, SavedFormat

# `absent` is a side that does not have the case at all.
Status = Literal["ran", "failed", "timed out", "absent"]
Closeness = Literal["different", "rounding", "same"]
# What a saved model is to the team, which decides how much its faults matter.
SavedRole = Literal[
    "deployed",  # The settings list the file under `deployed`.
    "in use",  # A committed file that the change keeps.
    "replaced",  # A committed file that the change replaces.
    "written",  # A file that the command writes, and that Git does not hold.
    # The rest are small copies that the check saved.
    "native copy",  # Of a case or a feature that a case uses, in the library's own format.
    "pickled copy",  # Of a case that the pipeline saves as a pickle, for lack of such a format.
    "unused copy",  # In a format, or of a feature, that none of the team's models has.
]


@dataclass(frozen=True)
class Runs:
    """How the same job went on each side, and how close the results are if both ran."""

    old: Status | None = None
    new: Status | None = None
    closeness: Closeness | None = None

    @property
    def agree(self) -> bool:
        return self.closeness in ("same", "rounding")


@dataclass(frozen=True)
class Doubt:
    """Something that was seen, and that no score can settle."""

    reason: Reason
    detail: str | None = None


@dataclass(frozen=True)
class CaseEvidence:
    id: str
    runs: Runs = field(default_factory=Runs)
    # True where the sides are known to differ in nothing that the case can use.
    same_inputs: bool | None = None
    # How the sides' declared tables or splits differ, if they do.
    other_data: str | None = None
    scores: tuple[PairedScores, ...] = ()
    # How many measures were scored, so that one which goes missing cannot go unnoticed.
    measures: int = 0
    # The size of the table that was split.
    rows: int = 0
    # The case's own margin, where it has one.
    margin: float | None = None
    # A refitted model from the same place in the code, which moved at least as far as this one.
    represented_by: str | None = None
    # Whether it is that very model, which the command saved and loaded again.
    is_copy: bool = False
    # Whether that model has test rows, and this one is it fitted on more rows, or its start.
    is_twin: bool = False
    # The first of the models that were scored together with it. They all have the same scores.
    pool: str | None = None
    # The command that fitted it.
    command: str | None = None
    # Empty once they have been looked for and none was found.
    doubts: tuple[Doubt, ...] | None = None

    def with_scores(self, scores: tuple[PairedScores, ...]) -> "CaseEvidence":
        return replace(self, scores=scores, measures=len(scores))


@dataclass(frozen=True)
class CommandEvidence:
    id: str
    # Its closeness is that of the output, beyond what differs between two runs of the old side.
    runs: Runs = field(default_factory=Runs)
    # The ids of the models that it fitted or used on the old side.
    models: tuple[str, ...] | None = None
    doubts: tuple[Doubt, ...] | None = None


@dataclass(frozen=True)
class ProbeEvidence:
    id: str
    runs: Runs = field(default_factory=Runs)


@dataclass(frozen=True)
class SavedEvidence:
    id: str
    direction: Direction
    format: SavedFormat
    role: SavedRole
    # Here `old` is the side that saved the model, and `new` is the side that loads it.
    runs: Runs = field(default_factory=Runs)

    @property
    def key(self) -> str:
        return f"{self.id} {self.direction}"


@dataclass(frozen=True)
class Evidence:
    # Everything that was to be compared: ids, and for saved models their keys.
    expected: frozenset[str]
    cases: tuple[CaseEvidence, ...] = ()
    commands: tuple[CommandEvidence, ...] = ()
    probes: tuple[ProbeEvidence, ...] = ()
    saved: tuple[SavedEvidence, ...] = ()
    # By the pins that `accept` entries name: the evidence on the rest of the change, whose old side
    # has those pins already.
    rests: Mapping[frozenset[str], "Rest"] = field(default_factory=dict)


Rest = Evidence | Literal["nothing"]
