"""The fits of a *control*: a run of the old side in which each model is a little different.

Whatever then changes in the output depends on the inside of a model.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from boostdrift_recorder.data.rows import Arguments
from boostdrift_recorder.data.tables import length
from boostdrift_recorder.models import slicing
from boostdrift_recorder.models.calls import Call
from boostdrift_recorder.watch.session import SETTINGS
from boostdrift_recorder.watch.snapshots import built_matrices
from boostdrift_recorder.watch.wrapping import hidden_frame

KEPT_SHARE = 0.8


@hidden_frame
def fit(call: Call, function: Any, args: tuple[Any, ...], kwargs: Arguments) -> Any:
    """Makes the call, in a control with a random part of its rows."""
    table = call.arguments[call.table_name]
    built = built_matrices.get(table)
    rows = built.notes.inputs["rows"] if built and built.notes else length(table)
    if not (SETTINGS["control"] and rows):
        return function(*args, **kwargs)
    import numpy as np

    is_kept = np.random.RandomState(SETTINGS["control"]).permutation(rows) < KEPT_SHARE * rows
    if built is None:
        call = replace(call)
        slicing.keep_rows(call, np.flatnonzero(is_kept), np.zeros(0, np.int64))
        named = dict(call.arguments)
        return function(*[named.pop(name) for name in call.positional], **named)
    # The script and its callbacks may refer to this very matrix, so its rows lose their weight.
    given = built.given.get("weight")
    weights = np.ones(rows) if given is None else np.asarray(given, float)
    table.set_weight(weights * is_kept)
    try:
        return function(*args, **kwargs)
    finally:
        table.set_weight(weights)
