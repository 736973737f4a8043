"""What a search knows beyond its winner: its folds, its metrics and why its trials failed."""

from __future__ import annotations

import copy
import itertools
import sys
from typing import Any

from boostdrift_recorder.data.rows import find
from boostdrift_recorder.data.tables import length, spread, take
from boostdrift_recorder.models import structure
from boostdrift_recorder.models.calls import Call
from boostdrift_recorder.watch.scoring import metrics_of_scorer
from boostdrift_recorder.watch.session import describe

MOST_FOLDS = 10


def metrics(search: Any) -> list[str]:
    return [name for scorer in _scorers(search) for name in metrics_of_scorer(scorer)]


def folds(search: Any, call: Call) -> Any:
    """A line for each fold, with -1 for its training rows and 1 for its test rows."""
    import numpy as np

    table, target, arguments = call.data()
    is_classifier = structure.estimator_type(search) == "classifier"
    check_cv = sys.modules["sklearn.model_selection"].check_cv
    lines = []
    try:
        # Drawing the folds again must not use up the command's own generator.
        splitter = check_cv(copy.deepcopy(search.cv), target, classifier=is_classifier)
        splits = splitter.split(table, target, find(arguments, "groups"))
        for trained, tested in itertools.islice(splits, MOST_FOLDS):
            line = np.zeros(length(table) or 0, np.int8)
            line[trained], line[tested] = -1, 1
            lines.append(line)
    except Exception:
        # Folds that came from a generator cannot be had again.
        return None
    return np.array(lines) if lines else None


def scorer_error(search: Any, call: Call, sample: Any) -> str | None:
    """A search turns its scorer's error into NaN, so the scorer is tried again to see it."""
    target = call.data()[1]
    if not hasattr(search, "best_estimator_") or not length(target):
        return None
    labels = take(target, spread(length(target) or 0))
    try:
        for scorer in _scorers(search):
            scorer(search.best_estimator_, sample, labels)
    except Exception as error:
        return describe(error)
    return None


def _scorers(search: Any) -> list[Any]:
    found = getattr(search, "scorer_", {})
    return list(found.values()) if isinstance(found, dict) else [found]
