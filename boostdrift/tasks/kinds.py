"""The kinds of task. Each knows the form of its predictions and the metrics that suit them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError, nearest
from boostdrift.support.records import Record
from boostdrift.tasks import class_metrics, order_metrics, own_metric, value_metrics
from boostdrift.tasks.jackknife import Evaluate, OwnFunction
from boostdrift.tasks.metrics import Explained, Metric
from boostdrift.tasks.truth import Truth

NEARLY_SURE = 0.999


@dataclass(frozen=True)
class Task(Record, ABC):
    # The word by which an objective says that it suits this task.
    kind: ClassVar[str]
    # How scikit-learn's interface ends the name of an estimator for it, and how that predicts.
    estimator_suffix: ClassVar[str] = "Regressor"
    predict_method: ClassVar[str] = "predict"

    @property
    def name(self) -> str:
        return self.kind

    @property
    def default_metric(self) -> str:
        return self.metric_names[0]

    @property
    @abstractmethod
    def metric_names(self) -> tuple[str, ...]:
        """The default comes first. A family, such as the quantile losses, shows one example."""

    @property
    def row_shape(self) -> tuple[int, ...]:
        return ()

    def metric(self, name: str | None = None, threshold: float | None = None) -> Metric:
        name = name or self.default_metric
        if threshold is not None and self.name != "binary":
            raise UserError(f"a threshold needs two classes, and this is a {self.name} target.")
        if found := self._metric(name, threshold):
            return found
        hint = nearest(name, self.metric_names)
        raise UserError(f"{name!r} is not a metric for a {self.name} target. {hint}")

    def any_metric(
        self,
        name: str | None,
        truth: Truth,
        threshold: float | None = None,
        evaluate: Evaluate = own_metric.evaluate,
    ) -> Metric:
        """One of ours, or the team's own if it is named as module:function."""
        if name and ":" in name:
            return self.own_metric(name, evaluate, truth)
        return self.metric(name, threshold)

    def own_metric(self, name: str, evaluate: Evaluate, truth: Truth) -> Metric:
        function = OwnFunction(name, evaluate)

        def score(rows: Truth, predicted: Array) -> float:
            return function.score(*self._as_scikit_learn(rows, predicted))

        def measure(rows: Truth, predicted: Array) -> Explained:
            errors = self._errors(rows, predicted)
            return function.jackknife(*self._as_scikit_learn(rows, predicted), errors)

        # A constant can leave a metric undefined, as it does a correlation. Reversal does not.
        perfect = self._perfect(truth)
        order = np.argsort(self.plotted(perfect), kind="stable")
        backwards = perfect[order[::-1]][order.argsort()]
        trials = (perfect, self._repeated(self._constants(truth)[0], truth), backwards)
        best, *poor = (self._as_scikit_learn(truth, x)[1] for x in trials)
        higher = function.prefers_higher(self._as_scikit_learn(truth, perfect)[0], best, poor)
        # Nothing says that it is smooth, and a score that moves in steps needs more evidence.
        return Metric(name, measure, higher, moves_in_steps=True, score_only=score)

    def strata(self, truth: Truth) -> Array | None:
        """Labels that every fold should hold in the same proportions."""
        return None

    def problem(self, predicted: Array, rows: int) -> str | None:
        """Why these predictions cannot be scored, if they cannot."""
        predicted, wanted = np.asarray(predicted), (rows, *self.row_shape)
        if predicted.shape != wanted:
            return (
                f"predictions have the shape {predicted.shape}, "
                f"and {rows} rows of a {self.name} target need {wanted}"
            )
        if predicted.dtype.kind not in "biuf":
            return "the predictions are not numbers"
        return None if np.isfinite(predicted).all() else "the model predicts NaN or infinity"

    def normalised(self, predicted: Array) -> Array:
        """One-versus-all probabilities are scaled to sum to 1, and other predictions stay."""
        return predicted

    def baseline(self, metric: Metric, truth: Truth) -> float:
        """The score of the best constant prediction."""
        metric.require_rows(truth)
        best = metric.best_constant
        constants = [best(truth)] if best else self._constants(truth)
        scores = [metric.score(truth, self._repeated(x, truth)) for x in constants]
        return min(scores, key=lambda score: metric.sign * score)

    def decisions(self, predicted: Array, threshold: float | None = None) -> Array | None:
        """The class that each row is given."""
        return None

    def plotted(self, predicted: Array) -> Array:
        """One number for each row."""
        return predicted.mean(axis=1) if predicted.ndim > 1 else predicted

    @abstractmethod
    def _metric(self, name: str, threshold: float | None) -> Metric | None: ...

    def _constants(self, truth: Truth) -> list[Array]:
        return [value_metrics.average(truth), value_metrics.median(truth)]

    def _repeated(self, constant: Array, truth: Truth) -> Array:
        return np.full((len(truth), *self.row_shape), constant, float)

    def _perfect(self, truth: Truth) -> Array:
        return np.asarray(truth.target, float)

    def _errors(self, truth: Truth, predicted: Array) -> Array:
        return self.plotted(self._perfect(truth) - predicted)

    def _as_scikit_learn(self, truth: Truth, predicted: Array) -> tuple[Truth, Array]:
        return truth, predicted


