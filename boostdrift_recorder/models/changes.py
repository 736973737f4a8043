"""Changes the settings of a recorded call before it is made again."""

from __future__ import annotations

import numbers
from dataclasses import replace
from importlib import import_module
from typing import Any

from boostdrift_recorder.data.rows import Arguments, bare
from boostdrift_recorder.models.calls import Call
from boostdrift_recorder.models.settings import THREAD_NAMES, plain, winning_params
from boostdrift_recorder.models.structure import (
    BOOSTING_LIBRARIES,
    chain,
    estimators_in,
    is_pipeline,
    is_search,
    library,
    own_params,
)

MAIN_SEEDS = ("random_state", "seed", "random_seed")
# An argument of `train`, and not one of its parameters.
ROUNDS = "num_boost_round"
# LightGBM reads a seed as a signed 32-bit number.
SEED_LIMIT = 2**31 - 1
# Of two names for one setting, a library may refuse both or take either.
CATBOOST_ALIASES = (
    ("iterations", "n_estimators", "num_boost_round", "num_trees"), ("learning_rate", "eta"),
    ("depth", "max_depth"), ("l2_leaf_reg", "reg_lambda"), ("random_seed", "random_state"),
    ("loss_function", "objective"), ("border_count", "max_bin"), ("rsm", "colsample_bylevel"),
    ("min_data_in_leaf", "min_child_samples"), ("max_leaves", "num_leaves"),
)  # fmt: skip
XGBOOST_ALIASES = (
    ("learning_rate", "eta"), ("reg_lambda", "lambda"), ("reg_alpha", "alpha"),
    ("gamma", "min_split_loss"), ("random_state", "seed"),
)  # fmt: skip


def use_winner(call: Call, winner: Arguments) -> None:
    """Puts the search's estimator, with these settings, in the place of the search."""
    parts = [part for _, part in chain(call.subject)]
    search = next((part for part in parts if is_search(part)), None)
    if search is None:
        return
    chosen = {name: _candidate(search, name, value) for name, value in winner.items()}
    clone = import_module("sklearn.base").clone
    estimator = clone(search.estimator).set_params(**clone(chosen, safe=False))
    if search is call.subject:
        call.subject = estimator
    else:
        holder = next(outer for outer, inner in zip(parts, parts[1:]) if inner is search)
        if is_pipeline(holder):
            holder.steps = [*holder.steps[:-1], (holder.steps[-1][0], estimator)]
        else:
            holder.regressor = estimator
    for name in [name for name in call.arguments if bare(name) == "groups"]:
        del call.arguments[name]
        call.positional = [other for other in call.positional if other != name]


def with_winner_fitted(call: Call, model: Any) -> Any:
    """A search with `refit=False` cannot predict, so its winner is fitted to stand for it."""
    if not is_search(model) or hasattr(model, "best_estimator_"):
        return model
    again = replace(call, subject=model, arguments=dict(call.arguments))
    use_winner(again, plain(winning_params(model)))
    return again.run()


def override(call: Call, settings: Arguments) -> None:
    settings = {name: _from_plain(value) for name, value in settings.items()}
    if call.is_native:
        if ROUNDS in settings:
            call.arguments[ROUNDS] = settings.pop(ROUNDS)
        call.arguments["params"] = _merged(call.subject, native_params(call), settings)
        return
    outermost = call.subject
    while is_search(outermost):
        outermost = outermost.estimator
    prefix, final = chain(outermost)[-1]
    outer = own_params(outermost)
    # A name that the outermost estimator does not know is one of the final model's.
    settings = {
        name if "__" in name or name in outer else prefix + name: value
        for name, value in settings.items()
    }
    if library(final) in BOOSTING_LIBRARIES:
        own = [name for name in settings if name == prefix + bare(name)]
        _set(final, {bare(name): settings.pop(name) for name in own})
    if settings:
        current = outermost.get_params()
        outermost.set_params(**{n: _with_type_of(current.get(n), v) for n, v in settings.items()})


