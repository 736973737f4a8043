"""LightGBM."""

import re
from contextlib import suppress
from inspect import signature
from json import loads
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.running.fits import Params, Stop
from boostdrift.settings.cases import Dimension
from boostdrift.study.models.adapter import Adapter, Stopping, first_of, plain_settings
from boostdrift.study.models.encoding import Labelled
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.objectives import OBJECTIVES

NDCG_DEPTH = 10
LAYOUT_NAMES = ("force_col_wise", "force_row_wise")


class _Patience:
    """Stops by the first metric on the held rows.

    LightGBM's own callback does nothing under dart, and would also stop by the training rows.
    """

    def __init__(self, patience: int, least_gain: float) -> None:
        self.patience, self.least_gain = patience, least_gain
        self.best_round, self.best_loss = 0, np.inf
        self.best_results: list[Any] = []
        self.order = 30  # It runs after the callback that records the curves.

    def __call__(self, state: Any) -> None:
        from lightgbm.callback import EarlyStopException

        results = state.evaluation_result_list
        held = next((result for result in results if result[0] == "held"), None)
        if held is None:
            raise ValueError("early stopping needs a metric to watch")
        loss = -held[2] if held[3] else held[2]
        if not state.iteration or loss < self.best_loss - self.least_gain:
            self.best_round, self.best_loss, self.best_results = state.iteration, loss, results
        if state.iteration in (self.best_round + self.patience, state.end_iteration - 1):
            raise EarlyStopException(self.best_round, self.best_results)


