"""Setting the move of a command's own predictions against what its refits do on the same rows."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from boostdrift.check.evidence.closeness import closeness
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.held_out import FEWEST_TEST_ROWS
from boostdrift.commands.recording.score_links import class_codes
from boostdrift.commands.watched_rows import WatchedGroup
from boostdrift.support.archive import Array


@dataclass(frozen=True)
class Moves:
    """Typical distances between two predictions for a row."""

    # Between the two sides.
    change: float
    # Between the two refits of the old side that are farthest apart.
    noise: float


def moves_beyond_refits(
    case: RecordedCase, outcomes: list[Any], by_refits: bool = False, has_twin: bool = False
) -> bool:
    """`outcomes` has both sides' results on the first splits.

    With `by_refits` the refits stand for the command's own fits, which differ by luck.
    """
    allowance, start = 1.0, 0
    for group in case.watched:
        places, start = slice(start, start + len(group)), start + len(group)
        old, new = ([both[side]["asked"][places] for both in outcomes] for side in (0, 1))
        paired = _of_refits(list(map(np.concatenate, old)), list(map(np.concatenate, new)))
        moves = paired if by_refits else _of_command(case, group, old) or paired
        if places.start == 0:
            # Test rows show what a move of this size does, so other rows may move as far.
            judged = 1 + paired.change / paired.noise if paired.noise else 1.0
            if moves is not paired and moves.change > judged * moves.noise:
                return True
            # A validation set may have been cut from prepared rows, and vouches for no others.
            vouches = not case.tests.sets[0][0].is_validation if case.tests else has_twin
            allowance = judged if vouches else 1.0
            continue
        rows = sum(len(before.rows) for before, _ in group)
        # The fewer the rows, the farther they can move by chance.
        if moves.change * min(1, rows / FEWEST_TEST_ROWS) ** 0.5 > allowance * moves.noise:
            return True
    return False


def _of_refits(old: list[Array], new: list[Array]) -> Moves:
    return Moves(float(np.mean(list(map(_distance, old, new)))), _noise(old))


def _of_command(case: RecordedCase, group: WatchedGroup, old: list[list[Array]]) -> Moves | None:
    """None where the command asked for something that refits do not predict, such as margins."""
    outputs = [[pair[side].output for pair in group] for side in (0, 1)]
    known = [[output for output in side if output is not None] for side in outputs]
    if any(len(side) < len(group) or len({a.shape[1:] for a in side}) > 1 for side in known):
        return None
    before, after = (np.concatenate(side) for side in known)
    refits, classes = [np.concatenate(parts) for parts in old], case.old.classes
    if before.shape != after.shape:
        return Moves(np.inf, 0)
    if classes and class_codes(before, classes) is not None:
        labels = [refit.argmax(axis=1) for refit in refits]
        flipped = max(np.mean(first != second) for first, second in combinations(labels, 2))
        # Any small move can change the class of one row.
        changed = max(int(np.count_nonzero(before != after)) - 1, 0) / len(before)
        return Moves(changed**0.5, float(flipped) ** 0.5)
    if before.dtype.kind != "f" or (classes and not (before.min() >= 0 and before.max() <= 1)):
        return None
    is_second_class = classes and before.ndim == 1
    if before.shape[1:] != refits[0].shape[1:] and not is_second_class:
        return None
    return Moves(_distance(before, after), _noise(refits))


def _noise(refits: list[Array]) -> float:
    return max(_distance(first, second) for first, second in combinations(refits, 2))


def _distance(first: Array, second: Array) -> float:
    if closeness(first, second) != "different":
        return 0.0
    if first.shape != second.shape:
        return np.inf
    distance = float(np.sqrt(np.mean((first - second) ** 2.0)))
    return np.inf if np.isnan(distance) else distance
