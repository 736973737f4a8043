"""What predictions are scored against."""

from dataclasses import dataclass

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.support.records import Record


@dataclass(frozen=True)
class Truth(Record):
    """The right answer for each row, with its weight and, for ranking, its query.

    `target` holds values, class codes from 0, or a column for each output. For survival it holds
    times, which are negative where the row is censored.
    """

    target: Array
    weights: Array | None = None
    queries: Array | None = None

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Array | slice) -> "Truth":
        weights, queries = (None if x is None else x[rows] for x in (self.weights, self.queries))
        return Truth(self.target[rows], weights, queries)

    @property
    def shares(self) -> Array:
        """The weights, scaled so that they sum to 1."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return np.asarray(weights / weights.sum())

    @property
    def codes(self) -> Array:
        return np.asarray(self.target, int)
