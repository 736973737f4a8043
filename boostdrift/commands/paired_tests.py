"""The test rows that both sides have for a model, and the training rows of each refit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boostdrift.commands.recording.models import LabelledRows, RecordedModel
from boostdrift.commands.recording.row_pairs import are_close, pair_rows, shared_rows
from boostdrift.data.folds import training_part
from boostdrift.support.archive import Array
from boostdrift.tasks.truth import Truth

TEST_SET = "test set"
FEWEST_SHARED_ROWS = 30


@dataclass(frozen=True)
class PairedTests:
    models: tuple[RecordedModel, RecordedModel]
    # Each set as the old side and the new side prepared it. Their rows are in the same order.
    sets: list[tuple[LabelledRows, LabelledRows]]

    @classmethod
    def of(cls, old: RecordedModel, new: RecordedModel) -> "PairedTests | None":
        sets, left = [], list(new.test_sets())
        for before in old.test_sets():
            pairs = [(pair, after) for after in left if (pair := _paired(before, after))]
            if pairs:
                pair, after = max(pairs, key=lambda found: len(found[0][0].rows))
                sets.append(pair)
                left.remove(after)
        return cls((old, new), sets) if sets else None

    @cached_property
    def truth(self) -> Truth:
        return Truth.joined([old.truth for old, _ in self.sets])

    @property
    def lost_rows(self) -> tuple[int, int]:
        """How many of the old side's test rows the new side lacks, and how many there are.

        A row that a new split moved into the training rows is not lost.
        """
        old, new = self.models
        assert new.target is not None
        total, kept = sum(len(one.rows) for one in old.test_sets()), len(self.truth)
        for one in old.test_sets() if kept < total else ():
            others = np.ones(len(one.rows), bool)
            for paired in (before for before, _ in self.sets if before.asked is one.asked):
                others &= ~np.isin(one.rows, paired.rows)
            rest = one.take(others)
            rows, targets = (rest.rows, np.arange(new.inputs.rows)), (rest.truth.target, new.target)
            kept += (
                len(shared_rows(one.asked.inputs, new.inputs, rows, targets)[0])
                if others.any()
                else 0
            )
        return total - kept, total

    @property
    def metrics(self) -> list[str]:
        """A change can add to the metrics that the command computes, and cannot take from them."""
        names = (name for pair in self.sets for side in pair for name in side.metrics)
        return list(dict.fromkeys(names))

    @property
    def threshold(self) -> float | None:
        return next((old.threshold for old, _ in self.sets if old.threshold), None)

    @property
    def segments(self) -> dict[str, Array]:
        """With several sets each is a segment, so that one cannot hide the loss in another."""
        olds = [old for old, _ in self.sets]
        found = {
            name: np.concatenate([old.asked.segments[name][old.rows] for old in olds])
            for name in olds[0].asked.segment_files
            if all(name in old.asked.segment_files for old in olds)
        }
        if olds[1:]:
            sizes = [len(old.rows) for old in olds]
            found[TEST_SET] = np.repeat(np.arange(len(olds)) + 1, sizes)
        return found

    def training_rows(self, side: int, split: int) -> Array:
        """A random part of the side's own. A row that both sides have is drawn for both or none."""
        model = self.models[side]
        return training_part(self._row_names[side], model.target if model.classes else None, split)

    def as_scored(self, side: int, answers: list[Array]) -> Array:
        """A refit's predictions for each set, on the scale on which the command scored its own."""
        parts = []
        for pair, predicted in zip(self.sets, answers, strict=False):
            scale = pair[side].scale
            parts.append(predicted if scale is None else _rescaled(predicted, *scale))
        return np.concatenate(parts)

    @cached_property
    def _row_names(self) -> tuple[Array, Array]:
        old, new = self.models
        assert old.target is not None and new.target is not None
        rows = np.arange(old.inputs.rows), np.arange(new.inputs.rows)
        if (positions := pair_rows(old, new)) is not None:
            in_old, in_new = rows[0], positions
        else:
            in_old, in_new = shared_rows(old.inputs, new.inputs, rows, (old.target, new.target))
        before = _by_query(rows[0], old.queries)
        after = rows[1] + len(before)
        after[in_new] = before[in_old]
        return before, _by_query(after, new.queries)


def _paired(old: LabelledRows, new: LabelledRows) -> tuple[LabelledRows, LabelledRows] | None:
    targets = old.truth.target, new.truth.target
    if are_close(*targets):
        return old, new
    in_old, in_new = shared_rows(old.asked.inputs, new.asked.inputs, (old.rows, new.rows), targets)
    is_enough = len(in_old) >= min(FEWEST_SHARED_ROWS, len(old.rows))
    return (old.take(in_old), new.take(in_new)) if is_enough else None


def _by_query(names: Array, queries: Array | None) -> Array:
    """The rows of a query share the name of its first row, so that they are drawn together."""
    if queries is None:
        return names
    _, firsts, places = np.unique(queries, return_index=True, return_inverse=True)
    return np.asarray(names[firsts][places])


def _rescaled(predicted: Array, given: Array, scored: Array) -> Array:
    """Beyond the values that the command's own model gave, the slope at that end goes on."""
    near = max(1, len(given) // 50)
    low = (scored[near] - scored[0]) / (given[near] - given[0])
    high = (scored[-1] - scored[-1 - near]) / (given[-1] - given[-1 - near])
    below, above = np.minimum(predicted - given[0], 0), np.maximum(predicted - given[-1], 0)
    return np.asarray(np.interp(predicted, given, scored) + low * below + high * above)
