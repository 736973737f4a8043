"""The models that this process has recorded, and the line that each gets in the recording."""

from __future__ import annotations

import copy
import itertools
import os
import sys
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from boostdrift_recorder.data.hashes import cell_hashes
from boostdrift_recorder.data.tables import length, package, take
from boostdrift_recorder.models import predictions, settings, structure
from boostdrift_recorder.models.predictions import Features
from boostdrift_recorder.watch import session
from boostdrift_recorder.watch.asked_rows import TargetColumn
from boostdrift_recorder.watch.session import Registry, context, log
from boostdrift_recorder.watch.snapshots import store

KINDS = ("classifier", "regressor", "ranker")
PACKAGES = ("numpy", "scipy", "pandas", "polars", *structure.MODEL_PACKAGES)


def this_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()


@dataclass(frozen=True)
class Origin:
    """Where a model came from that no recorded fit made. It is recorded once it predicts."""

    why_not: str
    loaded_from: str | None = None
    thread: tuple[int, int] = field(default_factory=this_thread)


@dataclass
class Recorded:
    """A model that is in the recording."""

    key: str
    why_not: str | None
    thread: tuple[int, int] = field(default_factory=this_thread)
    calls: int = 0
    # The ids of the parts that take rows as a pipeline's earlier steps left them.
    later_steps: frozenset[int] = frozenset()
    target: TargetColumn | None = None


# For each model a `Recorded`, or an `Origin` until it first predicts.
known = Registry()
# By the width of an encoder's latest output, the columns that it read. An array has no names, so
# a model that is fitted on one of that width is taken to be fitted on those columns.
encoded_from: dict[int, list[str] | None] = {}
_numbers = itertools.count()


def is_in_order(entry: Recorded | Origin) -> bool:
    """False where other threads or processes may use the model too, in an order left to chance."""
    process, thread = this_thread()
    is_main = thread == threading.main_thread().ident
    return entry.thread == (process, thread) or (entry.thread[0] == process and is_main)


def position() -> dict[str, Any]:
    """Where in the code this is, and when among the command's other fits."""
    return {
        "callers": session.callers(),
        "order": [*context.task, time.monotonic_ns()],
        "pooled": context.pooled,
        "process_started": context.process_started,
    }


def describe_model(model: Any) -> dict[str, Any]:
    final = structure.final_model(model)
    kind, classes = structure.estimator_type(final), predictions.classes_of(model)
    if structure.library(final) == "other" and kind is None:
        kind = "regressor" if classes is None else "classifier"
    return {
        "class_name": structure.class_name(model),
        "estimator_name": type(final).__name__,
        "library": structure.library(final),
        "kind": kind if kind in KINDS else None,
        "params": settings.given_params(settings.chosen_params(final)),
        "objective": predictions.objective(final) or None,
        "settings": settings.effective_settings(model),
        "prefix": structure.chain(model)[-1][0],
        "packages": _package_folders(),
        "classes": classes,
        "gives_probabilities": classes is not None and predictions.gives_probabilities(model),
        "best_iteration": settings.best_iteration(model),
    }


def _package_folders() -> dict[str, str]:
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in PACKAGES}
    return {name: os.path.realpath(os.path.dirname(x)) for name, x in files.items() if x}


def add(model: Any, fields: dict[str, Any], arrays: dict[str, Any]) -> Recorded:
    entry = Recorded(f"{os.getpid()}-{session.process_started}-{next(_numbers)}", fields["why_not"])
    files = {name: store.put_array(array) for name, array in arrays.items() if array is not None}
    log("model", key=entry.key, arrays=files, **fields)
    # The script may go on with a search's winner, a pipeline's last step or the booster alone.
    parts = [part for _, part in structure.chain(model)]
    booster = structure.booster_of(parts[-1])
    parts += [] if booster is None else [booster]
    first = next((n for n, part in enumerate(parts) if structure.is_pipeline(part)), len(parts))
    entry.later_steps = frozenset(map(id, parts[first + 1 :]))
    for part in parts:
        known.set(part, entry)
    return entry


def encode_target(target: Any, classes: list[Any] | None, objective: str | None) -> tuple[Any, Any]:
    """The target as class codes, as floats or as None, and the classes if they still apply."""
    import numpy as np

    if target is None:
        return None, classes
    if target.dtype.names and len(target.dtype.names) == 2:
        # scikit-survival's target says whether the event happened, and when.
        happened, times = (target[name] for name in target.dtype.names)
        return np.where(happened, times, -times).astype(np.float64), None
    if target.ndim == 2 and target.shape[1] == 1:
        target = target.ravel()
    if classes is not None and target.ndim == 1:
        # Equal values have equal hashes, whichever types the target and the classes have.
        wanted = cell_hashes(np.array(classes, dtype=object))
        hashes, order = cell_hashes(target), np.argsort(wanted)
        places = order[np.searchsorted(wanted[order], hashes).clip(max=len(wanted) - 1)]
        if (wanted[places] == hashes).all():
            return places.astype(np.min_scalar_type(len(classes))), classes
    try:
        values = target.astype(np.float64)
    except (TypeError, ValueError):
        return None, classes if target.ndim == 1 else None
    if classes is None or target.ndim > 1:
        return values, None
    if objective == "binary":
        # LightGBM takes any positive label for the second class.
        return (values > 0).astype(np.uint8), classes
    are_shares = len(classes) == 2 and values.min() >= 0 and values.max() <= 1
    return (values, None) if are_shares else (None, classes)


def has_own_code(model: Any) -> bool:
    return any(
        package(part) not in structure.MODEL_PACKAGES
        or type(part).__name__ == "FunctionTransformer"
        for part in structure.estimators_in(model)
    )


def extra_predictions(model: Any, features: Features, classes: list[Any] | None) -> Any:
    """Predicts with copies, because predicting may change a model or the rows."""
    import numpy as np

    rows = take(features.table, np.arange(length(features.table) or 0))
    return predictions.predict(
        _copy_to_predict_with(model), Features(rows, features.options), classes
    )


def _copy_to_predict_with(model: Any) -> Any:
    final = structure.final_model(model)
    # Trees take the most memory, and predicting leaves them as they are.
    shared = {id(final): final}
    if structure.library(final) not in structure.BOOSTING_LIBRARIES:
        trees = getattr(final, "estimators_", ())
        shared = {id(tree): tree for tree in trees if hasattr(tree, "tree_")}
    try:
        copied = copy.deepcopy(model, shared)
    except Exception:
        return model
    last = structure.final_model(copied)
    if last is not final and getattr(last, "n_jobs", None) not in (None, 1):
        # A forest's threads add up their trees in the order in which they finish.
        last.n_jobs = 1
    return copied
