"""What differs between two runs of a command. The fields are keys of a check's JSON."""

from dataclasses import dataclass, field

# This many changed lines are kept of each source.
MOST_CHANGES = 50
# This stands for the old line where the new side does not write a file at all.
MISSING_FILE = "[the whole file]"
# The sources of output that are no files.
PRINTED, OTHER_PREDICTIONS = NOT_FILES = "output", "the predictions of other models"


@dataclass(frozen=True)
class InputChanges:
    """How the training data that reaches a recorded model differs. Lists name columns."""

    # Each as [old, new].
    rows: tuple[int, int]
    columns: tuple[int, int]
    lost: list[str] = field(default_factory=list)
    gained: list[str] = field(default_factory=list)
    reordered: bool = False
    # By column, as [old, new]: its type, and its number of missing values.
    types: dict[str, tuple[str, str]] = field(default_factory=dict)
    gaps: dict[str, tuple[int, int]] = field(default_factory=dict)
    values: list[str] = field(default_factory=list)
    # Which of "target", "weights" and "queries" differ.
    others: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class OutputChange:
    """A line that a command printed, or wrote to a file. None where a side has no such line."""

    # "output", or a file's path.
    source: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class MetricChange:
    """A number in a metrics file that a command wrote."""

    file: str
    name: str
    old: float | None
    new: float | None
