"""Early stopping for models that have no way of their own to watch given rows."""

from collections.abc import Iterable

import numpy as np

from boostdrift.running.fits import Stop
from boostdrift.study.models.adapter import Stopping
from boostdrift.study.models.encoding import Labelled
from boostdrift.support.archive import Array


class Stopper:
    def __init__(self, rows: Labelled, stopping: Stopping, metric: str | None) -> None:
        self.metric = stopping.task.metric(metric)
        self.parts, self.patience = stopping.watched(rows), stopping.patience
        self.features = [part.features for part in self.parts.values()]
        self.curves: dict[str, list[float]] = {name: [] for name in self.parts}

    @property
    def best_round(self) -> int:
        return int(np.argmin(self.metric.sign * np.array(self.curves["held"]))) + 1

    @property
    def rounds_since_best(self) -> int:
        return len(self.curves["held"]) - self.best_round

    def should_stop(self, predictions: Iterable[Array]) -> bool:
        """Note one more round's predictions for `features`, and say whether patience ran out."""
        for (name, part), predicted in zip(self.parts.items(), predictions, strict=True):
            self.curves[name].append(self.metric.score(part.truth, predicted))
        return self.rounds_since_best >= self.patience

    def stop(self) -> Stop:
        return Stop.of(self.best_round, self.best_round, self.metric.name, self.curves)
