"""New rows for a saved model, read as its training rows were."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.data.files.column import GAPS_OR_LEVELS, GAPS_TO_PANDAS, FileColumn
from boostdrift.data.files.numbers import to_number
from boostdrift.data.files.opening import open_file
from boostdrift.data.files.typed import Frame
from boostdrift.data.table import MISSING_CODE, Column, Schema, Table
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
    columns = [(FileColumn(source, x, trained.kind), trained) for x, trained in pairs]
    features = [
        _codes(column, trained) if trained.levels else column.values("leave the cell empty")
        for column, trained in columns
    ]
    return Table.of(schema, features, np.zeros(len(source.lines)))


def _codes(column: FileColumn, trained: Column) -> Array:
    code_of = {str(level): code for code, level in enumerate(trained.levels or [])}
    words = column.levels(GAPS_OR_LEVELS.intersection(code_of))
    # pandas reads 007 as 7, so a number stands for the one level that has its value.
    values = list(map(_value, code_of))
    counts = Counter(values)
    by_value = {x: code for code, x in enumerate(values) if counts[x] == 1}
    found = (code_of.get(text, by_value.get(_value(text), MISSING_CODE)) for text in words.texts)
    codes = words.spread(found, MISSING_CODE)
    if (unknown := (codes == MISSING_CODE) & (words.codes != MISSING_CODE)).any():
        say(
            f"notice: column {column.name!r}: {unknown.sum()} value(s) that training did not see, "
            f"such as {words.texts[words.codes[unknown.argmax()]]!r}, count as gaps"
        )
    # A DataFrame that holds such a level was not read by pandas' defaults, so its gaps are real.
    lost = sorted(GAPS_TO_PANDAS.intersection(code_of))
    if isinstance(column.source, Frame) and lost and GAPS_TO_PANDAS.isdisjoint(words.texts):
        gaps = column.source.is_na(column.position)
        if gaps.any():
            _explain_lost_level(column, gaps, lost, trained.has_gaps_and_na)
            codes[gaps] = code_of[lost[0]]
    return codes


def _explain_lost_level(column: FileColumn, gaps: Array, lost: list[str], had_gaps: bool) -> None:
    """A gap can stand for the level only if nothing else in the training rows looked like one."""
    cause = f"pandas reads the level {lost[0]!r} as a gap"
    if had_gaps or len(lost) > 1:
        other = "a real gap" if had_gaps else f"the level {lost[1]!r}"
        raise column.error(
            int(gaps.argmax()),
            f"{cause}, so this could be that level or {other}. Pass the file's path, read the file "
            "with keep_default_na=False, or write a real gap as empty text.",
        )
    say(f"notice: column {column.name!r}: {cause}, so {gaps.sum()} gap(s) count as that level")


def _value(text: str) -> float | str:
    value = to_number(text, "," if "," in text else ".")
    return value if value is not None and abs(value) < 2**53 else text
