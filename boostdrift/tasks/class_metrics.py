"""Metrics for predicted probabilities, which have a column for each class."""

from functools import partial

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.tasks.metrics import SMALLEST, Explained, Measure, Metric, Unscorable, weighted_mean
from boostdrift.tasks.truth import Truth

# How far rounding in single precision may take a row's probabilities from a sum of 1.
SUM_TOLERANCE = 1e-3
# Each of these divides a class's hits by a mix of the rows that are given the class and the rows
# that have it. The number is the weight of the former.
HIT_RATES = {"precision": 1.0, "recall": 0.0, "f1": 0.5}


def class_metrics(classes: int, threshold: float | None) -> dict[str, Metric]:
    measures: dict[str, Measure] = {"accuracy": partial(_accuracy, threshold)}
    measures |= {name: partial(_hit_rate, name, threshold) for name in HIT_RATES}
    if classes == 2:
        measures |= {"auc": _auc, "average_precision": _average_precision}
    return {"log_loss": Metric("log_loss", _log_loss), "brier": Metric("brier", _brier)} | {
        name: Metric(name, measure, higher_is_better=True, moves_in_steps=True)
        for name, measure in measures.items()
    }


def normalised(predicted: Array) -> Array:
    """One-versus-all models give each class its own probability, so their rows need scaling."""
    totals = predicted.sum(axis=1, keepdims=True)
    if (abs(totals - 1) <= SUM_TOLERANCE).all():
        return predicted
    even = np.full(predicted.shape, 1 / predicted.shape[1])
    return np.asarray(np.divide(predicted, totals, out=even, where=totals != 0))


def labels(predicted: Array, threshold: float | None) -> Array:
    if threshold is None:
        return np.asarray(predicted.argmax(axis=1))
    return np.asarray(normalised(predicted)[:, 1] >= threshold, int)


def _log_loss(truth: Truth, predicted: Array) -> Explained:
    given = normalised(predicted)[np.arange(len(truth)), truth.codes]
    return weighted_mean(-np.log(np.maximum(given, SMALLEST)), truth.shares)


def _brier(truth: Truth, predicted: Array) -> Explained:
    classes = predicted.shape[1]
    squared = (normalised(predicted) - (truth.codes[:, None] == np.arange(classes))) ** 2
    return weighted_mean(squared[:, 1] if classes == 2 else squared.sum(axis=1), truth.shares)


def _accuracy(threshold: float | None, truth: Truth, predicted: Array) -> Explained:
    return weighted_mean((labels(predicted, threshold) == truth.codes).astype(float), truth.shares)


def _hit_rate(name: str, threshold: float | None, truth: Truth, predicted: Array) -> Explained:
    """For the second of two classes, or the mean over the classes that occur."""
    actual, given, shares = truth.codes, labels(predicted, threshold), truth.shares
    classes, mix, hit = predicted.shape[1], HIT_RATES[name], actual == given
    having, called = np.bincount(actual, shares, classes), np.bincount(given, shares, classes)
    if classes == 2 and not having[1]:
        raise Unscorable(f"{name} needs the positive class among the scored rows.")
    counts = np.array([0.0, 1.0]) if classes == 2 else (having + called > 0).astype(float)
    totals = mix * called + (1 - mix) * having
    # A class that is never predicted has a precision of 0, so that giving up counts as a loss.
    scale = np.divide(counts / counts.sum(), totals, out=np.zeros(classes), where=totals > 0)
    parts = np.bincount(actual, shares * hit, classes) * scale
    slopes = np.divide(parts, totals, out=np.zeros(classes), where=totals > 0)
    effects = hit * scale[actual] - mix * slopes[given] - (1 - mix) * slopes[actual]
    return float(parts.sum()), effects * shares


def _by_class(name: str, truth: Truth) -> tuple[Array, Array]:
    negative, positive = (truth.shares * (truth.codes == label) for label in (0, 1))
    if not (negative.any() and positive.any()):
        raise Unscorable(f"{name} needs both classes among the scored rows. Choose another metric.")
    return negative / negative.sum(), positive / positive.sum()


def _auc(truth: Truth, predicted: Array) -> Explained:
    ranks = np.unique(predicted[:, 1], return_inverse=True)[1]
    negative, positive = _by_class("AUC", truth)

    def share_below(shares: Array) -> Array:
        at_rank = np.bincount(ranks, shares)
        return np.asarray((at_rank.cumsum() - at_rank / 2)[ranks])

    auc, of_positives = weighted_mean(share_below(negative), positive)
    return auc, of_positives + weighted_mean(1 - share_below(positive), negative)[1]


def _average_precision(truth: Truth, predicted: Array) -> Explained:
    ranks = np.unique(-predicted[:, 1], return_inverse=True)[1]
    positive, shares = _by_class("average precision", truth)[1], truth.shares
    flagged = np.maximum(np.bincount(ranks, shares).cumsum(), SMALLEST)
    precision = np.bincount(ranks, shares * truth.codes).cumsum() / flagged
    score, direct = weighted_mean(precision[ranks], positive)

    def from_here_down(values: Array) -> Array:
        return np.asarray(values[::-1].cumsum()[::-1][ranks])

    # A row also moves the precision at every positive row that ranks no higher than it does.
    reach = np.bincount(ranks, positive) / flagged
    indirect = truth.codes * from_here_down(reach) - from_here_down(reach * precision)
    return score, direct + indirect * shares
