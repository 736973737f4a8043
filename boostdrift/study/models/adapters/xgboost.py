"""XGBoost."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.running.fits import Params, Stop
from boostdrift.settings.cases import Dimension
from boostdrift.study.models.adapter import Adapter, Stopping, plain_settings
from boostdrift.study.models.encoding import Labelled
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task

# The configuration also holds counts of what was fitted, and each of these under a second name.
NOT_SETTINGS = {
    "name", "num_feature", "num_class", "num_target", "num_trees", "size_leaf_vector", "nthread",
    "eta", "lambda", "alpha", "min_split_loss", "seed", "specified_updater", "updater_seq",
}  # fmt: skip
# XGBoost's file leaves out the value that stands for a gap, so an attribute of ours carries it.
MISSING = "boostdrift_missing"


class XGBoost(Adapter):
    library, stops_early, native_suffix, cost = "xgboost", True, ".ubj", 0.07
    seed_names = ("random_state", "seed")
    aliases = {  # noqa: RUF012
        "learning_rate": ("eta",),
        "gamma": ("min_split_loss",),
        "reg_alpha": ("alpha",),
        "reg_lambda": ("lambda",),
        "n_jobs": ("nthread",),
    }
    default_space = {  # noqa: RUF012
        "learning_rate": Dimension(low=0.02, high=0.3, log=True),
        "max_depth": Dimension(low=3, high=10),
        "min_child_weight": Dimension(low=0.5, high=50.0, log=True),
        "subsample": Dimension(low=0.6, high=1.0),
        "colsample_bynode": Dimension(low=0.25, high=1.0),
        "reg_lambda": Dimension(low=0.1, high=30.0, log=True),
    }

    def build(self, task: Task, params: Params, threads: int) -> Any:
        import xgboost

        kind = getattr(xgboost, "XGB" + task.estimator_suffix)
        # The library reads constraints as tuples or text, and YAML has lists.
        if isinstance(params.get("monotone_constraints"), list):
            params = params | {"monotone_constraints": tuple(params["monotone_constraints"])}
        return kind(**{"n_jobs": threads} | params)

    def fit_arguments(self, estimator: Any, rows: Labelled) -> Params:
        if "category" in (dtype.name for dtype in rows.features.dtypes):
            import xgboost

            estimator.set_params(enable_categorical=True)
            # Before 2.0 the default method refuses categories.
            if xgboost.__version__.startswith("1.") and estimator.tree_method is None:
                estimator.set_params(tree_method="hist")
        queries = {} if rows.query_numbers is None else {"qid": rows.query_numbers}
        return {"sample_weight": _weights(rows), "verbose": False} | queries

    def stop_early(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        estimator.set_params(early_stopping_rounds=stopping.patience)
        watched = stopping.watched(rows)
        parts = watched.values()
        extra: Params = {"eval_set": [(part.features, part.target) for part in parts]}
        if rows.weights is not None:
            extra["sample_weight_eval_set"] = [_weights(part) for part in parts]
        if rows.truth.queries is not None:
            extra["eval_qid"] = [part.query_numbers for part in parts]
        self.fit(estimator, rows, **extra)
        logs = dict(zip(watched, estimator.evals_result().values(), strict=True))
        metric, best = list(logs["held"])[-1], int(estimator.best_iteration)
        return Stop.of(best, best + 1, metric, {part: log[metric] for part, log in logs.items()})

    def keeps_best_round(self, estimator: Any, stop: Stop) -> bool:
        # Dropout rescales earlier trees, and the linear booster keeps only its last coefficients.
        settings = estimator.get_params()
        drops = settings.get("rate_drop") or settings.get("one_drop")
        return estimator.booster in (None, "gbtree") and not drops

    def setting_names(self, estimator: Any) -> set[str]:
        # get_params also echoes any keyword that it was given.
        declared = set(type(estimator)().get_params())
        return declared | {name for name, _ in self._configuration(estimator)}

    def effective_settings(self, estimator: Any) -> Params:
        found = {k: v for k, v in self._configuration(estimator) if k not in NOT_SETTINGS}
        return plain_settings({name: _typed(value) for name, value in found.items()})

    def tree_count(self, estimator: Any) -> int | None:
        count = dict(self._configuration(estimator)).get("num_trees")
        return None if count is None else int(count)

    def importances(self, estimator: Any) -> dict[str, Array]:
        if estimator.booster == "gblinear":
            return {}
        booster = estimator.get_booster()
        # Releases that do not recognise pandas 3 take a frame as an array without names.
        names = booster.feature_names or [f"f{n}" for n in range(booster.num_features())]
        scores = {
            "gain": booster.get_score(importance_type="gain"),
            "splits": booster.get_score(importance_type="weight"),
        }
        return {
            kind: np.array([by_name.get(name, 0.0) for name in names])
            for kind, by_name in scores.items()
        }

    def shap(self, estimator: Any, features: Any) -> Array:
        import xgboost

        rounds = (0, getattr(estimator, "best_iteration", -1) + 1)
        matrix = xgboost.DMatrix(features, missing=estimator.missing, enable_categorical=True)
        values = estimator.get_booster().predict(matrix, pred_contribs=True, iteration_range=rounds)
        return np.asarray(values).reshape(len(features), -1, features.shape[1] + 1)

    def save(self, estimator: Any, path: Path) -> None:
        if not np.isnan(estimator.missing):
            estimator.get_booster().set_attr(**{MISSING: repr(float(estimator.missing))})
        estimator.save_model(path)

    def load(self, path: Path, task: Task) -> Any:
        estimator = self.build(task, {}, 1)
        estimator.load_model(path)
        if missing := estimator.get_booster().attr(MISSING):
            estimator.missing = float(missing)
        return estimator

    def _configuration(self, estimator: Any) -> Iterator[tuple[str, Any]]:
        return _leaves(json.loads(estimator.get_booster().save_config())["learner"])


def _weights(rows: Labelled) -> Array | None:
    """For a ranking, XGBoost takes one weight for each query."""
    return rows.weights if rows.truth.queries is None else rows.query_weights


def _leaves(node: Any) -> Iterator[tuple[str, Any]]:
    for name, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from _leaves(value)
        elif isinstance(name, str):
            yield name, value


def _typed(value: Any) -> Any:
    """The configuration holds numbers as text, and from 3.1 `base_score` as a list."""
    with suppress(ValueError, TypeError):
        value = json.loads(value)
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    # It keeps single precision, and prints 0.1 as 0.100000001.
    return float(str(np.float32(value))) if isinstance(value, float) else value
