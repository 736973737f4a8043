"""What a recording says of a command's models. Large arrays are read when they are first used."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.tasks.truth import Truth

Job = dict[str, Any]
# For each segment column: its levels, and a file with each row's place among them.
SegmentFiles = dict[str, tuple[list[str], Path]]
LARGE_CELLS = 2_000_000
TRUTH_ARRAYS = ("target", "weights", "queries")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    gaps: int
    # Digests of the values alone, in the rows' order and in any order.
    digest: str
    unordered_digest: str


@dataclass(frozen=True)
class Inputs:
    """A table that reached a model. An array's columns are named by their positions."""

    rows: int = 0
    # A large sparse matrix has a single entry in `columns`, however wide it is.
    width: int = 0
    columns: tuple[Column, ...] = ()
    # What follows is kept only for tables whose rows are to be paired.
    key_columns: tuple[str, ...] = field(default=(), compare=False)
    arrays: dict[str, Path] = field(default_factory=dict, compare=False)

    @property
    def row_hashes(self) -> Array | None:
        return _array(self.arrays, "row_hashes")

    @property
    def nameless_hashes(self) -> Array | None:
        """These are equal for a frame's rows and for the same rows as an array."""
        return _array(self.arrays, "nameless_hashes")

    @property
    def labels(self) -> Array | None:
        """Hashes of a frame's index, unless it only counts the rows."""
        return _array(self.arrays, "labels")

    @property
    def keys(self) -> dict[str, Array]:
        """The hash of each cell, for the columns that tell the rows apart best."""
        cells = _array(self.arrays, "keys")
        return {} if cells is None else dict(zip(self.key_columns, cells, strict=True))


@dataclass(frozen=True, eq=False)
class AskedRows:
    """Rows that a model predicted or was validated on, which a refit can predict too."""

    # The pickle, and then the files that it needs.
    files: tuple[Path, ...]
    # How many rows there were. Of a large table, evenly spread rows are kept.
    total: int
    inputs: Inputs
    arrays: dict[str, Path]
    segment_files: SegmentFiles
    # Its place in time among the recording's events.
    log_line: int
    # Whether they were given to the model's own method `score`.
    is_for_score: bool = False

    @cached_property
    def output(self) -> Array | None:
        return _array(self.arrays, "output")

    @cached_property
    def truth(self) -> Truth | None:
        """With the labels as the command has them, where they came with the rows."""
        target, weights, queries = (_array(self.arrays, name) for name in TRUTH_ARRAYS)
        return None if target is None else Truth(target, weights, queries)

    @property
    def segments(self) -> dict[str, Array]:
        return _segments(self.segment_files)


@dataclass(frozen=True)
class Score:
    """A call of a metric."""

    metrics: tuple[str, ...]
    arrays: dict[str, Path]
    log_line: int

    def read(self, name: Literal["labels", "predicted", "weights"]) -> Array | None:
        return _array(self.arrays, name)


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows that a model was asked about, and whose labels are known."""

    asked: AskedRows
    # Positions among the kept rows. `truth` has the same order, and codes for classes.
    rows: Array
    truth: Truth
    # The metrics that the command computed on them, and the threshold that it used.
    metrics: tuple[str, ...] = ()
    threshold: float | None = None
    # Rising predictions, and what the command made of each before it scored them, as by `expm1`.
    scale: tuple[Array, Array] | None = None
    is_validation: bool = False

    def take(self, chosen: Array) -> "LabelledRows":
        return replace(self, rows=self.rows[chosen], truth=self.truth.take(chosen))


@dataclass(frozen=True)
class PredictCall:
    """A call that the command made. A model's last entry may stand for all its later calls."""

    method: str
    # None for those later calls, and for rows that were not a table in memory.
    inputs: Inputs | None
    # A digest of the values in the whole output.
    digest: str
    arrays: dict[str, Path] = field(default_factory=dict)
    asked: AskedRows | None = field(default=None, compare=False)

    @property
    def output(self) -> Array | None:
        """Up to 4,000 evenly spread rows of it. Labels may be text."""
        return _array(self.arrays, "output")


