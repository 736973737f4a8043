"""Choosing the models to refit where many moved, and which of them stands in for each other one."""

from collections import Counter

from boostdrift.check.evidence.model_pairs import move_in_training, move_in_use
from boostdrift.commands.recorded_case import RecordedCase


def choose_stand_ins(cases: list[RecordedCase], count: int) -> dict[RecordedCase, RecordedCase]:
    """Each case's stand-in. One that is refitted stands for itself, and one left out has none.

    Saved models come first, then the one of each kind that moved most, then the next of each.
    """
    moves = {case: max(move_in_training(*case.models), move_in_use(case)) for case in cases}
    kinds = {case: _kind(case) for case in cases}
    by_move, earlier, rank = sorted(cases, key=moves.__getitem__, reverse=True), Counter[str](), {}
    for case in by_move:
        rank[case] = not case.new.saved, earlier[kinds[case]]
        earlier[kinds[case]] += 1
    chosen = sorted(by_move, key=rank.__getitem__)[:count]
    stand_ins = {
        case: refitted
        for case in cases
        for refitted in reversed(chosen)
        if kinds[refitted] == kinds[case]
        and refitted.new.saved >= case.new.saved
        and moves[refitted] >= moves[case]
    }
    return stand_ins | {case: case for case in chosen}


def _kind(case: RecordedCase) -> str:
    """Models of one kind come from the same line, and their inputs changed in the same way."""
    inputs, model = case.inputs, case.new
    changed = inputs and [inputs.lost, inputs.gained, inputs.values, [*inputs.gaps], inputs.others]
    return repr([model.location, model.class_name, model.objective, changed])
