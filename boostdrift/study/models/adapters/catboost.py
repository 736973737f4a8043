"""CatBoost."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.running.fits import Params, Stop
from boostdrift.settings.cases import Dimension
from boostdrift.study.models.adapter import Adapter, Stopping, plain_settings
from boostdrift.study.models.encoding import InputSupport, Labelled
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.objectives import OBJECTIVES

VERBOSITY_NAMES = ("verbose", "silent", "logging_level")
# Left unset, these depend on the number of rounds.
CHOSEN_BY_ROUNDS = ("learning_rate", "leaf_estimation_iterations", "max_ctr_complexity")


class CatBoost(Adapter):
    library, stops_early, native_suffix, cost = "catboost", True, ".cbm", 0.1
    input_support = InputSupport(category_gaps=False)
    rounds_names = ("iterations", "n_estimators", "num_boost_round", "num_trees")
    seed_names = ("random_seed", "random_state")
    aliases = {  # noqa: RUF012
        "learning_rate": ("eta",),
        "border_count": ("max_bin",),
        "depth": ("max_depth",),
        "rsm": ("colsample_bylevel",),
        "l2_leaf_reg": ("reg_lambda",),
        "loss_function": ("objective",),
        "max_leaves": ("num_leaves",),
        "min_data_in_leaf": ("min_child_samples",),
    }
    default_space = {  # noqa: RUF012
        "learning_rate": Dimension(low=0.03, high=0.3, log=True),
        "depth": Dimension(low=3, high=9),
        "l2_leaf_reg": Dimension(low=0.3, high=30.0, log=True),
        "random_strength": Dimension(low=0.1, high=5.0, log=True),
    }
    choices = {"loss_function": tuple(OBJECTIVES["catboost"])}  # noqa: RUF012

    def build(self, task: Task, params: Params, threads: int) -> Any:
        import catboost

        kind = getattr(catboost, "CatBoost" + task.estimator_suffix)
        quiet = {} if any(name in params for name in VERBOSITY_NAMES) else {"verbose": False}
        return kind(**{"thread_count": threads, "allow_writing_files": False} | quiet | params)

    def fit_arguments(self, estimator: Any, rows: Labelled) -> Params:
        return {"cat_features": _categories(rows.features)} | _weights(rows, "sample_weight")

    def stop_early(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        held = stopping.held.by_query()
        watched = _pool(held.features, label=held.target, **_weights(held, "weight"))
        self.fit(estimator, rows, eval_set=watched, early_stopping_rounds=stopping.patience)
        curves, best = estimator.get_evals_result(), int(estimator.get_best_iteration())
        settings = estimator.get_all_params()
        metric = settings["eval_metric"]
        metric = metric if metric in curves["validation"] else next(iter(curves["validation"]))
        derived = {
            name: settings[name]
            for name in CHOSEN_BY_ROUNDS
            if name in settings and name not in estimator.get_params()
        }
        train = np.array(curves.get("learn", {}).get(metric, []))
        return Stop(best, best + 1, metric, train, np.array(curves["validation"][metric]), derived)

    def keeps_best_round(self, estimator: Any, stop: Stop) -> bool:
        # `use_best_model` can keep the later trees, and shrinkage rescales the earlier ones.
        shrinks = estimator.get_all_params().get("model_shrink_rate")
        return estimator.tree_count_ == stop.rounds and not shrinks

    def predict(self, estimator: Any, features: Any, task: Task) -> Array:
        method = getattr(estimator, task.predict_method)
        return task.normalised(np.asarray(method(features, thread_count=1)))

    def setting_names(self, estimator: Any) -> set[str]:
        return set(inspect.signature(type(estimator)).parameters)

    def effective_settings(self, estimator: Any) -> Params:
        return plain_settings(estimator.get_all_params())

    def tree_count(self, estimator: Any) -> int:
        return int(estimator.tree_count_)

    def importances(self, estimator: Any) -> dict[str, Array]:
        # CatBoost has neither gain nor split count; its own measure is the nearest to gain.
        return {
            "gain": estimator.get_feature_importance(type="PredictionValuesChange", thread_count=1)
        }

    def shap(self, estimator: Any, features: Any) -> Array:
        values = estimator.get_feature_importance(_pool(features), "ShapValues", thread_count=1)
        return np.asarray(values).reshape(len(features), -1, features.shape[1] + 1)

    def save(self, estimator: Any, path: Path) -> None:
        # These differ on every run, and would make the file differ too.
        metadata = estimator.get_metadata()
        for key in {"model_guid", "train_finish_time", "training"} & set(metadata):
            del metadata[key]
        estimator.save_model(str(path))

    def load(self, path: Path, task: Task) -> Any:
        return self.build(task, {}, 1).load_model(str(path))


def _weights(rows: Labelled, name: str) -> Params:
    """A ranking has its queries too, and CatBoost weighs those instead of the rows."""
    numbers, by_query = rows.query_numbers, rows.query_weights
    if numbers is None:
        return {name: rows.weights}
    return {"group_id": numbers, "group_weight": None if by_query is None else by_query[numbers]}


def _categories(features: Any) -> list[str]:
    return [name for name, dtype in features.dtypes.items() if dtype.name == "category"]


def _pool(features: Any, **labels: Any) -> Any:
    import catboost

    return catboost.Pool(features, cat_features=_categories(features), thread_count=1, **labels)
