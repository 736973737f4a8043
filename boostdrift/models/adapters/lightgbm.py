"""LightGBM."""

import re
from contextlib import suppress
from json import loads
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.models.adapter import (
    Adapter,
    Params,
    Stop,
    Stopping,
    as_eval_set,
    first_of,
    plain_settings,
)
from boostdrift.models.encoding import Labelled
from boostdrift.settings.cases import Dimension
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.objectives import OBJECTIVES

LAYOUT_NAMES = ("force_col_wise", "force_row_wise")


class LightGBM(Adapter):
    library, stops_early, native_suffix, cost = "lightgbm", True, ".txt", 0.06
    rounds_names = (
        "n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees",
        "num_round", "num_rounds", "nrounds", "num_boost_round", "max_iter",
    )  # fmt: skip
    seed_names = ("random_state", "seed", "random_seed")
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

    def stop_early(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        import lightgbm

        watched = stopping.watched(rows)
        pairs, weights = as_eval_set(watched)
        self.fit(
            estimator,
            rows,
            eval_set=pairs,
            eval_names=list(watched),
            eval_sample_weight=weights,
            callbacks=[lightgbm.early_stopping(stopping.patience, verbose=False)],
        )
        logs = estimator.evals_result_
        metric = next(iter(logs["held"]))
        best = int(estimator.best_iteration_ or len(logs["held"][metric]))
        return Stop.of(best, best, metric, {part: logs[part][metric] for part in watched})

    def predict(self, estimator: Any, features: Any, task: Task) -> Array:
        if hasattr(estimator, "fit"):
            return super().predict(estimator, features, task)
        # A native file loads as a bare Booster.
        raw = np.asarray(estimator.predict(features))
        return np.column_stack([1 - raw, raw]) if task.row_shape and raw.ndim == 1 else raw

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
