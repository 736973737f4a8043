"""Both sides' scores on the same splits, for each metric and each segment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, nan

import numpy as np

from boostdrift.data.folds import FEWEST_UNITS, Layout
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.metrics import Metric, Unscorable
from boostdrift.tasks.standing import Role, TestedOn
from boostdrift.tasks.truth import Truth

MOST_LEVELS = 1000


@dataclass(frozen=True)
class SplitScore:
    """One measure on one split. A score is NaN where that side alone has none."""

    # Counts from 0.
    split: int
    old: float
    new: float
    # The score of the best constant prediction. Segments have none.
    baseline: float = nan
    # The test rows that no earlier split has scored.
    new_rows: int = 0
    # The covariance of `new - old` with that of each earlier split, added up.
    overlap: float = 0.0
    # How much of a difference one row could have made, where the score moves in steps.
    step: float = 0.0
    # Where the same few test sets come round again, which of them this is.
    test_set: int = 0
    same_predictions: bool = False

    @property
    def is_finite(self) -> bool:
        return isfinite(self.old) and isfinite(self.new)


@dataclass(frozen=True)
class PairedScores:
    """A measure: one metric, on all rows or on one segment such as "region=north"."""

    metric: str
    higher_is_better: bool
    # How many splits were fitted. `values` leaves out those on which this measure has no score.
    splits: int
    values: tuple[SplitScore, ...]
    segment: str | None = None
    fewest_splits: int = 0
    role: Role = "decides"
    tested_on: TestedOn = "splits"

    def first(self, splits: int) -> "PairedScores":
        """The evidence as it was after this many splits."""
        values = tuple(value for value in self.values if value.split < splits)
        return replace(self, splits=min(splits, self.splits), values=values)

    @property
    def rows(self) -> int:
        """How many different rows were scored."""
        return sum(value.new_rows for value in self.values)

    @property
    def covariance(self) -> float:
        """Between two splits. Rows that favour one side do so in every split that tests them."""
        pairs = len(self.values) * (len(self.values) - 1) / 2
        return max(sum(value.overlap for value in self.values) / pairs, 0.0) if pairs else 0.0

    @property
    def same_predictions(self) -> bool:
        """Whether the splits showed no difference at all between the sides."""
        return bool(self.values) and all(value.same_predictions for value in self.values)


class ScoreSheet:
    """Scores splits as they arrive, and keeps none of their predictions.

    Without `folds`, every split is a new table. `segments` holds whole columns, by name.
    """

    def __init__(
        self,
        task: Task,
        metrics: Sequence[Metric],
        folds: Layout | None,
        segments: Mapping[str, Array] | None = None,
        tested_on: TestedOn = "splits",
    ) -> None:
        self._tested_on = tested_on
        self._task, self._metrics, self._folds = task, metrics, folds
        self._splits = 0
        self._test_sets: dict[bytes, int] = {}
        everything = None if folds is None else np.arange(len(folds.units))
        self._parts: dict[str | None, _Part] = {None: _Part(everything, folds, len(metrics))}
        if folds is not None:
            for name, rows in _levels(segments or {}).items():
                self._parts[name] = _Part(rows, folds, len(metrics))

    def add(
        self,
        rows: Array,
        truth: Truth,
        old: Array,
        new: Array,
        segments: Mapping[str, Array] | None = None,
    ) -> None:
        """`rows` are the test rows' positions. For a new table, `segments` has their values."""
        chosen: dict[str | None, Array] = {None: np.arange(len(rows))}
        if self._folds is None:
            chosen.update(_levels(segments or {}).items())
            for name in chosen:
                self._parts.setdefault(name, _Part(None, None, len(self._metrics)))
        else:
            position = np.full(len(self._folds.units), -1)
            position[rows] = np.arange(len(rows))
            chosen = {name: part.among(position) for name, part in self._parts.items()}
        key = np.sort(rows).tobytes() if self._folds and self._folds.recurring else b""
        test_set = self._test_sets.setdefault(key, len(self._test_sets))
        for name, some in chosen.items():
            if len(some):
                self._score(name, test_set, rows[some], truth.take(some), old[some], new[some])
        self._splits += 1

    def scores(self) -> tuple[PairedScores, ...]:
        """The metrics on all rows come first."""
        fewest = self._folds.fewest_splits if self._folds else 0
        return tuple(
            PairedScores(
                metric.name,
                metric.higher_is_better,
                self._splits,
                tuple(values),
                name,
                fewest,
                metric.role,
                self._tested_on,
            )
            for name, part in self._parts.items()
            for metric, values in zip(self._metrics, part.values, strict=True)
        )

    def _score(
        self, name: str | None, test_set: int, rows: Array, truth: Truth, old: Array, new: Array
    ) -> None:
        part, same = self._parts[name], np.array_equal(old, new)
        for index, metric in enumerate(self._metrics):
            before, after = (_explain(metric, truth, side) for side in (old, new))
            if before is None and after is None:
                continue
            missing = nan, np.zeros(len(rows))
            (old_score, old_shares), (new_score, new_shares) = before or missing, after or missing
            step = 1 / len(rows) if metric.moves_in_steps and not same else 0.0
            if step and old_score == new_score:
                # Recall, for one, moves by one positive row, which is far more than one row.
                step = max(step, float(abs(old_shares).max()))
            baseline = self._baseline(metric, truth) if name is None else nan
            new_rows, overlap = part.note(index, rows, _by_query(new_shares - old_shares, truth))
            scored = SplitScore(
                self._splits,
                old_score,
                new_score,
                baseline,
                new_rows,
                overlap,
                step,
                test_set,
                same,
            )
            part.values[index].append(scored)

    def _baseline(self, metric: Metric, truth: Truth) -> float:
        try:
            return self._task.baseline(metric, truth)
        except Unscorable:
            return nan


