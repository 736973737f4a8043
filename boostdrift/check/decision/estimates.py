"""What one measure's paired scores say about the loss, and how surely."""

from dataclasses import dataclass
from math import inf, nan, sqrt

import numpy as np

from boostdrift.check.decision.student import t_quantile
from boostdrift.check.evidence.scores import PairedScores

FEWEST_SCORES = 3


@dataclass(frozen=True)
class Estimate:
    """Every figure but the two mean scores is relative to the old score. NaN is unknown."""

    old: float = nan
    new: float = nan
    # Positive where the new side is worse.
    loss: float = nan
    standard_error: float = inf
    degrees_of_freedom: int = 1
    # How much better the old side is than a constant prediction.
    skill: float = nan
    # The standard deviation of the old side's own score over the splits.
    spread: float = nan
    # False if some split has a score that is NaN or infinite. Such splits are left out.
    is_complete: bool = True

    def reach(self, risk: float) -> float:
        """The true loss lies further than this above the estimate with that risk, and so below."""
        return t_quantile(self.degrees_of_freedom, 1 - risk) * self.standard_error


def estimate(scores: PairedScores) -> Estimate:
    values = [value for value in scores.values if value.is_finite]
    count, is_complete = len(values), len(values) == len(scores.values)
    if not values:
        return Estimate(is_complete=is_complete)
    old, new, baseline, step, test_set = np.array(
        [(x.old, x.new, x.baseline, x.step, x.test_set) for x in values]
    ).T
    sets, repeats = np.unique(test_set, return_inverse=True, return_counts=True)[1:]
    # Each recurring test set counts alike, however often it has come so far.
    weights = 1 / (len(repeats) * repeats[sets])
    old_mean, new_mean = float(weights @ old), float(weights @ new)
    # An old score of zero has no relative change, so the new score sets the scale.
    scale = abs(old_mean) or abs(new_mean) or 1.0
    sign = -1 if scores.higher_is_better else 1
    loss = sign * (new_mean - old_mean) / scale
    skill = sign * (float(weights @ baseline) - old_mean) / scale
    if count < FEWEST_SCORES:
        return Estimate(old_mean, new_mean, loss, skill=skill, is_complete=is_complete)

    # How test sets differ from each other is not noise, once each has come about twice.
    if count < 2 * len(repeats):
        sets, repeats = np.zeros_like(sets), np.array([count])
    gaps = new - old
    gaps -= (np.bincount(sets, gaps) / repeats)[sets]
    freedom = count - len(repeats)
    # A run of ties in a score that moves in steps does not show that the sides are the same.
    variance = max(float(gaps @ gaps) / freedom, float(np.mean(step**2)))
    error = sqrt(variance * float(weights @ weights) + scores.covariance) / scale
    spread = float(np.std(old, ddof=1)) / scale
    return Estimate(old_mean, new_mean, loss, error, freedom, skill, spread, is_complete)
