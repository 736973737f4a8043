"""The kinds of task."""

from dataclasses import dataclass, replace

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.tasks import class_metrics, order_metrics, value_metrics
from boostdrift.tasks.jackknife import Evaluate, OwnFunction
from boostdrift.tasks.metrics import Metric
from boostdrift.tasks.task import Task
from boostdrift.tasks.truth import Truth

__all__ = ["Classification", "MultiOutput", "Ranking", "Regression", "Survival", "Task"]

NEARLY_SURE = 0.999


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
