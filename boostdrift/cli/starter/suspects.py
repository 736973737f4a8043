"""Columns that would mislead a model: row identifiers, leaks, and numbers that stand for gaps."""

import re

import numpy as np

from boostdrift.data.table import Table
from boostdrift.support.archive import Array

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(index|key|row|row.?(number|num|no|names?))$)"
    r"|[a-z](Id|ID)$|^Unnamed: \d+$|^__index_level_\d+__$"
)
NEARLY_ALL = 0.95
SMALL_TABLE = 100
LEAK_ROWS = 5_000
# The share of the target's variation that one column explains.
LEAK_OF_CLASSES, LEAK_OF_RANKS = 0.97, 0.995


def is_identifier(table: Table, position: int) -> bool:
    column, values = table.schema.columns[position], table.feature(position)
    if column.levels is not None:
        return len(column.levels) >= NEARLY_ALL * len(table)
    if column.kind != "number" or (values % 1 != 0).any():
        return False
    distinct = len(np.unique(values))
    # In a small table, ages or years can follow one another as row numbers do.
    counts_rows = distinct == len(table) == np.ptp(values) + 1
    counts_rows &= values.min() <= 1 or len(table) > SMALL_TABLE
    named = bool(_ID_NAME.search(column.name))
    return bool(counts_rows) or (named and distinct >= NEARLY_ALL * len(table))


def gap_codes(table: Table) -> dict[str, tuple[int, int]]:
    """For each column with a number such as -999 that seems to mark gaps, that and its count."""
    columns = {table.schema.target: table.target} if table.schema.classes is None else {}
    for position, column in enumerate(table.schema.columns):
        if column.kind == "number":
            columns[column.name] = table.feature(position)
    return {name: code for name, values in columns.items() if (code := _gap_code(values))}


def _gap_code(values: Array) -> tuple[int, int] | None:
    """A whole number at either end that recurs, and lies far from the other values."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= 5:
        return None
    for end, neighbour, far in ((0, 1, -1), (-1, -2, 0)):
        code, count = distinct[end], int(counts[end])
        if not code or code % 1 or count < max(3, len(values) / 200):
            continue
        step = abs(code - distinct[neighbour])
        only_negative = code < 0 <= distinct[neighbour]
        is_typical = only_negative or re.fullmatch(r"-?99+", str(int(code)))
        if (
            step > abs(distinct[far] - distinct[neighbour])
            or (is_typical and step > 10 * np.median(np.diff(distinct)))
            or (only_negative and count > 2 * counts[neighbour] and count == counts.max())
        ):
            return int(code), count
    return None


def leaks(table: Table) -> list[str]:
    """The columns in which neighbouring values nearly always have the same target."""
    rows = np.random.default_rng(0).permutation(len(table))[:LEAK_ROWS]
    _, codes, counts = np.unique(table.target[rows], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    target: Array = ranks if table.schema.classes is None else codes
    return [
        column.name
        for position, column in enumerate(table.schema.columns)
        if _gives_away(table.feature(position)[rows], target, table.schema.classes is not None)
    ]


def _gives_away(values: Array, target: Array, classes: bool) -> bool:
    ordered = target[np.argsort(values, kind="stable")]
    if classes:
        # Even a copy of the target changes class once for each class but the first.
        changes = np.count_nonzero(np.diff(ordered)) - target.max()
        return bool(changes < (1 - LEAK_OF_CLASSES) * np.count_nonzero(np.diff(target)))
    near, anywhere = (np.square(np.diff(ranks)).sum() for ranks in (ordered, target))
    return bool(near < (1 - LEAK_OF_RANKS) * anywhere)
