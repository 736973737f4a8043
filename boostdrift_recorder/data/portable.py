"""Rows as bytes that any release of Python, NumPy and pandas reads back as the same values.

A saved model is asked to predict the same rows on both sides, and a pickled frame of one side may
not load on the other.
"""

from __future__ import annotations

import io
import pickle
from importlib import import_module
from typing import Any

from boostdrift_recorder.data.hashes import is_gap
from boostdrift_recorder.data.tables import derives_from, is_sparse, package

# Python 3.8 reads this one.
PROTOCOL = 4


def dumps(value: Any) -> bytes:
    return pickle.dumps(_encode(value), PROTOCOL)


def loads(content: bytes) -> Any:
    return _decode(pickle.loads(content))


def _encode(value: Any) -> tuple[Any, ...]:
    import numpy as np

    if isinstance(value, dict):
        return "dict", {name: _encode(item) for name, item in value.items()}
    if derives_from(value, "pandas", "DataFrame"):
        columns = [_encode_column(value.iloc[:, n]) for n in range(value.shape[1])]
        return "frame", _cell(list(value.columns)), columns, _encode_index(value.index)
    if derives_from(value, "pandas", "Series"):
        return "series", _cell(value.name), _encode_column(value), _encode_index(value.index)
    if derives_from(value, "polars", "DataFrame", "Series"):
        is_series = derives_from(value, "polars", "Series")
        stream = io.BytesIO()
        (value.to_frame() if is_series else value).write_ipc(stream)
        return "polars", stream.getvalue(), is_series
    if is_sparse(value):
        rows = value.tocsr()
        parts = [_encode(part) for part in (rows.data, rows.indices, rows.indptr)]
        return "sparse", type(value).__name__, _cell(value.shape), parts
    if isinstance(value, np.ndarray) or derives_from(value, "pandas"):
        array = np.asarray(value)
        if array.dtype == object:
            return "objects", array.shape, [_cell(cell) for cell in array.flat]
        dtype = array.dtype.descr if array.dtype.names else array.dtype.str
        return "array", array.shape, dtype, array.tobytes()
    return "plain", _cell(value)


def _cell(value: Any) -> Any:
    if type(value) in (str, float, int):
        return value
    if isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0:
        return (tuple if isinstance(value, tuple) else list)(_cell(item) for item in value)
    if package(value) == "numpy":
        return value.item()
    if package(value) == "pandas":
        return None if is_gap(value) else getattr(value, "to_pydatetime", lambda: value)()
    return value


def _encode_index(index: Any) -> tuple[Any, ...]:
    levels = [_encode_column(index.get_level_values(n).to_series()) for n in range(index.nlevels)]
    return _cell(list(index.names)), levels


def _encode_column(column: Any) -> tuple[Any, ...]:
    import numpy as np

    dtype = column.dtype
    if dtype.name == "category":
        levels = _encode_column(dtype.categories.to_series())
        return "category", levels, _encode(np.asarray(column.cat.codes)), bool(dtype.ordered)
    if getattr(dtype, "tz", None) is not None:
        return "zoned", _encode(np.asarray(column.dt.tz_convert(None))), str(dtype.tz)
    if isinstance(dtype, np.dtype) or dtype.name == "str":
        # Text gets whichever type the reading side's pandas gives it, as it would in use.
        return "inferred", _encode(np.asarray(column))
    return "typed", _encode(np.asarray(column.astype(object))), str(dtype)


def _decode(encoded: tuple[Any, ...]) -> Any:
    import numpy as np

    form, *parts = encoded
    if form == "dict":
        return {name: _decode(item) for name, item in parts[0].items()}
    if form == "frame":
        frame = import_module("pandas").DataFrame(dict(enumerate(map(_decode_column, parts[1]))))
        frame.columns, frame.index = parts[0], _decode_index(*parts[2])
        return frame
    if form == "series":
        series = _decode_column(parts[1])
        series.name, series.index = parts[0], _decode_index(*parts[2])
        return series
    if form == "polars":
        frame = import_module("polars").read_ipc(io.BytesIO(parts[0]))
        return frame.to_series() if parts[1] else frame
    if form == "sparse":
        sparse = import_module("scipy.sparse")
        rows = sparse.csr_matrix(tuple(map(_decode, parts[2])), shape=parts[1])
        return getattr(sparse, parts[0], sparse.csr_matrix)(rows)
    if form == "objects":
        cells = np.empty(len(parts[1]), dtype=object)
        for position, cell in enumerate(parts[1]):
            cells[position] = cell
        return cells.reshape(parts[0])
    if form == "array":
        return np.frombuffer(parts[2], dtype=parts[1]).reshape(parts[0]).copy()
    return parts[0]


def _decode_index(names: list[Any], encoded: list[Any]) -> Any:
    pandas, levels = import_module("pandas"), [_decode_column(level) for level in encoded]
    if len(levels) == 1:
        return pandas.Index(levels[0], name=names[0])
    return pandas.MultiIndex.from_arrays(levels, names=names)


def _decode_column(encoded: tuple[Any, ...]) -> Any:
    pandas = import_module("pandas")
    form, *parts = encoded
    if form == "category":
        levels = pandas.Index(_decode_column(parts[0]))
        return pandas.Series(pandas.Categorical.from_codes(_decode(parts[1]), levels, parts[2]))
    column = pandas.Series(_decode(parts[0]))
    if form == "zoned":
        return column.dt.tz_localize("UTC").dt.tz_convert(parts[1])
    return column.astype(parts[1]) if form == "typed" else column
