"""The columns that are not features: the target, the weights, and the groups or times."""

import re
from typing import Any

import numpy as np

from boostdrift.data.files import limits
from boostdrift.data.files.dates import written_as
from boostdrift.data.files.values import case_twins, gaps_in, infer_kind, to_levels, to_values
from boostdrift.data.files.words import CellProblem, Cells, Words
from boostdrift.data.table import Kind, TaskName
from boostdrift.settings.tables import Spelling
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError

# Up to this many different whole numbers are classes, and twice as many if none is rare.
FEW_VALUES = 10


def refuse_gaps(cells: Cells, what: str, gap_words: list[str]) -> None:
    if (gaps := gaps_in(cells)).any():
        message = f"the {what} is empty in {gaps.sum():,} row(s). Fill or remove them."
        if gap_words:
            message += f" If {gap_words[0]!r} is a value, set `missing` to a list without it."
        raise CellProblem(int(gaps.argmax()), message)


def read_target(
    cells: Cells, task: TaskName | None, spelling: Spelling, subject: str
) -> tuple[Array, list[Any] | None]:
    """The target, and its classes if it has any. `subject` names it in a message."""
    hint = ""
    if task == "regression" or (task is None and infer_kind(cells) == "number"):
        cells = to_values(cells, "number", spelling, "set `task` to binary or multiclass")
        if cells.min() == cells.max():
            raise UserError(f"{subject} has one value or class alone, {cells[0]:g}.")
        if task or not _are_classes(cells):
            return cells, None
        hint = " If it is a quantity, set `task: regression`."
    elif not isinstance(cells, Words):
        cells = to_values(cells, "number", spelling)
    elif (twins := case_twins(cells)) and infer_kind(cells) == "boolean":
        cells = cells.respelt(lambda text: twins.get(text, text))
    elif twins and not task:
        rare, usual = next(iter(twins.items()))
        advice = "Spell each class one way or, if they are two classes, set `task`."
        raise cells.problem([rare], f"differs from {usual!r} in case alone. {advice}")
    labels = to_levels(cells, spelling)
    _check_classes(labels, task, subject, hint)
    return labels.codes, _typed(labels.texts)


def read_weights(cells: Cells, spelling: Spelling) -> Array:
    weights = to_values(cells, "number", spelling, "name another `weight`")
    if weights.min() < 0:
        row = int((weights < 0).argmax())
        raise CellProblem(row, f"the weight {weights[row]:g} is negative. Weights are 0 or more.")
    if not weights.any():
        raise CellProblem(0, "every weight is 0. Name another `weight`.")
    return weights


def read_times(cells: Cells, role: str | None, spelling: Spelling) -> Array:
    """Text has no order in time, so what is not a number must be a date."""
    numeric = not isinstance(cells, Words) or all(map(str.isdecimal, cells.texts))
    dated = role == "date" or written_as(cells, spelling.date_format)
    numeric = not dated and (numeric or infer_kind(cells) == "number")
    kind: Kind = "number" if numeric else "date"
    return to_values(cells, kind, spelling, "name another `split.column`")


def _are_classes(values: Array) -> bool:
    distinct, counts = np.unique(values, return_counts=True)
    most = FEW_VALUES if counts.min() < FEW_VALUES else 2 * FEW_VALUES
    return len(distinct) == 2 or (len(distinct) <= most and not (distinct % 1).any())


def _check_classes(labels: Words, task: TaskName | None, subject: str, hint: str) -> None:
    count, counts = len(labels.texts), labels.counts
    if count == 1:
        raise UserError(f"{subject} has one class alone, {labels.texts[0]!r}. It needs two.")
    if count > limits.MOST_CLASSES:
        raise UserError(
            f"{subject} has {count:,} classes; the limit is {limits.MOST_CLASSES:,}. "
            "Check `target` and `task`, or merge the rare classes."
        )
    if task and (task == "binary") != (count == 2):
        raise UserError(f"{subject} has {count} classes, but `task` is {task}.")
    if counts.min() < limits.FEWEST_IN_CLASS:
        raise labels.problem(
            [labels.texts[counts.argmin()]],
            f"is a class too rare to split: it has {counts.min()} row(s) and needs "
            f"{limits.FEWEST_IN_CLASS}. Merge it with another class or remove its rows.{hint}",
        )


def _typed(labels: list[str]) -> list[Any]:
    """Predictions then compare equal to the column as pandas reads it."""
    if labels == ["false", "true"]:
        return [False, True]
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in labels):
        return list(map(int, labels))
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,9})(\.\d{0,4}[1-9])?", label) for label in labels):
        return list(map(float, labels))
    return labels
