"""Which model of the new side is which of the old, and whether the two predict the same."""

from collections.abc import Iterator

import numpy as np

from boostdrift.comparison.cases.recording.models import RecordedModel, paired_calls
from boostdrift.comparison.evidence.closeness import closeness, farthest, relative_move
from boostdrift.comparison.evidence.values import Closeness

Models = tuple[RecordedModel | None, RecordedModel | None]
# The predictions for fewer rows can move far by chance.
FEWEST_ROWS = 30


def match_models(old: list[RecordedModel], new: list[RecordedModel]) -> Iterator[Models]:
    """By id or, where a script was renamed, in the order in which they were fitted."""
    before, after = {x.id: x for x in old}, {x.id: x for x in new}
    gone, fresh = [x for x in old if x.id not in after], [x for x in new if x.id not in before]
    if [x.class_name for x in gone] == [x.class_name for x in fresh]:
        before |= {model.id: twin for model, twin in zip(fresh, gone, strict=True)}
        gone = []
    yield from ((before.get(model.id), model) for model in new)
    yield from ((model, None) for model in gone)


def compare_models(old: RecordedModel, new: RecordedModel) -> Closeness | None:
    """By their training rows, and by all that the command asked both to predict."""
    calls = paired_calls(old.calls, new.calls)
    if calls is None:
        return "different"
    kept = [(x.output, y.output) for x, y in calls]
    found = [closeness(x, y) for x, y in kept if x is not None and y is not None]
    sampled = farthest(filter(None, [on_training_rows(old, new), *found]))
    # Only some rows of each call are kept. Its digest stands for all of them.
    if sampled in ("same", None) and calls:
        return "same" if all(x.digest == y.digest for x, y in calls) else "different"
    return sampled


def on_training_rows(old: RecordedModel, new: RecordedModel) -> Closeness | None:
    if old.predictions is None or new.predictions is None:
        return None if old.predictions is new.predictions else "different"
    found = closeness(old.predictions, new.predictions)
    if found != "different" and old.off_rows is not None and new.off_rows is not None:
        found = farthest([found, closeness(old.off_rows, new.off_rows)]) or found
    wider = {old.wider_digest, new.wider_digest} - {None}
    return "different" if found == "same" and len(wider) > 1 else found


def move_in_training(old: RecordedModel, new: RecordedModel) -> float:
    if old.off_rows is not None and new.off_rows is not None:
        return relative_move(old.off_rows, new.off_rows)
    if old.predictions is None or new.predictions is None:
        return np.inf
    return relative_move(old.predictions, new.predictions)


def move_in_use(old: RecordedModel, new: RecordedModel) -> float:
    """The largest move among the predictions that the command asked for.

    For labels it is the share that changed, since one changed label is a large move by itself.
    """
    moves = [0.0]
    for first, second in paired_calls(old.calls, new.calls) or ():
        before, after = first.output, second.output
        if before is None or after is None or len(before) < FEWEST_ROWS:
            continue
        are_labels = len(np.unique(before)) <= len(old.classes or ())
        if before.dtype.kind == after.dtype.kind == "f" and not are_labels:
            moves.append(relative_move(before, after, old.predictions))
        elif are_labels and before.shape == after.shape:
            moves.append(float(np.mean(before != after)))
    return max(moves)