class LightGBM(Adapter):
    library, stops_early, native_suffix, cost = "lightgbm", True, ".txt", 0.06
    rounds_names = (
        "n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees",
        "num_round", "num_rounds", "nrounds", "num_boost_round", "max_iter",
    )  # fmt: skip
    seed_names = ("random_state", "seed", "random_seed")
    aliases = {  # noqa: RUF012
        "boosting_type": ("boosting", "boost"),
        "colsample_bytree": ("feature_fraction", "sub_feature"),
        "learning_rate": ("eta", "shrinkage_rate"),
        "min_child_samples": (
            "min_data_in_leaf",
            "min_data",
            "min_samples_leaf",
            "min_data_per_leaf",
        ),
        "min_child_weight": (
            "min_sum_hessian_in_leaf",
            "min_hessian",
            "min_sum_hessian",
            "min_sum_hessian_per_leaf",
        ),
        "min_split_gain": ("min_gain_to_split",),
        "n_jobs": ("num_threads", "nthread", "nthreads", "num_thread"),
        "num_leaves": ("max_leaf", "num_leaf", "max_leaves", "max_leaf_nodes"),
        "objective": ("app", "loss", "application", "objective_type"),
        "reg_alpha": ("lambda_l1", "l1_regularization"),
        "reg_lambda": ("lambda_l2", "lambda", "l2_regularization"),
        "subsample": ("bagging_fraction", "bagging", "sub_row"),
        "subsample_for_bin": ("bin_construct_sample_cnt",),
        "subsample_freq": ("bagging_freq",),
        "verbose": ("verbosity",),
        "feature_fraction_bynode": ("sub_feature_bynode", "colsample_bynode"),
        "max_bin": ("max_bins",),
    }
    default_space = {  # noqa: RUF012
        "learning_rate": Dimension(low=0.02, high=0.3, log=True),
        "num_leaves": Dimension(low=4, high=255, log=True),
        "min_child_samples": Dimension(low=2, high=100, log=True),
        "feature_fraction_bynode": Dimension(low=0.25, high=1.0),
        "reg_lambda": Dimension(low=0.01, high=30.0, log=True),
        "max_bin": Dimension(choices=[255, 1023]),
    }
    choices = {  # noqa: RUF012
        "objective": tuple(OBJECTIVES["lightgbm"]),
        "boosting_type": ("gbdt", "dart", "rf", "goss"),
    }  # fmt: skip

    def build(self, task: Task, params: Params, threads: int) -> Any:
        import lightgbm

        kind = getattr(lightgbm, "LGBM" + task.estimator_suffix)
        # Left alone, it picks a histogram layout by a timing race, which changes the rounding.
        layout = {} if first_of(params, LAYOUT_NAMES) else {"force_col_wise": True}
        return kind(**{"n_jobs": threads, "verbose": -1} | layout | params)

    def fit_arguments(self, estimator: Any, rows: Labelled) -> Params:
        numbers = rows.query_numbers
        queries = (
            {} if numbers is None else {"group": np.bincount(numbers), "eval_at": [NDCG_DEPTH]}
        )
        return super().fit_arguments(estimator, rows) | queries

    def stop_early(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        watched = stopping.watched(rows)
        parts = watched.values()
        features, targets = tuple(x.features for x in parts), tuple(x.target for x in parts)
        # Newer releases deprecate `eval_set`, and older ones know nothing else.
        extra: Params = {"eval_X": features, "eval_y": targets}
        if "eval_X" not in signature(estimator.fit).parameters:
            extra = {"eval_set": list(zip(features, targets, strict=True))}
        if rows.weights is not None:
            extra["eval_sample_weight"] = [part.weights for part in parts]
        if rows.truth.queries is not None:
            extra["eval_group"] = [self.fit_arguments(estimator, x)["group"] for x in parts]
        least_gain = estimator.get_params().get("early_stopping_min_delta", 0)
        callback = _Patience(stopping.patience, least_gain)
        self.fit(estimator, rows, eval_names=list(watched), callbacks=[callback], **extra)
        logs, best = estimator.evals_result_, int(estimator.best_iteration_)
        metric = next(iter(logs["held"]))
        return Stop.of(best, best, metric, {part: logs[part][metric] for part in watched})

    def keeps_best_round(self, estimator: Any, stop: Stop) -> bool:
        return bool(estimator.boosting_type != "dart")  # Dropout rescales earlier trees.

    def predict(self, estimator: Any, features: Any, task: Task) -> Array:
        if hasattr(estimator, "fit"):
            raw = super().predict(estimator, features, task)
        else:  # A native file loads as a bare Booster.
            raw = np.asarray(estimator.predict(features))
            raw = np.column_stack([1 - raw, raw]) if task.row_shape and raw.ndim == 1 else raw
        return task.normalised(raw)

    def setting_names(self, estimator: Any) -> set[str]:
        from lightgbm.basic import _ConfigAliases

        names = {*type(estimator)().get_params(), *self._dumped_settings(estimator), "verbose"}
        return names | set(_ConfigAliases.get(*names, *_ConfigAliases.aliases or ()))

    def unknown_settings(self, estimator: Any, params: Params) -> list[str]:
        import lightgbm

        # Before 4.0 the package does not know all the aliases that its library accepts.
        return (
            []
            if lightgbm.__version__.startswith("3.")
            else super().unknown_settings(estimator, params)
        )

    def effective_settings(self, estimator: Any) -> Params:
        settings: Params = self._dumped_settings(estimator)
        for name, text in settings.items():
            with suppress(ValueError):
                settings[name] = loads(text)
        return plain_settings({name: value for name, value in settings.items() if value != ""})

    def size_factor(self, params: Params) -> float:
        leaves = params.get("num_leaves")
        return max(1, leaves / 63) if isinstance(leaves, int) else 1

    def tree_count(self, estimator: Any) -> int:
        return int(estimator.booster_.num_trees())

    def importances(self, estimator: Any) -> dict[str, Array]:
        importance = estimator.booster_.feature_importance
        return {"gain": importance("gain"), "splits": importance("split")}

    def shap(self, estimator: Any, features: Any) -> Array:
        values = estimator.predict(features, pred_contrib=True)
        return np.asarray(values).reshape(len(features), -1, features.shape[1] + 1)

    def save(self, estimator: Any, path: Path) -> None:
        estimator.booster_.save_model(path)

    def load(self, path: Path, task: Task) -> Any:
        import lightgbm

        return lightgbm.Booster(model_file=str(path))

    def _dumped_settings(self, estimator: Any) -> dict[str, str]:
        text = estimator.booster_.model_to_string(num_iteration=1)
        return dict(re.findall(r"^\[(\w+): (.*)\]$", text, re.MULTILINE))
