"""What a metric is. All are in plain NumPy, because scikit-learn's move between its releases."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.tasks.standing import Role
from boostdrift.tasks.truth import Truth

SMALLEST = 1e-15
# A score, and each row's first-order share in its sampling error.
Explained = tuple[float, Array]
Measure = Callable[[Truth, Array], Explained]


class Unscorable(UserError):
    """These rows, or models with this objective, cannot be given a score."""


@dataclass(frozen=True)
class Metric:
    name: str
    measure: Measure
    higher_is_better: bool = False
    # The score jumps when a row's class or rank changes, as accuracy does, and is flat between.
    moves_in_steps: bool = False
    # The one prediction that scores best for all rows, where a formula gives it.
    best_constant: Callable[[Truth], Array] | None = None
    # The score alone, where the rows' shares cost much more than it does.
    score_only: Callable[[Truth, Array], float] | None = None
    role: Role = "decides"

    def score(self, truth: Truth, predicted: Array) -> float:
        if self.score_only:
            return self.score_only(self.require_rows(truth), np.asarray(predicted, float))
        return self.explain(truth, predicted)[0]

    def explain(self, truth: Truth, predicted: Array) -> Explained:
        """The score, and each row's first-order share in its sampling error."""
        return self.measure(self.require_rows(truth), np.asarray(predicted, float))

    @property
    def sign(self) -> int:
        """Multiplies a score into a loss."""
        return -1 if self.higher_is_better else 1

    def require_rows(self, truth: Truth) -> Truth:
        if not len(truth) or (truth.weights is not None and not truth.weights.sum() > 0):
            raise Unscorable(f"{self.name} needs at least one row with a weight above 0.")
        if not np.isfinite(truth.target).all():
            raise Unscorable(f"{self.name} cannot be scored where the target is missing.")
        return truth


def weighted_mean(values: Array, shares: Array) -> Explained:
    """`shares` sum to 1. A row with several outputs counts as their mean."""
    by_row = values.mean(axis=1) if values.ndim > 1 else values
    mean = float((by_row * shares).sum())
    return mean, (by_row - mean) * shares
