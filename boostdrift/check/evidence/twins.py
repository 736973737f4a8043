"""Finding the tested model whose verdict a model without test rows can take."""

from typing import Any

import numpy as np

from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.models import RecordedModel
from boostdrift.commands.recording.row_pairs import target_keys
from boostdrift.support.archive import Array

# A final model has no rows left to stop early on, so it gets a fixed number of rounds.
STOPPING_SETTINGS = ("early_stopping_rounds", "early_stopping_round", "callbacks", "eval_metric")


def tested_twins(
    final: RecordedCase, moved: list[RecordedCase], tested: list[RecordedCase]
) -> list[RecordedCase]:
    """Those that have its settings on each side, and whose rows show how its own changed."""
    if final.tests or final.old_choices or final.new.loaded_from:
        return []
    if not (final.new.calls or final.new.saved):
        # A model that is only a start for further training is judged by what becomes of it.
        later = [case for case in tested if _goes_on_from(case, final, moved)]
        if later:
            return later
    twins = [case for case in tested if not case.old_choices and _is_declared_alike(final, case)]
    if final.inputs is None:
        return [twin for twin in twins if twin.inputs is None and _fits_part(twin, final)]
    # Rows show nothing of their weights, nor of how often each of them comes.
    if "weights" in final.inputs.others or not twins:
        return []
    has_other_count = len(set(final.inputs.rows)) > 1
    if has_other_count and all(twin.old.inputs.rows == twin.new.inputs.rows for twin in twins):
        return []
    return twins if all(_has_the_same_rows(final, twins, side) for side in (0, 1)) else []


def _goes_on_from(case: RecordedCase, start: RecordedCase, moved: list[RecordedCase]) -> bool:
    by_ids = {(each.old.id, each.new.id): each for each in moved}
    earlier = by_ids.get((case.old.start_id or "", case.new.start_id or ""))
    while earlier is not None and earlier is not start:
        earlier = by_ids.get((earlier.old.start_id or "", earlier.new.start_id or ""))
    return earlier is start


def _fits_part(twin: RecordedCase, final: RecordedCase) -> bool:
    """Whether it learns the same thing. Its columns may have been scaled on fewer rows."""
    part, whole = twin.old.target, final.old.target
    return part is not None and whole is not None and bool(np.isin(part, whole).all())


def _is_declared_alike(final: RecordedCase, tested: RecordedCase) -> bool:
    return all(
        _declaration(mine) == _declaration(theirs) and mine.inputs.rows > theirs.inputs.rows
        for mine, theirs in zip(final.models, tested.models, strict=True)
    )


def _declaration(model: RecordedModel) -> list[Any]:
    params = {name: value for name, value in model.params.items() if name not in STOPPING_SETTINGS}
    steps = {
        name: value for name, value in model.settings.items() if not name.startswith(model.prefix)
    }
    columns = [(column.name, column.type) for column in model.inputs.columns]
    search = model.search and model.search.winner
    fitted = model.class_name, model.classes, model.continues, model.weights is None
    return [fitted, params, steps, columns, search]


def _has_the_same_rows(final: RecordedCase, twins: list[RecordedCase], side: int) -> bool:
    """Whether its rows and targets are those that the twins were trained or tested on."""
    known = []
    for twin in twins:
        own = twin.models[side]
        known.append(_keys(own.inputs.nameless_hashes, own.target))
        for one in own.test_sets():
            hashes = one.asked.inputs.nameless_hashes
            known.append(_keys(None if hashes is None else hashes[one.rows], one.truth.target))
    model = final.models[side]
    mine = _keys(model.inputs.nameless_hashes, model.target)
    return bool(len(mine)) and np.array_equal(np.unique(mine), np.unique(np.concatenate(known)))


def _keys(hashes: Array | None, target: Array | None) -> Array:
    labels = target_keys(target)
    return np.zeros(0, np.uint64) if hashes is None or labels is None else hashes + labels
