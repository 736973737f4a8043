"""The columns that are not features: the target, the weights, and the groups or times."""

import re
from typing import Any

import numpy as np

from boostdrift.data.files.cells import Words
from boostdrift.data.files.column import TRUTH, FileColumn, near_twins, sorted_levels
from boostdrift.data.files.dates import written_as
from boostdrift.data.files.source import Source
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError

# Up to this many different whole numbers are classes, and twice as many if none is rare.
FEW_VALUES = 10
MOST_CLASSES = 1_000
QUANTITIES = ("regression", "ranking")
# A class needs a row each for training, validation and test.
FEWEST_IN_CLASS = 3


def target_cells(column: FileColumn, task: str | None) -> tuple[Array, Words | None]:
    """The target with NaN for its gaps, and its labels if it is text."""
    is_plain = not isinstance(column.cells, Words)
    if task in QUANTITIES or is_plain or (not task and column.kind == "number"):
        return column.values("set `task` to binary or multiclass"), None
    # Beside yes and no, NA is an unknown outcome and not a third one.
    answers = task != "multiclass" and all(x.casefold() in TRUTH for x in column.words.texts)
    labels = column.levels(set() if answers else None)
    return np.where(labels.codes < 0, np.nan, labels.codes), labels


def read_target(column: FileColumn, task: str | None) -> tuple[Array, list[Any] | None]:
    """The target, and its classes if it has any."""
    values, labels = target_cells(column, task)
    _refuse_gaps(column, np.isnan(values), "target", "Fill them, or set `drop_missing_target`.")
    subject, hint = f"{column.source.label}: the target {column.name!r}", ""
    if labels is None and (task in QUANTITIES or not (task or _are_classes(values))):
        if values.min() == values.max():
            raise UserError(f"{subject} has one value alone, {values[0]:g}.")
        if task == "ranking" and values.min() < 0:
            raise column.error(int(values.argmin()), "a relevance cannot be negative.")
        return values, None
    if labels is None:
        hint = " If it is a quantity, set `task: regression`."
        # The classes 1.1 and 1.10 are the same number.
        written = FileColumn(column.source, column.position, "category").levels()
        labels = max(sorted_levels(Words.of_numbers(values)), written, key=lambda x: len(x.texts))
    elif (twins := near_twins(labels)) and all(x.casefold() in TRUTH for x in labels.texts):
        labels = sorted_levels(labels.respelt(lambda text: twins.get(text, text)))
    elif twins and not task:
        rare, usual = next(iter(twins.items()))
        advice = "Spell each class one way or, if they are two classes, set `task`."
        column.refuse([rare], f"is nearly the same as {usual!r}. {advice}")
    count, counts = len(labels.texts), labels.counts
    if count == 1:
        raise UserError(f"{subject} has one class alone, {labels.texts[0]!r}. It needs two.")
    if count > MOST_CLASSES:
        advice = "Check `target` and `task`, or merge the rare classes."
        raise UserError(f"{subject} has {count:,} classes; the limit is {MOST_CLASSES:,}. {advice}")
    if task and (task == "binary") != (count == 2):
        raise UserError(f"{subject} has {count} classes, but `task` is {task}.")
    if counts[rarest := counts.argmin()] < FEWEST_IN_CLASS:
        raise column.error(
            int((labels.codes == rarest).argmax()),
            f"{labels.texts[rarest][:60]!r} is a class too rare to split: it has {counts.min()} "
            f"row(s) and needs {FEWEST_IN_CLASS}. Merge it with another or remove its rows.{hint}",
        )
    return labels.codes, _typed(labels.texts)


def read_weights(column: FileColumn) -> Array:
    weights = column.values("name another `weight`")
    _refuse_gaps(column, np.isnan(weights), "weight")
    if weights[row := int((weights < 0).argmax())] < 0:
        raise column.error(row, f"the weight {weights[row]:g} is negative. Weights are 0 or more.")
    if not weights.any():
        raise column.error(0, "every weight is 0. Name another `weight`.")
    return weights


def read_keys(column: FileColumn) -> Array:
    """Each row's group, if the column is a category, and otherwise its time."""
    grouped = column.kind == "category"
    keys = column.levels().codes if grouped else column.values("name another `split.column`")
    _refuse_gaps(column, keys < 0 if grouped else np.isnan(keys), "group" if grouped else "time")
    return keys


def time_column(source: Source, position: int, role: str | None) -> FileColumn:
    """Text has no order in time, so what is not a number must be a date."""
    column, dated = FileColumn(source, position), FileColumn(source, position, "date")
    form = column.spelling.date_format
    if role == "date" or (form and written_as(dated.words.texts, form)):
        return dated
    is_number = column.kind == "number" or all(map(str.isdecimal, dated.words.texts))
    return FileColumn(source, position, "number") if is_number else dated


def _refuse_gaps(column: FileColumn, gaps: Array, job: str, advice: str = "Fill them.") -> None:
    if count := gaps.sum():
        for word in sorted(column.gap_words)[:1]:
            advice += f" If {word!r} is a value, set `missing` to a list without it."
        raise column.error(int(gaps.argmax()), f"the {job} is empty in {count:,} row(s). {advice}")


def _are_classes(values: Array) -> bool:
    distinct, counts = np.unique(values, return_counts=True)
    most = FEW_VALUES if counts.min() < FEW_VALUES else 2 * FEW_VALUES
    return len(distinct) == 2 or (len(distinct) <= most and not (distinct % 1).any())


def _typed(labels: list[str]) -> list[Any]:
    """Predictions then compare equal to the column as pandas reads it."""
    if labels == ["false", "true"]:
        return [False, True]
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in labels):
        return list(map(int, labels))
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,9})(\.\d{0,4}[1-9])?", label) for label in labels):
        return list(map(float, labels))
    return labels
