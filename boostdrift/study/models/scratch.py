"""Gradient boosting from scratch: start at a constant, then fit trees to what is left."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import DecisionTreeRegressor

from boostdrift.support.archive import Array


class _Booster(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int = 3,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Array,
        sample_weight: Array | None = None,
        monitor: Callable[..., bool] | None = None,
    ) -> "_Booster":
        X, wanted = np.asarray(X, np.float32), self._wanted(y)
        self.start_ = self._link(np.average(wanted, axis=0, weights=sample_weight))
        self.trees_: list[Any] = []
        raw = self._constant(X)
        for _ in range(self.n_estimators):
            # For squared error and for log loss alike, the residual is the negative gradient.
            tree = self._new_tree().fit(X, wanted - self._output(raw), sample_weight)
            raw += self.learning_rate * tree.predict(X)
            self.trees_.append(tree)
            if monitor and monitor():
                break
        return self

    def _validate_params(self) -> None:
        if type(self.n_estimators) is not int or self.n_estimators < 0:
            raise ValueError("n_estimators must be a whole number, 0 or more")
        if not self.learning_rate > 0:
            raise ValueError("learning_rate must be above 0")
        self._new_tree()._validate_params()

    def _new_tree(self) -> Any:
        return DecisionTreeRegressor(max_depth=self.max_depth, random_state=self.random_state)

    def _constant(self, X: Any) -> Array:
        return np.full((len(X), *np.shape(self.start_)), self.start_)

    def _stages(self, X: Any) -> Iterator[Array]:
        X = np.asarray(X, np.float32)
        raw = self._constant(X)
        for tree in self.trees_:
            raw = raw + self.learning_rate * tree.predict(X)
            yield self._output(raw)

    def _final(self, X: Any) -> Array:
        last = deque(self._stages(X), maxlen=1)
        return last[0] if last else self._output(self._constant(X))

    def _wanted(self, y: Array) -> Array:
        return np.asarray(y, float)

    def _link(self, mean: Array) -> Array:
        return mean

    def _output(self, raw: Array) -> Array:
        return raw


class ScratchRegressor(RegressorMixin, _Booster):  # type: ignore[misc]
    predict = _Booster._final
    staged_predict = _Booster._stages


class ScratchClassifier(ClassifierMixin, _Booster):  # type: ignore[misc]
    predict_proba = _Booster._final
    staged_predict_proba = _Booster._stages

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self._final(X).argmax(axis=1)])

    def _wanted(self, y: Array) -> Array:
        self.classes_, codes = np.unique(y, return_inverse=True)
        return np.eye(len(self.classes_))[codes]

    def _link(self, mean: Array) -> Array:
        return np.asarray(np.log(mean))

    def _output(self, raw: Array) -> Array:
        return np.asarray(softmax(raw, axis=1))
