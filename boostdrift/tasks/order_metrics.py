"""Metrics that look only at the order of predictions: NDCG and concordance."""

import re
from functools import partial

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.tasks.metrics import Explained, Metric, Unscorable, weighted_mean
from boostdrift.tasks.truth import Truth


def ndcg_metric(name: str) -> Metric | None:
    if not (found := re.fullmatch(r"ndcg(?:@([1-9][0-9]*))?", name)):
        return None
    measure = partial(_ndcg, float(found[1] or "inf"))
    return Metric(name, measure, higher_is_better=True, moves_in_steps=True)


def concordance_metric(predicts_time: bool) -> Metric:
    measure = partial(_concordance, -1 if predicts_time else 1)
    return Metric("concordance", measure, higher_is_better=True, moves_in_steps=True)


def telling_queries(truth: Truth) -> tuple[Array, Array]:
    """Each row's query from 0, and for each query whether any order is better than another."""
    if truth.queries is None:
        raise Unscorable("a ranking cannot be scored without the query of each row.")
    _, firsts, queries = np.unique(truth.queries, return_index=True, return_inverse=True)
    telling = np.bincount(queries, truth.shares * (truth.target != truth.target[firsts][queries]))
    if not telling.any():
        raise Unscorable("a ranking needs a query whose rows differ in relevance.")
    return queries, telling > 0


def mean_over_queries(truth: Truth, queries: Array, telling: Array, scores: Array) -> Explained:
    """A query weighs the mean of its rows' weights, and they divide its share among them."""
    sizes = np.bincount(queries)
    weights = telling * np.bincount(queries, truth.shares) / sizes
    score, shares = weighted_mean(scores, weights / weights.sum())
    return score, (shares / sizes)[queries]


def _ndcg(depth: float, truth: Truth, predicted: Array) -> Explained:
    """The gain of a row is its relevance, as in scikit-learn."""
    queries, telling = telling_queries(truth)
    if (truth.target < 0).any():
        raise Unscorable("NDCG needs a relevance of 0 or more.")
    reached, ideal = (_dcg(queries, truth.target, by, depth) for by in (predicted, truth.target))
    return mean_over_queries(truth, queries, telling, reached / np.where(telling, ideal, 1))


def _dcg(queries: Array, gains: Array, scores: Array, depth: float) -> Array:
    order = np.lexsort((-scores, queries))
    queries, scores = queries[order], scores[order]
    places = np.arange(len(order)) - np.searchsorted(queries, queries)
    discounts = (places < depth) / np.log2(places + 2)
    # Tied rows share their places, so that the order of the file earns a model nothing.
    ties = np.append(0, (np.diff(queries) != 0) | (np.diff(scores) != 0)).cumsum()
    shared = np.bincount(ties, discounts) / np.bincount(ties)
    return np.bincount(queries, gains[order] * shared[ties])


def _concordance(direction: int, truth: Truth, predicted: Array) -> Explained:
    """Harrell's C: the share of pairs in which the earlier event was given the higher risk."""
    happened, shares = truth.target > 0, truth.shares
    # A row that is censored at the time of an event is known to have outlasted it.
    times = 2 * np.unique(abs(truth.target), return_inverse=True)[1] + ~happened
    risks = np.unique(direction * predicted, return_inverse=True)[1]
    events = shares * happened
    as_earlier = _later_rows(times, risks, shares) * events
    as_later = _later_rows(times.max() - times, risks.max() - risks, events) * shares
    right, pairs = as_earlier.sum(axis=1)
    if not pairs > 0:
        raise Unscorable("concordance needs an event that another of the scored rows outlasts.")
    involved = as_earlier + as_later
    return float(right / pairs), (involved[0] - right / pairs * involved[1]) / pairs


def _later_rows(times: Array, risks: Array, weights: Array) -> Array:
    """For each row, the weight of the later rows with a lower risk, and of all later rows.

    Two times first differ at one binary digit, so one sort for each digit meets every pair once.
    """
    found, width = np.zeros((2, len(times))), risks.max() + 1
    for digit in range(int(times.max()).bit_length()):
        later, starts = (times >> digit) & 1 == 1, (times >> (digit + 1)) * width
        keys = starts + risks
        order = keys[later].argsort()
        known, running = keys[later][order], np.append(0, weights[later][order].cumsum())
        start, key = starts[~later], keys[~later]
        before, lower, tied, every = (
            running[np.searchsorted(known, edge)] for edge in (start, key, key + 1, start + width)
        )
        found[:, ~later] += [(lower + tied) / 2 - before, every - before]
    return found
