"""New rows for a saved model, read as its training rows were."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.data.files.column import GAPS_OR_LEVELS, FileColumn
from boostdrift.data.files.numbers import to_number
from boostdrift.data.files.opening import open_file
from boostdrift.data.files.typed import Frame
from boostdrift.data.table import MISSING_CODE, Schema, Table
from boostdrift.settings.tables import Spelling
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.support.progress import say


def read_features(rows: Any, schema: Schema, spelling: Spelling | None = None) -> Table:
    """`rows` is a DataFrame or a path. The target of the result is all zeros."""
    spelling, names = spelling or Spelling(), [column.name for column in schema.columns]
    if isinstance(rows, str | os.PathLike):
        source = open_file(Path(rows), str(rows), spelling, names)
    elif hasattr(rows, "iloc") and hasattr(rows, "columns"):
        source = Frame(rows, spelling)
    else:
        raise UserError(f"rows must be a pandas DataFrame or a path, got {type(rows).__name__}.")
    positions = [source.find(name, "which the model needs") for name in names]
    if len(set(positions)) < len(positions):
        name = source.names[Counter(positions).most_common(1)[0][0]]
        raise UserError(f"{source.label} has {name!r} once; the model needs it in two spellings.")
    pairs = zip(positions, schema.columns, strict=True)
    columns = [(FileColumn(source, x, known.kind), known.levels) for x, known in pairs]
    features = [
        column.values("leave the cell empty") if levels is None else _codes(column, levels)
        for column, levels in columns
    ]
    return Table.of(schema, features, np.zeros(len(source.lines)))


def _codes(column: FileColumn, levels: list[Any]) -> Array:
    code_of = {str(level): code for code, level in enumerate(levels)}
    words = column.levels(kept := GAPS_OR_LEVELS.intersection(code_of))
    # pandas reads 007 as 7, so a number stands for the one level that has its value.
    values = list(map(_value, code_of))
    counts = Counter(values)
    by_value = {x: code for code, x in enumerate(values) if counts[x] == 1}
    found = (code_of.get(text, by_value.get(_value(text), MISSING_CODE)) for text in words.texts)
    codes = words.spread(found, MISSING_CODE)
    gaps = words.codes == MISSING_CODE
    if (unknown := (codes == MISSING_CODE) & ~gaps).any():
        say(
            f"notice: column {column.name!r}: {unknown.sum()} value(s) that training did not see, "
            f"such as {words.texts[words.codes[unknown.argmax()]]!r}, count as gaps"
        )
    if isinstance(column.source, Frame) and gaps.any() and kept and kept.isdisjoint(words.texts):
        codes[gaps] = code_of[min(kept)]
        say(
            f"notice: column {column.name!r}: pandas reads the level {min(kept)!r} as a gap, so "
            f"{gaps.sum()} gap(s) count as that level. Pass the file's path to keep them apart."
        )
    return codes


def _value(text: str) -> float | str:
    value = to_number(text, "," if "," in text else ".")
    return value if value is not None and abs(value) < 2**53 else text
