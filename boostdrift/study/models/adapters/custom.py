"""A team's own estimator, named as module:name."""

import random
from inspect import signature
from pkgutil import resolve_name
from typing import Any

import numpy as np

from boostdrift.running.fits import Params
from boostdrift.study.models.adapter import Adapter
from boostdrift.study.models.encoding import InputSupport, Labelled
from boostdrift.tasks.kinds import Task

LIBRARY = "custom"
SEED = "random_state"


class Custom(Adapter):
    """The name is a class, a function that returns an estimator, or an estimator."""

    library = LIBRARY
    input_support = InputSupport(categories="text", any_name=True)

    def __init__(self, import_path: str) -> None:
        self.import_path = import_path

    @property
    def origin(self) -> tuple[str, str]:
        module, _, name = self.import_path.partition(":")
        return module.partition(".")[0].replace("sklearn", "scikit-learn"), name

    def build(self, task: Task, params: Params, threads: int) -> Any:
        from sklearn.base import clone

        params, named = dict(params), resolve_name(self.import_path)
        seed = params.pop(SEED, 0)
        # A shuffling splitter inside it has no setting to seed, and draws from these.
        random.seed(seed)
        np.random.seed(seed)
        nested = {name: params.pop(name) for name in list(params) if "__" in name}
        estimator = named(**params) if callable(named) else clone(named).set_params(**params)
        # Every step gets the case's seed: an unseeded one would look like drift on each run.
        seeds = {name: seed for name in estimator.get_params() if name.split("__")[-1] == SEED}
        return estimator.set_params(**seeds | nested)

    def fit_arguments(self, estimator: Any, rows: Labelled) -> Params:
        prefix, model = _innermost(estimator)
        arguments, numbers = super().fit_arguments(estimator, rows), rows.query_numbers
        if numbers is not None:
            # These are the names in XGBoost's, CatBoost's and LightGBM's rankers.
            queries = {"qid": numbers, "group_id": numbers, "group": np.bincount(numbers)}
            for name in [x for x in queries if x in signature(model.fit).parameters][:1]:
                arguments[name] = queries[name]
            if "qid" in arguments and rows.weights is not None:
                arguments["sample_weight"] = rows.query_weights
        return {prefix + name: value for name, value in arguments.items()}

    def unknown_settings(self, estimator: Any, params: Params) -> list[str]:
        return []  # Its constructor refuses what it does not know.

    def dry_run(self, task: Task, params: Params, rows: Labelled) -> Any:
        estimator = self.build(task, params, 1)
        if not hasattr(estimator, task.predict_method):
            raise TypeError(f"a {task.name} target needs an estimator with `{task.predict_method}`")
        return estimator


def _innermost(estimator: Any, prefix: str = "") -> tuple[str, Any]:
    """The model inside pipelines and searches, and the prefix that passes an argument on to it."""
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return _innermost(last, f"{prefix}{name}__")
    searched = getattr(estimator, "estimator", None) if hasattr(estimator, "refit") else None
    inner = getattr(estimator, "regressor", searched)
    return (prefix, estimator) if inner is None else _innermost(inner, prefix)