def paired_calls(
    old: list[PredictCall], new: list[PredictCall]
) -> list[tuple[PredictCall, PredictCall]] | None:
    """Passes over the calls that one side makes in addition. None if each has calls of its own."""
    if [x.method for x in old] == [x.method for x in new]:
        return list(zip(old, new, strict=True))
    if len(old) > len(new):
        swapped = paired_calls(new, old)
        return swapped and [(x, y) for y, x in swapped]
    left, pairs = list(new), []
    for call in old:
        rows = call.inputs and call.inputs.rows
        alike = [x for x in left if (x.method, x.inputs and x.inputs.rows) == (call.method, rows)]
        if not alike:
            return None
        columns = call.inputs and call.inputs.columns
        twin = next((x for x in alike if x.inputs and x.inputs.columns == columns), alike[0])
        pairs.append((call, twin))
        left = [x for x in left if x is not twin]
    return pairs


@dataclass(frozen=True)
class Search:
    winner: dict[str, Any]
    trials: int
    # The trials that failed or scored NaN.
    failed: int
    # Equal for searches that are declared alike.
    declaration: str
    # What its scorer raises, if trials failed for that reason. It may quote the user's rows.
    error: str | None = None
    metrics: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RecordedModel:
    id: str
    location: str
    class_name: str
    # These three, `params` and `objective` are those of the final model.
    library: str
    estimator_name: str
    kind: Literal["classifier", "regressor", "ranker"] | None
    # The settings that the command chose. Those that equal the class's defaults are left out.
    params: dict[str, Any] = field(default_factory=dict)
    # The objective that a boosting library ended up with, in its own words.
    objective: str | None = None
    # Effective settings, under the names that a refit takes.
    settings: dict[str, Any] = field(default_factory=dict)
    # What stands before the names of the final model's settings among them, such as "model__".
    prefix: str = ""
    # Set whenever the predictions are a column for each class, for the native APIs too.
    classes: list[Any] | None = None
    # False where those columns hold only 0 and 1, for the predicted label.
    gives_probabilities: bool = False
    inputs: Inputs = field(default_factory=Inputs)
    # Where an encoder comes before the model, the columns that it reads.
    source_columns: list[str] | None = None
    # If the fit drew on the global random generators, a digest of them as it began.
    generators: str | None = None
    # The folder that each of its libraries was imported from.
    packages: dict[str, str] = field(default_factory=dict)
    # Of the predictions on up to 100,000 rows, where that was cheap. One side may lack it.
    wider_digest: str | None = None
    calls: list[PredictCall] = field(default_factory=list)
    best_iteration: int | None = None
    search: Search | None = None
    saved_to: list[str] = field(default_factory=list)
    fit_seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)
    call_file: Path | None = None
    data_files: tuple[Path, ...] = ()
    why_not_refittable: str | None = None
    loaded_from: str | None = None
    # The working folder and the import path of the fit.
    process: dict[str, Any] | None = None
    arrays: dict[str, Path] = field(default_factory=dict)
    segment_files: SegmentFiles = field(default_factory=dict)
    # Whether the fit went on from an earlier model, and that model's id if it is recorded.
    continues: bool = False
    start_id: str | None = None
    validation: list[AskedRows] = field(default_factory=list, compare=False)
    # Finds its test rows. That takes a search of the whole recording, which few checks need.
    test_sets: Callable[[], list[LabelledRows]] = field(default=list, compare=False)

    @cached_property
    def target(self) -> Array | None:
        """Codes into `classes`, or floats. Survival times are negative where censored."""
        values = _array(self.arrays, "target")
        return (
            values.astype(np.int64) if values is not None and values.dtype.kind == "u" else values
        )

    @cached_property
    def weights(self) -> Array | None:
        return _array(self.arrays, "weights")

    @cached_property
    def queries(self) -> Array | None:
        return _array(self.arrays, "queries")

    @cached_property
    def groups(self) -> Array | None:
        return _array(self.arrays, "groups")

    @cached_property
    def predictions(self) -> Array | None:
        """On up to 4,000 evenly spread training rows."""
        return _array(self.arrays, "predictions")

    @cached_property
    def search_folds(self) -> Array | None:
        """A line for each fold of a search, with -1 for training rows and 1 for test rows."""
        return _array(self.arrays, "search_folds")

    @cached_property
    def off_rows(self) -> Array | None:
        """Predictions on made-up rows, for a model that knows its training rows by heart."""
        return _array(self.arrays, "off_rows")

    @cached_property
    def segments(self) -> dict[str, Array]:
        return _segments(self.segment_files)

    @property
    def fitted_as(self) -> tuple[str, str]:
        """What the passes of one loop share."""
        return self.location, self.class_name

    @property
    def is_large(self) -> bool:
        return self.inputs.rows * self.inputs.width > LARGE_CELLS

    @property
    def saved(self) -> bool:
        return bool(self.saved_to)

    @property
    def files(self) -> dict[str, Path]:
        """What `replay.refit` needs."""
        call = {} if self.call_file is None else {"call": self.call_file}
        return call | {path.name: path for path in self.data_files}

    def refit_job(
        self,
        train: Array | None = None,
        test: Array | None = None,
        replicate: int = 0,
        settings: dict[str, Any] | None = None,
        winner: dict[str, Any] | None = None,
        describe: bool = False,
        asked: list[tuple[AskedRows | None, Array]] | None = None,
    ) -> Job:
        """The job for `replay.refit`. In `train`, the rows of a query must lie together."""
        return {
            "train": train,
            "test": test,
            "asked": [[table and table.files[0].name, rows] for table, rows in asked or ()],
            "replicate": replicate,
            "settings": settings or {},
            "winner": winner,
            "describe": describe,
            "classes": self.classes,
            "process": self.process,
        }


