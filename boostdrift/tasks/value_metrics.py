"""Metrics for predicted values, with one output or several."""

import re
from functools import partial

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.tasks.metrics import SMALLEST, Explained, Metric, Unscorable, weighted_mean
from boostdrift.tasks.truth import Truth

NAMES = ("rmse", "mae", "sae", "mape", "rmsle", "q0.9", "poisson", "gamma", "tweedie1.5")
POWERS = {"poisson": 1.0, "tweedie": 1.5, "gamma": 2.0}


def value_metric(name: str) -> Metric | None:
    if re.fullmatch(r"q0\.[0-9]+", name):
        level = float(name[1:])
        return Metric(name, partial(_pinball, level), best_constant=partial(_quantile, level))
    if name in POWERS or re.fullmatch(r"tweedie[1-9](\.[0-9]+)?", name):
        power = POWERS.get(name) or float(name.removeprefix("tweedie"))
        return Metric(name, partial(_deviance, name, power), best_constant=average)
    return _FIXED.get(name)


def pinball_at(levels: tuple[float, ...]) -> Metric:
    """The mean pinball loss of one target that is predicted at each of these quantiles."""

    def measure(truth: Truth, predicted: Array) -> Explained:
        return _pinball(np.array(levels), Truth(truth.target[:, None], truth.weights), predicted)

    def best_constant(truth: Truth) -> Array:
        return np.array([_quantile(level, truth) for level in levels])

    return Metric("pinball", measure, best_constant=best_constant)


def average(truth: Truth) -> Array:
    return np.asarray(truth.shares @ truth.target)


def median(truth: Truth) -> Array:
    return _quantile(0.5, truth)


def _quantile(level: float, truth: Truth, emphasis: Array | None = None) -> Array:
    values = truth.target.reshape(len(truth), -1)
    factors = np.ones(values.shape) if emphasis is None else emphasis.reshape(values.shape)
    order = values.argsort(axis=0)
    reached = np.take_along_axis(truth.shares[:, None] * factors, order, 0).cumsum(axis=0)
    first = (reached >= level * reached[-1]).argmax(axis=0)
    found = np.take_along_axis(values, order, 0)[first, np.arange(values.shape[1])]
    return np.asarray(found.reshape(truth.target.shape[1:]))


def _rmse(truth: Truth, predicted: Array) -> Explained:
    squared, shares = weighted_mean((truth.target - predicted) ** 2, truth.shares)
    return squared**0.5, shares / (2 * squared**0.5 or 1)


def _logged(truth: Truth) -> Truth:
    if (truth.target <= -1).any():
        raise Unscorable("rmsle needs a target above -1. Choose another metric.")
    return Truth(np.log1p(truth.target), truth.weights)


def _rmsle(truth: Truth, predicted: Array) -> Explained:
    return _rmse(_logged(truth), np.log1p(np.maximum(predicted, SMALLEST - 1)))


def _mae(truth: Truth, predicted: Array) -> Explained:
    return weighted_mean(abs(truth.target - predicted), truth.shares)


def _sae(truth: Truth, predicted: Array) -> Explained:
    return weighted_mean(abs(truth.target - predicted) * len(truth), truth.shares)


def _size(truth: Truth) -> Array:
    # The floor of 1 is the one in LightGBM's and CatBoost's MAPE objectives.
    return np.asarray(np.maximum(abs(truth.target), 1))


def _mape(truth: Truth, predicted: Array) -> Explained:
    return weighted_mean(abs(truth.target - predicted) / _size(truth), truth.shares)


def _pinball(level: float | Array, truth: Truth, predicted: Array) -> Explained:
    gap = truth.target - predicted
    return weighted_mean(np.maximum(level * gap, (level - 1) * gap), truth.shares)


def _deviance(name: str, power: float, truth: Truth, predicted: Array) -> Explained:
    actual = np.asarray(truth.target, float)
    if (actual <= 0 if power >= 2 else actual < 0).any():
        lowest = "above 0" if power >= 2 else "of 0 or more"
        raise Unscorable(f"the {name} deviance needs a target {lowest}. Choose another metric.")
    # A prediction of 0 or less has no deviance, so it counts as a very bad one.
    mean = np.maximum(predicted, SMALLEST)
    if power == 1:
        half = actual * np.log(np.maximum(actual, SMALLEST) / mean) - actual + mean
    elif power == 2:
        half = np.log(mean / actual) + actual / mean - 1
    else:
        one, two = 1 - power, 2 - power
        half = actual**two / (one * two) - actual * mean**one / one + mean**two / two
    return weighted_mean(2 * half, truth.shares)


_FIXED = {
    metric.name: metric
    for metric in (
        Metric("rmse", _rmse, best_constant=average),
        Metric("rmsle", _rmsle, best_constant=lambda truth: np.expm1(average(_logged(truth)))),
        Metric("mae", _mae, best_constant=median),
        Metric("sae", _sae, best_constant=median),
        Metric("mape", _mape, best_constant=lambda truth: _quantile(0.5, truth, 1 / _size(truth))),
    )
}
