"""What predictions are scored against."""

from collections.abc import Sequence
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

    @classmethod
    def joined(cls, parts: Sequence["Truth"]) -> "Truth":
        """One after the other. Each part keeps its own queries."""
        if len(parts) == 1:
            return parts[0]
        weights = queries = None
        if any(part.weights is not None for part in parts):
            weights = np.concatenate(
                [np.ones(len(part)) if part.weights is None else part.weights for part in parts]
            )
        numbered = [part.queries for part in parts if part.queries is not None]
        if len(numbered) == len(parts):
            queries = np.concatenate([own * len(parts) + at for at, own in enumerate(numbered)])
        return cls(np.concatenate([part.target for part in parts]), weights, queries)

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