@dataclass(frozen=True)
class Rows:
    """Rows that a model or a transformer was given, in a form that either side can read."""

    file: Path
    names: list[str] | None
    width: int
    class_name: str
    for_model: bool
    # The files that the model was saved to or loaded from.
    model_files: list[str] = field(default_factory=list)
    # Empty for a transformer.
    model_id: str = ""


class Access(NamedTuple):
    first: Literal["read", "write"]
    written: bool


@dataclass(frozen=True)
class Recording:
    models: list[RecordedModel] = field(default_factory=list)
    # Paths from the top of the scratch copy. A pickle among them may hold no model.
    written_models: list[str] = field(default_factory=list)
    read_models: list[str] = field(default_factory=list)
    # The files that it used, inside the scratch copy and outside it.
    inside: dict[str, Access] = field(default_factory=dict)
    outside: dict[str, Access] = field(default_factory=dict)
    # Uncaught exceptions in time order, each with its place in the project's code if it has one.
    errors: list[tuple[str, str | None]] = field(default_factory=list)
    # The top-level modules that its processes had imported when they ended.
    imported: frozenset[str] = frozenset()
    # Faults of the recorder, after which something may be missing here.
    problems: list[str] = field(default_factory=list)
    # For each method of a model that is not recorded, a checksum of all that it returned.
    other_predictions: dict[str, float] = field(default_factory=dict)
    # The places of the assignments that pandas ignored, and whether a model had predicted by then.
    ignored_assignments: list[str] = field(default_factory=list)
    rows: list[Rows] = field(default_factory=list)
    # The scripts' own classes and functions: for each name its pickle, then the files it needs.
    definitions: dict[str, list[Path]] = field(default_factory=dict)
    # The working folder and the import path of the processes that used models.
    process: dict[str, Any] | None = None


def _segments(files: SegmentFiles) -> dict[str, Array]:
    return {name: np.array(levels)[np.load(path)] for name, (levels, path) in files.items()}


def _array(files: dict[str, Path], name: str) -> Array | None:
    return np.load(files[name], allow_pickle=False) if name in files else None
