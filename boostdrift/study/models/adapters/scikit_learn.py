"""scikit-learn's models, and the from-scratch booster that is built on its trees."""

from copy import deepcopy
from dataclasses import replace
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np

from boostdrift.running.fits import Params, Stop
from boostdrift.settings.cases import Dimension
from boostdrift.study.models.adapter import Adapter, Stopping, plain_settings
from boostdrift.study.models.encoding import InputSupport, Labelled
from boostdrift.study.models.stopping import Stopper
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.objectives import metric_of_objective


class ScikitLearn(Adapter):
    library = "scikit-learn"
    input_support = InputSupport(categories="codes", numeric_gaps=False)
    module = "sklearn.ensemble"
    family: str

    def build(self, task: Task, params: Params, threads: int) -> Any:
        # scikit-learn has no rankers, so a ranking comes from predicting each row's relevance.
        suffix = task.estimator_suffix.replace("Ranker", "Regressor")
        return getattr(import_module(self.module), self.family + suffix)(**params)

    def dry_run(self, task: Task, params: Params, rows: Labelled) -> Any:
        estimator = self.build(task, params, 1)
        self.core(estimator)._validate_params()
        return estimator

    def core(self, estimator: Any) -> Any:
        return estimator

    def effective_settings(self, estimator: Any) -> Params:
        settings = plain_settings(self.core(estimator).get_params())
        # scikit-learn marks a default that is about to change with "warn"; it acts as None.
        return {name: None if value == "warn" else value for name, value in settings.items()}

    def trees(self, estimator: Any) -> list[Any]:
        return []

    def tree_count(self, estimator: Any) -> int | None:
        return len(self.trees(estimator)) or None

    def importances(self, estimator: Any) -> dict[str, Array]:
        trees = [tree.tree_ for tree in self.trees(estimator)]
        if not trees:
            return {}
        splits = np.concatenate([tree.feature for tree in trees])
        gains = [tree.compute_feature_importances(normalize=False) for tree in trees]
        return {
            "gain": getattr(estimator, "feature_importances_", np.sum(gains, axis=0)),
            "splits": np.bincount(splits[splits >= 0], minlength=trees[0].n_features),
        }

    def stopper(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stopper:
        metric = metric_of_objective(self.library, self.core(estimator).get_params())
        return Stopper(rows, stopping, metric)


class Baseline(ScikitLearn):
    module, family, seed_names, cost = "sklearn.dummy", "Dummy", (), 0.0


class Tree(ScikitLearn):
    module, family, cost = "sklearn.tree", "DecisionTree", 0.04

    def trees(self, estimator: Any) -> list[Any]:
        return [estimator]


class Forest(ScikitLearn):
    family, cost = "RandomForest", 4.0

    def build(self, task: Task, params: Params, threads: int) -> Any:
        return super().build(task, {"n_jobs": threads} | params, threads)

    def fit(self, estimator: Any, rows: Labelled, **extra: Any) -> None:
        super().fit(estimator, rows, **extra)
        # Threads would add up the trees' predictions in an order that varies.
        estimator.set_params(n_jobs=1)

    def trees(self, estimator: Any) -> list[Any]:
        return list(estimator.estimators_)


class GradientBoosting(ScikitLearn):
    family, stops_early, overshoots, cost = "GradientBoosting", True, True, 1.5

    def trees(self, estimator: Any) -> list[Any]:
        return list(estimator.estimators_.ravel())

    def stop_early(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        stopper = self.stopper(estimator, rows, stopping)
        staged = getattr(estimator, f"staged_{stopping.task.predict_method}")
        # These generators are lazy, so each step reads the tree that was just added.
        rounds = zip(*map(staged, stopper.features), strict=False)
        self.fit(estimator, rows, monitor=lambda *_: stopper.should_stop(next(rounds)))
        return stopper.stop()


class Scratch(GradientBoosting):
    module, family = "boostdrift.study.models.scratch", "Scratch"

    def trees(self, estimator: Any) -> list[Any]:
        return list(estimator.trees_)


class HistGradientBoosting(ScikitLearn):
    family, stops_early, overshoots, cost = "HistGradientBoosting", True, True, 0.1
    input_support = InputSupport(most_levels=255)
    rounds_names = ("max_iter",)
    default_space = {  # noqa: RUF012
        "learning_rate": Dimension(low=0.02, high=0.3, log=True),
        "max_leaf_nodes": Dimension(low=4, high=128, log=True),
        "min_samples_leaf": Dimension(low=2, high=100, log=True),
        "l2_regularization": Dimension(low=0.01, high=30.0, log=True),
        "max_features": Dimension(low=0.25, high=1.0),
    }

    def fit_arguments(self, estimator: Any, rows: Labelled) -> Params:
        # Before 1.6 the default takes categories for numbers, and fails on those that are text.
        levels = [x.categories for x in rows.features.dtypes if x.name == "category"]
        if estimator.categorical_features == "warn" and any(x.dtype.kind == "O" for x in levels):
            estimator.set_params(categorical_features="from_dtype")
        return super().fit_arguments(estimator, rows)

    def tree_count(self, estimator: Any) -> int:
        return int(estimator.n_iter_ * estimator.n_trees_per_iteration_)

    def importances(self, estimator: Any) -> dict[str, Array]:
        # The estimator has no public importances, and it moves category columns to the front.
        nodes = np.concatenate([tree.nodes for trees in estimator._predictors for tree in trees])
        splits, width = nodes[nodes["is_leaf"] == 0], estimator.n_features_in_
        order = np.arange(width)
        if getattr(estimator, "_preprocessor", None) is not None:
            order = np.argsort(~estimator.is_categorical_, kind="stable")
        columns = order[splits["feature_idx"]]
        return {
            "gain": np.bincount(columns, splits["gain"], width),
            "splits": np.bincount(columns, minlength=width),
        }

    def stop_early(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        if "X_val" not in signature(estimator.fit).parameters:
            return self._stop_by_replay(estimator, rows, stopping)
        estimator.set_params(early_stopping=True, n_iter_no_change=stopping.patience)
        held = stopping.held
        self.fit(
            estimator, rows, X_val=held.features, y_val=held.target, sample_weight_val=held.weights
        )
        # Scores are negated losses, and the first is from before any tree.
        train, validation = -estimator.train_score_[1:], -estimator.validation_score_[1:]
        best = int(validation.argmin()) + 1
        return Stop(best, best, estimator.scoring, train, validation, {"early_stopping": False})

    def _stop_by_replay(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        """Before 1.7 it cannot watch given rows, so ever longer fits are scored round by round."""
        limit, rounds, stopped = estimator.max_iter, 0, False
        while rounds < limit and not stopped:
            rounds = min(limit, 3 * max(rounds, stopping.patience))
            self.fit(estimator.set_params(max_iter=rounds, early_stopping=False), rows)
            stopper = self.stopper(estimator, rows, stopping)
            staged = getattr(estimator, f"staged_{stopping.task.predict_method}")
            stopped = any(
                map(stopper.should_stop, zip(*map(staged, stopper.features), strict=True))
            )
        return replace(stopper.stop(), derived={"early_stopping": False})


class MLP(ScikitLearn):
    """Features are standardised, and so is the target unless `scale_target` is false."""

    module, family, stops_early, cost = "sklearn.neural_network", "MLP", True, 0.5
    input_support = InputSupport(categories="onehot", numeric_gaps=False)
    rounds_names = ("max_iter",)

    def build(self, task: Task, params: Params, threads: int) -> Any:
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.pipeline import Pipeline
        from sklearn.preprocessing import StandardScaler

        params = dict(params)
        scale_target = params.pop("scale_target", True)
        if not isinstance(scale_target, bool):
            raise ValueError("scale_target must be true or false")
        net = super().build(task, params, threads)
        pipeline = Pipeline([("scale", StandardScaler()), ("net", net)])
        if not task.row_shape and scale_target:
            return TransformedTargetRegressor(pipeline, transformer=StandardScaler())
        return pipeline

    def core(self, estimator: Any) -> Any:
        return self._pipeline(estimator)["net"]

    def setting_path(self, estimator: Any, name: str) -> str:
        return ("regressor__net__" if hasattr(estimator, "regressor") else "net__") + name

    def setting_names(self, estimator: Any) -> set[str]:
        return {"scale_target", *self.core(estimator).get_params()}

    def fit_arguments(self, estimator: Any, rows: Labelled) -> Params:
        return {} if rows.weights is None else {"net__sample_weight": rows.weights}

    def stop_early(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        rows = rows.by_query()
        stopper, epochs = self.stopper(estimator, rows, stopping), self.core(estimator).max_iter
        self.core(estimator).set_params(max_iter=1, early_stopping=False)
        self.fit(estimator, rows)
        pipeline, target = self._pipeline(estimator), rows.target
        if hasattr(estimator, "transformer_"):
            target = estimator.transformer_.transform(target[:, None]).ravel()
        net, features = pipeline["net"], pipeline["scale"].transform(rows.features)
        predict = getattr(estimator, stopping.task.predict_method)
        for _ in range(epochs):
            if stopper.should_stop(map(predict, stopper.features)):
                break
            if stopper.rounds_since_best == 0:
                best = deepcopy((net.coefs_, net.intercepts_))
            net.partial_fit(features, target, **super().fit_arguments(net, rows))
        net.coefs_, net.intercepts_ = best
        stop = stopper.stop()
        stop.derived.update(early_stopping=False, n_iter_no_change=epochs)
        return stop

    def _pipeline(self, estimator: Any) -> Any:
        return getattr(estimator, "regressor_", getattr(estimator, "regressor", estimator))


MODELS: dict[str, Adapter] = {
    "baseline": Baseline(),
    "scratch": Scratch(),
    "tree": Tree(),
    "forest": Forest(),
    "gradient_boosting": GradientBoosting(),
    "hist": HistGradientBoosting(),
    "mlp": MLP(),
}
