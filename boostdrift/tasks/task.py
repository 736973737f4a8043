"""What every task offers: the form of its predictions, and the metrics that suit them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError, nearest
from boostdrift.support.records import Record
from boostdrift.tasks import own_metric, value_metrics
from boostdrift.tasks.jackknife import Evaluate, OwnFunction
from boostdrift.tasks.metrics import Explained, Metric
from boostdrift.tasks.truth import Truth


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

        # Which direction is better shows in the scores of a perfect prediction and of two poor
        # ones. The second is needed because a constant leaves a correlation undefined.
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
        """The predictions that are tried as a baseline."""
        return [value_metrics.average(truth), value_metrics.median(truth)]

    def _repeated(self, constant: Array, truth: Truth) -> Array:
        return np.full((len(truth), *self.row_shape), constant, float)

    def _perfect(self, truth: Truth) -> Array:
        return np.asarray(truth.target, float)

    def _errors(self, truth: Truth, predicted: Array) -> Array:
        """A number for each row, by which rows that are predicted alike can be grouped."""
        return self.plotted(self._perfect(truth) - predicted)

    def _as_scikit_learn(self, truth: Truth, predicted: Array) -> tuple[Truth, Array]:
        """Both in the form that scikit-learn's metrics take, and so a team's own."""
        return truth, predicted
