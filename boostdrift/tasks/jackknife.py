"""A team's own function as a metric. Its direction and its sampling error are found by trial."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.tasks.metrics import Explained, Unscorable
from boostdrift.tasks.order_metrics import mean_over_queries, telling_queries
from boostdrift.tasks.truth import Truth

# It takes the arguments of `own_metric.evaluate`, and may run that in another environment.
Evaluate = Callable[[str, Array, Array, Array | None, Sequence[Array]], Sequence[float]]
STEPS = 25


@dataclass(frozen=True)
class OwnFunction:
    name: str
    evaluate: Evaluate

    def scores(self, truth: Truth, predicted: Array, subsets: Sequence[Array]) -> Array:
        try:
            with warnings.catch_warnings(action="ignore"):
                found = self.evaluate(self.name, truth.target, predicted, truth.weights, subsets)
        except (UserError, OSError):
            raise
        except Exception as error:
            kind = Unscorable if isinstance(error, ValueError | ArithmeticError) else UserError
            raise kind(f"the metric {self.name} failed: {type(error).__name__}: {error}") from None
        return np.array(found, float)

    def score(self, truth: Truth, predicted: Array) -> float:
        return self._finite(self.scores(truth, predicted, [np.arange(len(truth))])[0])

    def jackknife(self, truth: Truth, predicted: Array, errors: Array) -> Explained:
        """Rows with like errors have like shares, so they are left out a block at a time."""
        blocks = _blocks(errors)
        kept = [np.flatnonzero(blocks != block) for block in range(blocks.max() + 1)]
        whole = np.arange(len(truth))
        found = self.scores(truth, predicted, [whole, *kept] if kept[1:] else [whole])
        score, weights = self._finite(found[0]), np.bincount(blocks, truth.shares)
        changes = np.where(np.isfinite(found[1:]), score - found[1:], 0) if kept[1:] else 0
        slopes = changes * (1 - weights) / np.where(weights > 0, weights, 1)
        return score, slopes[blocks] * truth.shares

    def by_query(self, truth: Truth, predicted: Array) -> Explained:
        queries, telling = telling_queries(truth)
        members = np.split(queries.argsort(kind="stable"), np.bincount(queries).cumsum()[:-1])
        scores = np.zeros(len(telling))
        scores[telling] = self.scores(truth, predicted, [members[x] for x in telling.nonzero()[0]])
        self._finite(scores.sum())
        return mean_over_queries(truth, queries, telling, scores)

    def prefers_higher(self, truth: Truth, perfect: Array, poor: list[Array]) -> bool:
        """The first poor prediction that scores otherwise than the perfect one decides."""
        trials, rows = [perfect, *poor], np.arange(len(truth))
        subsets = [rows + len(rows) * number for number in range(len(trials))]
        repeated = truth.take(np.tile(rows, len(trials)))
        best, *others = self.scores(repeated, np.concatenate(trials), subsets)
        for other in others:
            if best > other or best < other:
                return bool(best > other)
        raise Unscorable(
            f"the metric {self.name} does not tell a perfect prediction from a poor one, "
            "so it cannot judge a model."
        )

    def _finite(self, score: float) -> float:
        if not np.isfinite(score):
            raise Unscorable(f"the metric {self.name} gave {score} on the scored rows.")
        return float(score)


def _blocks(errors: Array) -> Array:
    """Steps in rank keep the blocks small, and steps in value keep rare large errors apart."""
    by_rank = np.searchsorted(np.sort(errors), errors) * STEPS // len(errors)
    by_value = ((errors - errors.min()) / (np.ptp(errors) or 1) * STEPS).astype(int)
    return np.unique(by_rank + by_value, return_inverse=True)[1]
