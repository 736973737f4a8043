"""Setting a command's changed output against how far its models moved."""

from collections.abc import Iterator

import numpy as np

from boostdrift.check.evidence.model_pairs import move_in_training, move_in_use
from boostdrift.check.evidence.saved_values import whole_outputs
from boostdrift.commands.command import CommandRun
from boostdrift.commands.output.unexplained import Moved, Predicted, unexplained_changes
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.models import RecordedModel
from boostdrift.running.runner import Runner
from boostdrift.support.archive import Array

ROUNDS = ("n_estimators", "num_boost_round", "iterations")
MOST_COLUMNS = 10


def unexplained(
    old: CommandRun, new: CommandRun, moved: list[RecordedCase], runner: Runner
) -> list[str]:
    """A sentence for each file, and for the printed output, that the models do not explain."""
    moves = [
        max(move_in_training(*case.models), move_in_use(case), _move_in_rounds(case))
        for case in moved
    ]
    predictions = (x.predictions for x in old.recording.models if x.predictions is not None)
    models = Moved(
        share=max(moves, default=0),
        spread=max((float(x.std()) for x in predictions), default=0),
        lengths=frozenset(x for model in old.recording.models for x in _lengths(model)),
        predicted=(list(_predicted(old)), list(_predicted(new))),
    )
    before, after = whole_outputs([old, new], runner)
    return list(unexplained_changes(before, after, models))


def newly_ignored(old: CommandRun, new: CommandRun, after_predicting: bool) -> list[str]:
    """The places of the assignments that pandas ignores on the new side alone.

    Refits judge what an assignment does to a model's rows, but not what it does to the predictions.
    """
    before, after = (
        [x for x, late in run.recording.ignored_assignments.items() if late == after_predicting]
        for run in (old, new)
    )
    # An edit may move the lines that were ignored before too.
    return [x for x in after if x not in before] if len(after) > len(before) else []


def _move_in_rounds(case: RecordedCase) -> float:
    """A learning curve has a row for each round, and a count of splits grows with them."""
    fewer, more = sorted(
        next((x for x in (model.best_iteration, *map(model.params.get, ROUNDS)) if x), 1)
        for model in case.models
    )
    return float(more / fewer - 1)


def _lengths(model: RecordedModel) -> set[int]:
    """The rows that it was fitted on or asked about, and both, as in an out-of-fold table."""
    asked = {call.inputs.rows for call in model.calls if call.inputs and call.inputs.rows > 1}
    return {model.inputs.rows, *asked, *(model.inputs.rows + rows for rows in asked)}


def _predicted(run: CommandRun) -> Iterator[Predicted]:
    for model in run.recording.models:
        for call in model.calls:
            if (output := call.output) is None or output.ndim > 2:
                continue
            rows = call.inputs.rows if call.inputs else len(output)
            for at, column in enumerate(output.reshape(len(output), -1).T[:MOST_COLUMNS]):
                yield Predicted(rows, (call.method, at), _as_numbers(column, model))


def _as_numbers(column: Array, model: RecordedModel) -> Array:
    if column.dtype.kind in "fiub":
        return np.where(np.isfinite(column), column, 0).astype(float)
    labels = sorted(map(str, model.classes or ()))
    return np.asarray(np.searchsorted(labels, column.astype(str)), float)
