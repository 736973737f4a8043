"""Dividing some rows by a rule. Test rows, validation rows and folds all follow that rule."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from boostdrift.data import splitters
from boostdrift.data.table import Table
from boostdrift.settings.datasets import Split
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.support.records import Record


@dataclass(frozen=True)
class Holdout(Record):
    """The rows to fit on, and the rows that are held out to score on."""

    kept: Array
    held: Array

    @classmethod
    def of(cls, kept: Array, held: Array) -> "Holdout":
        return cls(kept.astype("<i4"), held.astype("<i4"))


def hold_out(table: Table, rule: Split, rows: Array, share: float, seed: int) -> Holdout:
    """Positions within `rows`."""
    if rule.method == "time":
        times = keys_of(table, rows)
        return _cut_in_time(times, np.sort(times)[int(len(rows) * (1 - share))], np.inf)
    if rule.method == "grouped":
        return _hold_out_groups(keys_of(table, rows), share, seed)
    if rule.method != "random" and table.schema.classes is not None:
        return _hold_out_by_class(table.target[rows], share, seed)
    if rule.method == "stratified":
        raise UserError("a stratified split needs classes. Use `method: random`.")
    # These are the rows that `train_test_split` gives for the same seed.
    shuffled, count = np.random.RandomState(seed).permutation(len(rows)), ceil(len(rows) * share)
    if count >= len(rows):
        raise UserError(f"too few rows to split: a share of {share} takes all {len(rows)}.")
    return Holdout.of(shuffled[count:], shuffled[:count])


def make_folds(table: Table, rule: Split, rows: Array, count: int) -> list[Holdout]:
    if rule.method == "time":
        times = keys_of(table, rows)
        starts = np.sort(times)[len(rows) * np.arange(1, count + 1) // (count + 1)]
        ends = [*starts[1:], np.inf]
        return [_cut_in_time(times, *span) for span in zip(starts, ends, strict=True)]
    try:
        if rule.method == "grouped":
            folds = splitters.folds_by_group(keys_of(table, rows), count)
        elif table.schema.classes is not None:
            folds = splitters.folds_by_class(table.target[rows], count)
        else:
            folds = splitters.folds_in_order(len(rows), count)
    except ValueError as error:
        raise UserError(f"too few rows or groups for {count} folds: {error}") from None
    held = [folds == fold for fold in range(count)]
    return [Holdout.of(np.flatnonzero(~is_held), np.flatnonzero(is_held)) for is_held in held]


def keys_of(table: Table, rows: Array | slice) -> Array:
    if table.keys is None:
        raise UserError("only a table under `read` can be split by a column.")
    return np.asarray(table.keys[rows])


def _cut_in_time(times: Array, start: float, end: float) -> Holdout:
    """Rows with the same time stay on the same side."""
    order = np.argsort(times, kind="stable")
    first, last = np.searchsorted(times[order], [start, end])
    if first in (0, last):
        raise UserError("too few different times in `split.column` to split by time.")
    return Holdout.of(order[:first], order[first:last])


def _hold_out_groups(groups: Array, share: float, seed: int) -> Holdout:
    try:
        return Holdout.of(*splitters.split_by_group(groups, share, seed))
    except ValueError as error:
        raise UserError(f"too few groups to split: {error}") from None


def _hold_out_by_class(labels: Array, share: float, seed: int) -> Holdout:
    sizes = np.unique(labels, return_counts=True)[1]
    # scikit-learn's stratified split needs two rows of each class, and room to hold one out.
    if sizes.min() < 2 or ceil(len(labels) * share) < len(sizes):
        return _hold_out_small_classes(labels, share, seed)
    try:
        return Holdout.of(*splitters.split_by_class(labels, share, seed))
    except ValueError as error:
        raise UserError(f"too few rows of each class to split: {error}") from None


def _hold_out_small_classes(labels: Array, share: float, seed: int) -> Holdout:
    """Holds out like shares of the classes as far as whole rows allow, and never all of one."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    codes, sizes = np.unique(labels[shuffled], return_inverse=True, return_counts=True)[1:]
    place_in_class = np.argsort(np.argsort(codes, kind="stable")) - (sizes.cumsum() - sizes)[codes]
    share_taken = (place_in_class + 1) / sizes[codes]
    count = min(ceil(len(labels) * share), len(labels) - len(sizes))
    if not count:
        raise UserError("no class has a row to spare, so the rows cannot be split.")
    held = np.argsort(share_taken, kind="stable")[:count]
    return Holdout.of(np.delete(shuffled, held), shuffled[held])