def prepare(call: Call, replicate: int) -> None:
    """Shifts every seed by the replicate, and leaves every fit one thread."""
    if call.is_native:
        params = native_params(call)
        call.arguments["params"] = {**params, **_prepared(call.subject, params, replicate)}
        return
    for part in {id(part): part for part in estimators_in(call.subject)}.values():
        if hasattr(part, "get_params"):
            _set(part, _prepared(library(part), own_params(part), replicate))
        else:
            vars(part).update(_prepared("scikit-learn", vars(part), replicate))


def native_params(call: Call) -> Arguments:
    params = call.arguments.get("params") or {}
    if isinstance(params, dict):
        return dict(params)
    # XGBoost also takes pairs, among which only `eval_metric` may repeat.
    metrics = [value for name, value in params if name == "eval_metric"]
    return {**dict(params), **({"eval_metric": metrics} if metrics else {})}


def _prepared(library_name: str, params: Arguments, replicate: int) -> Arguments:
    given = {name: value for name, value in params.items() if value is not None}
    changes: Arguments = {name: 1 for name in THREAD_NAMES if given.get(name, 1) != 1}
    for name, value in given.items():
        if replicate and name.endswith(("seed", "random_state")):
            # A generator's state may differ between the sides, so a number takes its place.
            start = int(value) if isinstance(value, numbers.Integral) else 0
            changes[name] = (start + replicate) % SEED_LIMIT
    if library_name in BOOSTING_LIBRARIES:
        if not given.keys() & set(THREAD_NAMES):
            changes["thread_count" if library_name == "catboost" else "n_jobs"] = 1
        # Without a seed these libraries use a fixed one. The others use NumPy's global generator.
        if replicate and not given.keys() & set(MAIN_SEEDS):
            changes["random_state"] = replicate
    if library_name == "lightgbm" and not given.keys() & {"force_col_wise", "force_row_wise"}:
        # Left alone, it picks a histogram layout by a timing race, which changes the rounding.
        changes["force_col_wise"] = True
    if library_name == "catboost":
        changes["allow_writing_files"] = False
    return changes


def _set(estimator: Any, settings: Arguments) -> None:
    name = library(estimator)
    if name == "catboost":
        # `set_params` refuses a model that was fitted before.
        estimator._init_params = _merged(name, estimator._init_params, settings)
    elif settings:
        current = own_params(estimator)
        estimator.set_params(**_renamed(name, current, settings))


def _merged(library_name: str, params: Arguments, settings: Arguments) -> Arguments:
    return {**params, **_renamed(library_name, params, settings)}


def _renamed(library_name: str, params: Arguments, settings: Arguments) -> Arguments:
    """The settings under the names that the call already has for them."""
    renamed = {}
    for name, value in settings.items():
        if library_name == "lightgbm":
            aliases = import_module("lightgbm.basic")._ConfigAliases.get(name)
        else:
            table = {"catboost": CATBOOST_ALIASES, "xgboost": XGBOOST_ALIASES}.get(library_name, ())
            aliases = next((names for names in table if name in names), ())
        for used in [alias for alias in aliases if params.get(alias) is not None] or [name]:
            renamed[used] = _with_type_of(params.get(used), value)
    return renamed


def _candidate(search: Any, name: str, value: Any) -> Any:
    """The declared candidate of which `value` is the plain form."""
    declared = getattr(search, "param_grid", None) or getattr(search, "param_distributions", {})
    for space in declared if isinstance(declared, (list, tuple)) else [declared]:
        candidates = space.get(name, ())
        for candidate in candidates if hasattr(candidates, "__iter__") else ():
            # The types are compared too, because 1 and 1.0 are different settings.
            if repr(plain(candidate)) == repr(value):
                return candidate
    return value


def _from_plain(value: Any) -> Any:
    return float(value) if isinstance(value, str) and value in ("nan", "inf", "-inf") else value


def _with_type_of(current: Any, value: Any) -> Any:
    """JSON has no tuples, and only text for keys."""
    if repr(plain(current)) == repr(value):
        return current
    return tuple(value) if isinstance(current, tuple) and isinstance(value, list) else value