@dataclass(frozen=True)
class Regression(Task):
    kind = "regression"

    @property
    def metric_names(self) -> tuple[str, ...]:
        return value_metrics.NAMES

    def _metric(self, name: str, threshold: float | None) -> Metric | None:
        return value_metrics.value_metric(name)


@dataclass(frozen=True)
class MultiOutput(Regression):
    """A column for each of several targets or, with `quantiles`, for each quantile of one."""

    outputs: int
    quantiles: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return "multi-quantile" if self.quantiles else "multi-output"

    @property
    def metric_names(self) -> tuple[str, ...]:
        return ("pinball",) if self.quantiles else value_metrics.NAMES

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (self.outputs,)

    def _metric(self, name: str, threshold: float | None) -> Metric | None:
        if self.quantiles:
            return value_metrics.pinball_at(self.quantiles) if name == "pinball" else None
        return super()._metric(name, threshold)

    def _perfect(self, truth: Truth) -> Array:
        return self._repeated(truth.target.reshape(len(truth), -1), truth)


@dataclass(frozen=True)
class Classification(Task):
    kind, estimator_suffix, predict_method = "classification", "Classifier", "predict_proba"

    classes: int
    # The objective gives each class a probability of its own, so a row's need not sum to 1.
    one_versus_all: bool = False

    @property
    def name(self) -> str:
        return "binary" if self.classes == 2 else "multiclass"

    @property
    def metric_names(self) -> tuple[str, ...]:
        return tuple(class_metrics.class_metrics(self.classes, None))

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (self.classes,)

    def strata(self, truth: Truth) -> Array:
        return truth.codes

    def problem(self, predicted: Array, rows: int) -> str | None:
        if found := super().problem(predicted, rows):
            return found
        if (abs(predicted - 0.5) > 0.5 + 1e-6).any():
            return "the model predicts probabilities below 0 or above 1"
        totals = predicted.sum(axis=1)
        off = totals[abs(totals - 1) > class_metrics.SUM_TOLERANCE]
        if len(off) and not self.one_versus_all:
            return f"the probabilities of a row sum to {off[0]:.4g}, and they must sum to 1"
        return None

    def normalised(self, predicted: Array) -> Array:
        return class_metrics.normalised(predicted)

    def decisions(self, predicted: Array, threshold: float | None = None) -> Array:
        return class_metrics.labels(predicted, threshold)

    def plotted(self, predicted: Array) -> Array:
        return predicted[:, 1] if self.classes == 2 else np.asarray(predicted.max(axis=1))

    def _metric(self, name: str, threshold: float | None) -> Metric | None:
        return class_metrics.class_metrics(self.classes, threshold).get(name)

    def _constants(self, truth: Truth) -> list[Array]:
        prior = np.bincount(truth.codes, truth.shares, self.classes)
        return [prior, *(np.arange(self.classes) == code for code in prior.argsort()[-2:])]

    def _perfect(self, truth: Truth) -> Array:
        # A team's own log loss may not survive a probability of exactly 0.
        doubt = (1 - NEARLY_SURE) / (self.classes - 1)
        return np.where(truth.codes[:, None] == np.arange(self.classes), NEARLY_SURE, doubt)

    def _errors(self, truth: Truth, predicted: Array) -> Array:
        if self.classes == 2:
            return super()._errors(truth, predicted)
        return np.asarray(predicted[np.arange(len(truth)), truth.codes])

    def _as_scikit_learn(self, truth: Truth, predicted: Array) -> tuple[Truth, Array]:
        scaled = self.normalised(predicted)
        return replace(truth, target=truth.codes), scaled[:, 1] if self.classes == 2 else scaled


@dataclass(frozen=True)
class Ranking(Task):
    kind, estimator_suffix = "ranking", "Ranker"

    @property
    def metric_names(self) -> tuple[str, ...]:
        return ("ndcg", "ndcg@10")

    def own_metric(self, name: str, evaluate: Evaluate, truth: Truth) -> Metric:
        """The function is called for each query, and the score is the mean."""
        queries, telling = order_metrics.telling_queries(truth)
        longest = (np.bincount(queries) * telling).argmax()
        on_one_query = super().own_metric(name, evaluate, truth.take(queries == longest))
        return replace(on_one_query, measure=OwnFunction(name, evaluate).by_query, score_only=None)

    def _metric(self, name: str, threshold: float | None) -> Metric | None:
        return order_metrics.ndcg_metric(name)


@dataclass(frozen=True)
class Survival(Task):
    """A prediction is a risk or, with `predicts_time`, a time until the event."""

    kind = "survival"

    predicts_time: bool = False

    @property
    def metric_names(self) -> tuple[str, ...]:
        return ("concordance",)

    def strata(self, truth: Truth) -> Array:
        return np.asarray(truth.target > 0, int)

    def _metric(self, name: str, threshold: float | None) -> Metric | None:
        metric = order_metrics.concordance_metric(self.predicts_time)
        return metric if name == metric.name else None

    def _perfect(self, truth: Truth) -> Array:
        times = np.asarray(abs(truth.target), float)
        return times if self.predicts_time else 1 / (1 + times)
