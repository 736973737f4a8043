"""Which model of the new side is which of the old, and whether the two predict the same."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from boostdrift.check.evidence.closeness import closeness, farthest, relative_move
from boostdrift.check.evidence.values import Closeness
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.models import RecordedModel, paired_calls
from boostdrift.support.archive import Array

Models = tuple[RecordedModel | None, RecordedModel | None]
ENOUGH_ROWS = 30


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


def move_in_use(case: RecordedCase) -> float:
    """The largest move among the predictions that the command asked of a model or its copies.

    For labels it is the share that changed, less the one that any small move can change.
    """
    moves = [0.0]
    for before, after in (pair for x in (case, *case.copies) for pair in _outputs(*x.models)):
        is_whole = before.dtype.kind != "f" or (before % 1 == 0).all()
        are_labels = is_whole and len(np.unique(before)) <= len(case.old.classes or ())
        if before.dtype.kind == after.dtype.kind == "f" and not are_labels:
            move = relative_move(before, after, case.old.predictions)
        elif are_labels and before.shape == after.shape:
            move = (np.count_nonzero(before != after) - 1) / before.size
        else:
            continue
        # The fewer the rows, the farther they can move by chance.
        moves.append(move * min(1, len(before) / ENOUGH_ROWS) ** 0.5)
    return max(moves)


def _outputs(old: RecordedModel, new: RecordedModel) -> Iterator[tuple[Array, Array]]:
    """Both sides' output of each call. Short calls count as one, as in a forecast day by day."""
    short = defaultdict(list)
    for first, second in paired_calls(old.calls, new.calls) or ():
        before, after = first.output, second.output
        if before is None or after is None:
            continue
        if len(before) >= ENOUGH_ROWS:
            yield before, after
        elif before.shape == after.shape:
            short[first.method, before.shape[1:], before.dtype.kind].append((before, after))
    for pairs in short.values():
        yield np.concatenate([x for x, _ in pairs]), np.concatenate([x for _, x in pairs])
