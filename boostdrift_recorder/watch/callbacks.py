"""Keeps a refit from reporting to a tracker or to a search, which could also stop it."""

from __future__ import annotations

import sys
from typing import Any

from boostdrift_recorder.data.rows import Arguments, bare
from boostdrift_recorder.data.tables import derives_from
from boostdrift_recorder.models.structure import BOOSTING_LIBRARIES
from boostdrift_recorder.watch.own_code import defining_module, is_own


def without_reporters(arguments: Arguments) -> Arguments:
    """Leaves the callbacks that can shape the model: its library's and the project's own."""
    kept = dict(arguments)
    for name, value in arguments.items():
        if bare(name) == "callbacks" and isinstance(value, (list, tuple)):
            kept[name] = [callback for callback in value if not _reports(callback)]
    return kept


def idle_substitute(item: Any) -> Any:
    """What `__reduce__` would give for a stand-in that does nothing, if the item needs one."""
    if derives_from(item, "optuna", "Trial"):
        # A fixed trial takes any report, and is never pruned.
        return sys.modules["optuna.trial"].FixedTrial, (item.params, item.number)
    if derives_from(item, "xgboost", "TrainingCallback") and _reports(item):
        # XGBoost's estimators hold their callbacks among their settings.
        return sys.modules["xgboost.callback"].TrainingCallback, ()
    return None


def _reports(callback: Any) -> bool:
    package = defining_module(callback).partition(".")[0]
    return package not in BOOSTING_LIBRARIES and not is_own(callback)
