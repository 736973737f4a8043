"""Dividing some rows by a rule. Test rows, validation rows and folds all follow the same."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from boostdrift.data.table import Table
from boostdrift.settings.datasets import Split
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.support.records import Record


@dataclass(frozen=True)
class Holdout(Record):
    kept: Array
    held: Array

    @classmethod
    def of(cls, kept: Array, held: Array) -> "Holdout":
        return cls(kept.astype("<i4"), held.astype("<i4"))


def hold_out(table: Table, rule: Split, rows: Array, share: float, seed: int) -> Holdout:
    """Positions within `rows`."""
    from sklearn.model_selection import GroupShuffleSplit, train_test_split

    positions = np.arange(len(rows))
    if rule.method == "time":
        times = keys_of(table, rows)
        return _cut_in_time(times, np.sort(times)[int(len(rows) * (1 - share))], np.inf)
    if rule.method == "stratified" and table.schema.classes is None:
        raise UserError("a stratified split needs classes. Use `method: random`.")
    try:
        if rule.method == "grouped":
            splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
            return Holdout.of(*next(splitter.split(positions, groups=keys_of(table, rows))))
        stratify = rule.method != "random" and table.schema.classes is not None
        labels = table.target[rows] if stratify else None
        if labels is not None and _has_small_classes(labels, share):
            return _hold_out_small_classes(labels, share, seed)
        return Holdout.of(
            *train_test_split(positions, test_size=share, random_state=seed, stratify=labels)
        )
    except ValueError as error:
        raise UserError(f"too few rows, groups or members of a class to split: {error}") from None


def make_folds(table: Table, rule: Split, rows: Array, count: int) -> list[Holdout]:
    from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

    if rule.method == "time":
        times = keys_of(table, rows)
        starts = np.sort(times)[len(rows) * np.arange(1, count + 1) // (count + 1)]
        ends = [*starts[1:], np.inf]
        return [_cut_in_time(times, *span) for span in zip(starts, ends, strict=True)]
    groups = keys_of(table, rows) if rule.method == "grouped" else None
    splitter = KFold if table.schema.classes is None else StratifiedKFold
    try:
        parts = (splitter if groups is None else GroupKFold)(count)
        return [Holdout.of(*fold) for fold in parts.split(rows, table.target[rows], groups)]
    except ValueError as error:
        raise UserError(f"too few rows or groups for {count} folds: {error}") from None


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


def _has_small_classes(labels: Array, share: float) -> bool:
    """scikit-learn's stratified split needs two rows of each class, and room to hold one out."""
    sizes = np.unique(labels, return_counts=True)[1]
    return bool(sizes.min() < 2 or ceil(len(labels) * share) < len(sizes))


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
