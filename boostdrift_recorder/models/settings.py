"""A model's settings as plain values, with the defaults that its library chose."""

from __future__ import annotations

import hashlib
import inspect
import json
import math
import re
from contextlib import suppress
from typing import Any, Iterator

from boostdrift_recorder.data.tables import package
from boostdrift_recorder.models.structure import (
    booster_of,
    chain,
    final_model,
    is_search,
    library,
    own_params,
)

CUSTOM = "custom"
OBJECTIVE_NAMES = ("objective", "objective_type", "app", "application", "loss", "loss_function")
THREAD_NAMES = ("n_jobs", "nthread", "nthreads", "num_threads", "num_thread", "thread_count")
# XGBoost's configuration also holds counts of what was fitted, and some settings a second time.
XGBOOST_NOT_SETTINGS = {
    "name", "num_feature", "num_class", "num_target", "num_trees", "size_leaf_vector", "eta",
    "lambda", "alpha", "min_split_loss", "seed", "specified_updater", "updater_seq",
}  # fmt: skip
LONGEST_LIST = 1000


def plain(value: Any) -> Any:
    """A form that JSON can hold and that is equal in every run."""
    if package(value) in ("numpy", "pandas") and hasattr(value, "tolist"):
        value = value.tolist() if value.size <= LONGEST_LIST else f"{value.size} values"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, (bool, int, str)):
        return value
    if isinstance(value, (list, tuple, range)):
        return [plain(item) for item in value[:LONGEST_LIST]]
    if isinstance(value, (set, frozenset)):
        return sorted(map(plain, value), key=str)
    if isinstance(value, dict):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
        return f"{type(value).__name__}({json.dumps(plain(chosen_params(value)), sort_keys=True)})"
    if hasattr(value, "dist") and hasattr(value, "kwds"):
        return f"{value.dist.name}({plain(value.args)}, {plain(value.kwds)})"
    text = repr(value)
    return type(value).__name__ if " at 0x" in text else text


def given_params(params: dict[str, Any]) -> dict[str, Any]:
    return {
        name: CUSTOM if name in OBJECTIVE_NAMES and not isinstance(value, str) else plain(value)
        for name, value in params.items()
        if value is not None
    }


def effective_settings(model: Any) -> dict[str, Any]:
    """Under the names that `set_params` takes, or that a native call's parameters have."""
    parts = chain(model)
    prefix, final = parts[-1]
    settings: dict[str, Any] = {}
    outermost = next(part for _, part in parts if not is_search(part))
    if own_params(outermost):
        settings.update(outermost.get_params(deep=True))
    settings.update({prefix + name: value for name, value in library_settings(final).items()})
    return {
        name: plain(value)
        for name, value in settings.items()
        if _is_literal(value) and name.rpartition("__")[2] not in THREAD_NAMES
    }


def library_settings(model: Any) -> dict[str, Any]:
    name, booster = library(model), booster_of(model)
    if name == "xgboost" and booster is not None:
        learner = json.loads(booster.save_config())["learner"]
        leaves = ((key, text) for key, text in _leaves(learner) if key not in XGBOOST_NOT_SETTINGS)
        return {key: _from_xgboost(text) for key, text in leaves}
    if name == "lightgbm" and booster is not None:
        lines = re.findall(r"^\[(\w+): (.+)\]$", booster.model_to_string(num_iteration=1), re.M)
        return {key: _from_text(text) for key, text in lines}
    if name == "catboost":
        with suppress(Exception):
            # A model that was summed or converted has no parameters of training.
            return dict(model.get_all_params())
    return {}


def best_iteration(model: Any) -> int | None:
    final = final_model(model)
    if library(final) == "catboost":
        best = final.get_best_iteration()
    elif library(final) == "xgboost":
        # Before 2.0 the attribute is set without early stopping too, and the score is not.
        booster = booster_of(final)
        best = booster.attr("best_iteration") if booster.attr("best_score") else None
    elif library(final) == "lightgbm":
        best = max(booster_of(final).best_iteration or 0, 0) or None
    elif getattr(final, "do_early_stopping_", False):
        best = final.n_iter_
    else:
        best = getattr(final, "n_estimators_", None)
    return None if best is None else int(best)


def search_outcome(model: Any) -> dict[str, Any] | None:
    import numpy as np

    search = next((part for _, part in chain(model) if is_search(part)), None)
    if search is None:
        return None
    results = getattr(search, "cv_results_", {})
    means = [scores for name, scores in results.items() if name.startswith("mean_test_")]
    failed = np.isnan(np.array(means, dtype=float, ndmin=2)).any(axis=0)
    return {
        "winner": plain(winning_params(search)),
        "trials": len(failed),
        "failed": int(failed.sum()),
        "declaration": hashlib.sha1(plain(search).encode()).hexdigest(),
    }


def winning_params(search: Any) -> dict[str, Any]:
    """A search by several metrics with `refit=False` names no winner, so the first metric does."""
    if hasattr(search, "best_params_"):
        return dict(search.best_params_)
    results = search.cv_results_
    ranks = next(ranks for name, ranks in results.items() if name.startswith("rank_test_"))
    return dict(results["params"][ranks.argmin()])


def chosen_params(estimator: Any) -> dict[str, Any]:
    """The settings that differ from the defaults, which a release may change or add to."""
    defaults: dict[str, Any] = {}
    for base in reversed(type(estimator).__mro__[:-1]):
        with suppress(TypeError, ValueError):
            declared = inspect.signature(base.__init__).parameters  # type: ignore[misc]
            defaults.update({name: parameter.default for name, parameter in declared.items()})
    if hasattr(estimator, "get_params"):
        params = own_params(estimator)
    else:
        params = {name: value for name, value in vars(estimator).items() if name in defaults}
    return {
        name: value
        for name, value in params.items()
        if repr(plain(value)) != repr(plain(defaults.get(name)))
    }


def _is_literal(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return len(value) <= LONGEST_LIST and all(map(_is_literal, value))
    if isinstance(value, dict):
        return all(map(_is_literal, value.values()))
    is_number = package(value) == "numpy" and getattr(value, "shape", None) == ()
    return value is None or is_number or isinstance(value, (bool, int, float, str))


def _leaves(node: Any) -> Iterator[tuple[str, Any]]:
    for name, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, (dict, list)):
            yield from _leaves(value)
        elif isinstance(name, str):
            yield name, value


def _from_text(text: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError):
        return text


def _from_xgboost(text: Any) -> Any:
    """The configuration holds numbers as text in single precision, and some as lists of one."""
    import numpy as np

    value = _from_text(text)
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return float(str(np.float32(value))) if isinstance(value, float) else value
