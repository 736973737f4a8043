"""A team's own estimator, named as module:name."""

import random
from pkgutil import resolve_name
from typing import Any

import numpy as np

from boostdrift.models.adapter import Adapter, Params
from boostdrift.models.encoding import InputSupport, Labelled
from boostdrift.tasks.kinds import Task

LIBRARY = "custom"
SEED = "random_state"


class Custom(Adapter):
    """The name is a class, a function that returns an estimator, or an estimator."""

    library = LIBRARY
    input_support = InputSupport(categories="text", any_name=True)

    def __init__(self, import_path: str) -> None:
        self.import_path = import_path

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
        prefix = _path_to_model(estimator)
        return {prefix + name: x for name, x in super().fit_arguments(estimator, rows).items()}

    def unknown_settings(self, estimator: Any, params: Params) -> list[str]:
        return []  # Its constructor refuses what it does not know.

    def rehearse(self, task: Task, params: Params, rows: Labelled) -> Any:
        estimator = self.build(task, params, 1)
        if not hasattr(estimator, task.predict_method):
            raise TypeError(f"a {task.name} target needs an estimator with `{task.predict_method}`")
        return estimator


def _path_to_model(estimator: Any) -> str:
    """The prefix under which `fit` passes an argument on, through pipelines and searches."""
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{_path_to_model(last)}"
    searched = getattr(estimator, "estimator", None) if hasattr(estimator, "refit") else None
    inner = getattr(estimator, "regressor", searched)
    return "" if inner is None else _path_to_model(inner)
