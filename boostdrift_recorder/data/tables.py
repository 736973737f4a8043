"""Rows and columns of frames, arrays, lists and sparse matrices alike."""

from __future__ import annotations

import numbers
from typing import Any, Iterator

SAMPLE_ROWS = 4000


def package(value: Any) -> str:
    """The top-level package of the value's class."""
    return str(type(value).__module__).partition(".")[0]


def derives_from(value: Any, package_name: str, *class_names: str) -> bool:
    """Like `isinstance`, for a library that need not be imported."""
    return any(
        str(base.__module__).partition(".")[0] == package_name
        and (not class_names or base.__name__ in class_names)
        for base in type(value).__mro__
    )


def is_sparse(table: Any) -> bool:
    return hasattr(type(table), "tocsr")


def is_frame(table: Any) -> bool:
    return derives_from(table, "pandas", "DataFrame") or derives_from(table, "polars", "DataFrame")


def length(value: Any) -> int | None:
    """The number of rows, or None for something that has no rows."""
    if isinstance(value, (list, tuple, range)):
        return len(value)
    shape = getattr(value, "shape", None)
    return shape[0] if isinstance(shape, tuple) and shape and isinstance(shape[0], int) else None


def spread(rows: int, most: int = SAMPLE_ROWS) -> Any:
    """The positions of at most `most` evenly spread rows."""
    import numpy as np

    count = min(rows, most)
    return np.arange(count, dtype=np.int64) * rows // max(count, 1)


def take(table: Any, rows: Any) -> Any:
    """A copy of these rows, of the same type."""
    if isinstance(table, (list, tuple, range)):
        return [table[row] for row in rows.tolist()]
    if is_sparse(table):
        return table.tocsr()[rows].asformat(table.format)
    if derives_from(table, "pandas") or package(table) == "pyarrow":
        return table.take(rows)
    return table[rows]


def recombined(table: Any) -> Any:
    """New rows, each of which has every second column from another row."""
    import numpy as np

    count = length(table) or 0
    mine, others = take(table, np.arange(count)), take(table, np.roll(np.arange(count), count // 3))
    if derives_from(table, "polars", "DataFrame"):
        return mine.with_columns(others.get_columns()[::2])
    if derives_from(table, "pandas", "DataFrame"):
        for name in table.columns[::2]:
            mine[name] = others[name].array
        return mine
    if is_sparse(table):
        return mine.maximum(others)
    cells = as_array(mine)
    if cells.ndim > 1:
        cells[:, ::2] = as_array(others)[:, ::2]
        return cells
    # What is left is a list of records or of texts.
    return [
        {**a, **dict(list(b.items())[::2])} if isinstance(a, dict) else f"{a} {b}"
        for a, b in zip(mine, others)
    ]


def named_columns(table: Any) -> Iterator[tuple[str, Any]]:
    """The columns of a frame, or a series as its only column."""
    if derives_from(table, "pandas", "DataFrame"):
        # `items` would leave the columns in the frame's cache, which keeps them in memory.
        for position, name in enumerate(table.columns):
            yield str(name), table.iloc[:, position]
    elif derives_from(table, "polars", "DataFrame"):
        yield from zip(table.columns, table.get_columns())
    elif derives_from(table, "pyarrow", "Table"):
        yield from zip(table.column_names, table.columns)
    else:
        yield "0", table


def has_named_columns(table: Any) -> bool:
    return derives_from(table, "pandas") or package(table) in ("polars", "pyarrow")


def as_array(table: Any) -> Any:
    """Text in a list stays text, and numbers beside it stay numbers."""
    import numpy as np

    if is_sparse(table):
        return table.toarray()
    if derives_from(table, "polars"):
        # NumPy's own conversion would turn a gap in text into the word "None".
        return table.to_numpy()
    if not isinstance(table, (list, tuple)):
        return np.asarray(table)
    cells = np.array(table, dtype=object)
    if cells.size and all(
        isinstance(cell, (int, float, np.number, np.bool_)) for cell in cells.flat
    ):
        return np.array(table)
    return cells


def plain_array(values: Any) -> Any:
    """An array that needs no pickle: numbers or text, and flat if it has one column."""
    array = as_array(values)
    if array.dtype.hasobject:
        is_numeric = all(isinstance(cell, numbers.Real) for cell in array.flat)
        array = array.astype(float if is_numeric else str)
    return array.ravel() if array.shape[1:] == (1,) else array
