"""Hashes of cells that depend on their values alone, not on a type or a library's release."""

from __future__ import annotations

import datetime
import numbers
import sys
import zlib
from typing import Any, Iterator

from boostdrift_recorder.data.tables import (
    as_array,
    derives_from,
    has_named_columns,
    is_sparse,
    length,
    named_columns,
)

# The hash of every kind of missing value.
GAP = 0
BLOCK_CELLS = 1 << 18
# A sparse matrix beyond either limit counts as one column.
SPARSE_COLUMNS, SPARSE_CELLS = 500, 20_000_000
ALL_COLUMNS = "all columns"


def mixed(bits: Any) -> Any:
    """Scrambles the bits in place, by the last step of the generator SplitMix64."""
    import numpy as np

    bits += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def text_hash(text: str) -> int:
    encoded = text.encode("utf-8", "backslashreplace")
    return zlib.crc32(encoded) << 32 | zlib.adler32(encoded)


def column_blocks(table: Any) -> Iterator[tuple[list[str], str, Any]]:
    """Column names, their type, and their cells' hashes with a line for each column.

    Few columns come at a time, so that a large table is never copied whole.
    """
    if has_named_columns(table):
        for name, column in named_columns(table):
            yield [name], _type_name(column), cell_hashes(column)[None]
        return
    rows = length(table) or 0
    sparse = is_sparse(table)
    if sparse and (table.shape[1] > SPARSE_COLUMNS or rows * table.shape[1] > SPARSE_CELLS):
        yield [ALL_COLUMNS], f"sparse {table.dtype}", _sparse_row_hashes(table.tocsr())[None]
        return
    array = table.tocsc() if sparse else as_array(table)
    if array.dtype.names:
        for name in array.dtype.names:
            yield [name], _type_name(array[name]), cell_hashes(array[name])[None]
        return
    if not sparse:
        array = array.reshape(rows, array.size // max(rows, 1))
    step = max(1, BLOCK_CELLS // max(rows, 1))
    for start in range(0, array.shape[1], step):
        block = as_array(array[:, start : start + step]).T
        names = [str(start + offset) for offset in range(len(block))]
        yield names, "sparse " * sparse + _type_name(array), cell_hashes(block)


def row_hashes(*tables: Any) -> Any:
    """One hash for each row of the tables side by side. Names of columns play no part."""
    import numpy as np

    total = np.zeros(length(tables[0]) or 0, np.uint64)
    for table in tables:
        for _, _, block in column_blocks(table):
            for column in block:
                total = mixed(total + column)
    return total


def cell_hashes(column: Any) -> Any:
    import numpy as np

    column = pandas_numbers(column)
    if derives_from(column, "pandas"):
        if column.dtype.kind in "mM" and isinstance(column.values, np.ndarray):
            return cell_hashes(column.values)
        try:
            codes, levels = sys.modules["pandas"].factorize(column)
        except TypeError:
            # Lists and arrays in cells cannot be hashed.
            return _object_hashes(np.asarray(column, dtype=object))
        hashes = _object_hashes(np.asarray(levels, dtype=object))
        return np.append(hashes, np.uint64(GAP))[codes]
    array = as_array(column)
    if array.dtype.kind in "mM":
        unit = f"{array.dtype.kind}8[us]"
        return _number_hashes(np.where(np.isnat(array), np.nan, array.astype(unit).view(np.int64)))
    if array.dtype.kind in "biuf":
        return _number_hashes(array)
    cells = array.ravel().tolist()
    try:
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))
    except TypeError:
        return _object_hashes(cells).reshape(array.shape)
    return _object_hashes(list(places))[codes].reshape(array.shape)


def pandas_numbers(column: Any) -> Any:
    """A pandas column of numbers as an array, with NaN for its gaps. Anything else is unchanged."""
    import numpy as np

    if not derives_from(column, "pandas", "Series", "Index", "ExtensionArray"):
        return column
    if column.dtype.kind not in "biuf":
        return column
    is_numpy = isinstance(column.dtype, np.dtype)
    return np.asarray(column) if is_numpy else column.to_numpy(float, na_value=np.nan)


def is_gap(value: Any) -> bool:
    # A NaN is the only number that differs from itself.
    is_nan = isinstance(value, numbers.Number) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _type_name(column: Any) -> str:
    dtype = column.dtype if hasattr(column, "dtype") else column.type
    # The name of a type of fixed-width text holds the length of its longest value.
    return "text" if getattr(dtype, "kind", "") == "U" and "U" in str(dtype) else str(dtype)


def _number_hashes(array: Any) -> Any:
    import numpy as np

    values = array.astype(np.float64, order="C")
    gaps = np.isnan(values)
    values[gaps] = 0
    # Adding zero turns -0.0 into 0.0.
    values += 0.0
    hashes = mixed(values.view(np.uint64))
    hashes[gaps] = GAP
    return hashes


def _object_hashes(values: Any) -> Any:
    import numpy as np

    texts, figures = np.zeros(len(values), np.uint64), np.full(len(values), np.nan)
    for position, value in enumerate(values):
        plain = value if type(value) is str else _text_or_number(value)
        if isinstance(plain, str):
            texts[position] = text_hash(plain)
        else:
            figures[position] = plain
    is_text = texts != 0
    return np.where(is_text, mixed(texts), _number_hashes(figures))


def _text_or_number(value: Any) -> str | float:
    import numpy as np

    if is_gap(value):
        return float("nan")
    if isinstance(value, (numbers.Real, np.bool_)):
        return float(value)
    if isinstance(value, datetime.datetime):
        value = value - datetime.datetime(1970, 1, 1, tzinfo=value.tzinfo and datetime.timezone.utc)
    if isinstance(value, datetime.timedelta):
        return float(value // datetime.timedelta(microseconds=1))
    if isinstance(value, (list, tuple, np.ndarray)):
        return str([_text_or_number(item) for item in value])
    text = str(value)
    # The default text of an object holds its address, which differs from run to run.
    return type(value).__name__ if " at 0x" in text else text


def _sparse_row_hashes(matrix: Any) -> Any:
    import numpy as np

    hashes = np.ones(matrix.shape[0], np.uint64)
    step = max(1, BLOCK_CELLS * matrix.shape[0] // max(matrix.nnz, 1))
    for start in range(0, matrix.shape[0], step):
        part = matrix[start : start + step]
        cells = mixed(_number_hashes(part.data) + part.indices.astype(np.uint64))
        cells[part.data == 0] = 0
        sums = np.append(np.uint64(0), np.cumsum(cells, dtype=np.uint64))
        hashes[start : start + step] += np.diff(sums[part.indptr])
    return hashes