class _Part:
    """All rows or one segment's, with each unit's share in each metric's differences so far."""

    def __init__(self, rows: Array | None, folds: Layout | None, metrics: int) -> None:
        self.values: list[list[SplitScore]] = [[] for _ in range(metrics)]
        self._rows = np.arange(0) if rows is None else rows
        self._is_one_table = folds is not None
        self._units = np.arange(len(self._rows))
        if folds is not None:
            distinct, units = np.unique(folds.units[self._rows], return_inverse=True)
            # A few groups cannot show how groups differ, so the verdict is about their rows.
            if len(distinct) >= FEWEST_UNITS or len(self._rows) == len(folds.units):
                self._units = units
        self._shares = np.zeros((metrics, self._units.max(initial=-1) + 1))
        self._scored = np.zeros((metrics, len(self._rows)), bool)

    def among(self, position: Array) -> Array:
        """Where its rows stand in a test set, given each table row's position there or -1."""
        found = position[self._rows]
        return np.sort(found[found >= 0])

    def note(self, metric: int, rows: Array, shares: Array) -> tuple[int, float]:
        """How many of the rows are new, and the overlap with the earlier splits."""
        if not self._is_one_table:
            return len(rows), 0.0
        own = np.searchsorted(self._rows, rows)
        by_unit = np.bincount(self._units[own], np.nan_to_num(shares), self._shares.shape[1])
        found = int((~self._scored[metric, own]).sum()), float(by_unit @ self._shares[metric])
        self._shares[metric] += by_unit
        self._scored[metric, own] = True
        return found


def _explain(metric: Metric, truth: Truth, predicted: Array) -> tuple[float, Array] | None:
    try:
        return metric.explain(truth, predicted)
    except Unscorable:
        return None


def _by_query(shares: Array, truth: Truth) -> Array:
    """A query is scored as a whole, so its first row stands for it even where rows are units."""
    if truth.queries is None:
        return shares
    first, query = np.unique(truth.queries, return_index=True, return_inverse=True)[1:]
    return np.bincount(first[query], shares, len(shares))


def _levels(columns: Mapping[str, Array]) -> dict[str, Array]:
    """The positions of each level's rows, by the segment's name."""
    found = {}
    for column, values in columns.items():
        # Text among gaps cannot be sorted as it is.
        values = values.astype(str) if values.dtype == object else values
        levels, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if len(levels) > MOST_LEVELS:
            raise UserError(
                f"the segment column {column!r} has {len(levels):,} different values; the limit "
                f"is {MOST_LEVELS:,}. Name a column of categories under `segments`."
            )
        parts = np.split(np.argsort(codes, kind="stable"), sizes.cumsum()[:-1])
        for level, rows in zip(levels, parts, strict=True):
            text = str(level).removesuffix(".0") if values.dtype.kind == "f" else str(level)
            found[f"{column}={text}"] = rows
    return found
