"""The command's own predictions, beside the rows on which refits can be compared with them."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from boostdrift.commands.paired_tests import PairedTests
from boostdrift.commands.recording.held_out import FEWEST_TEST_ROWS, is_held_out
from boostdrift.commands.recording.models import (
    AskedRows,
    PredictCall,
    RecordedModel,
    paired_calls,
)
from boostdrift.support.archive import Array
from boostdrift_recorder.data.tables import spread

MOST_ROWS = 2000
Models = tuple[RecordedModel, RecordedModel]


@dataclass(frozen=True)
class Watched:
    """One call as one side made it."""

    # None where its rows were not kept. Training rows then stand in for them.
    asked: AskedRows | None
    rows: Array
    # What the command's own model answered, if that is known.
    output: Array | None


# Pairs of an old and a new call. Short calls are weighed together, as in a forecast day by day.
WatchedGroup = list[tuple[Watched, Watched]]


def watched_tests(tests: PairedTests) -> WatchedGroup:
    return [
        (_watched(old.asked, old.rows), _watched(new.asked, new.rows)) for old, new in tests.sets
    ]


def watched_training_rows(models: Models, new_positions: Array | None) -> WatchedGroup:
    rows = spread(models[0].inputs.rows, MOST_ROWS // 4)
    assert new_positions is not None
    return [(Watched(None, rows, None), Watched(None, new_positions[rows], None))]


def watched_calls(uses: list[Models], tests: PairedTests | None) -> list[WatchedGroup]:
    """The calls that no test rows speak for. `uses` has the model, and then its loaded copies."""
    groups, short = [], defaultdict(list)
    for old, new in uses:
        for before, after in paired_calls(old.calls, new.calls) or ():
            if tests and is_covered(before, after, tests):
                continue
            if before.asked and after.asked:
                sides = before.asked, after.asked
                first, second = (_watched(one, spread(one.inputs.rows, MOST_ROWS)) for one in sides)
            elif before.output is not None and after.output is not None:
                first, second = (
                    Watched(None, spread(model.inputs.rows, MOST_ROWS), call.output)
                    for model, call in zip(uses[0], (before, after), strict=True)
                )
            else:
                continue
            if len(first.rows) >= FEWEST_TEST_ROWS:
                groups.append([(first, second)])
            else:
                form = None if first.output is None else first.output.shape[1:]
                short[before.method, form].append((first, second))
    return [*groups, *short.values()]


def is_covered(before: PredictCall, after: PredictCall, tests: PairedTests) -> bool:
    """Whether both calls have only test rows and training rows, which the refits judge."""
    for side, asked in enumerate((before.asked, after.asked)):
        if asked is None:
            return False
        model = tests.models[side]
        is_unjudged = is_held_out(model, asked)
        for one in model.test_sets():
            known, rows = one.asked.inputs.nameless_hashes, asked.inputs.nameless_hashes
            if known is not None and rows is not None:
                is_unjudged &= ~np.isin(rows, known[one.rows])
        if is_unjudged.any():
            return False
    return True


def _watched(asked: AskedRows, rows: Array) -> Watched:
    return Watched(asked, rows, None if asked.output is None else asked.output[rows])
