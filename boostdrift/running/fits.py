"""What a worker sends back for a fit."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import fsum, isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from boostdrift.support.archive import Array
from boostdrift.support.records import Record

if TYPE_CHECKING:
    from boostdrift.study.models.encoding import Encoding


Params = dict[str, Any]


@dataclass(frozen=True)
class Stop(Record):
    """Where early stopping ended. `best_iteration` counts as its library does."""

    best_iteration: int
    rounds: int
    metric: str
    train_curve: Array
    validation_curve: Array
    # Settings that the library derived from the round limit, which the refit must keep.
    derived: Params = field(default_factory=dict)

    @classmethod
    def of(cls, best: int, rounds: int, metric: str, curves: dict[str, list[float]]) -> Stop:
        """`curves` goes by the names that `Stopping.watched` gives."""
        return cls(
            best, rounds, metric, np.array(curves.get("train", [])), np.array(curves["held"])
        )


@dataclass(frozen=True)
class Trial(Record):
    params: Params
    fold_scores: list[float]
    pruned: bool = False

    @property
    def score(self) -> float:
        # The built-in sum rounds differently from Python 3.12 on.
        return fsum(self.fold_scores) / len(self.fold_scores)

    @property
    def can_win(self) -> bool:
        return not self.pruned and isfinite(self.score)


@dataclass(frozen=True)
class Searched(Record):
    metric: str
    trials: list[Trial]
    winner: Trial
    higher_is_better: bool = False


@dataclass(frozen=True)
class Measured(Record):
    """What differs from run to run, and so stays out of every DVC output. Times are CPU seconds."""

    fit_seconds: float
    predict_seconds: float
    size: int | None
    warnings: list[str]
    run: str


@dataclass(frozen=True, kw_only=True)
class Fit(Record):
    predictions: Array
    measured: Measured | None = None
    train_predictions: Array | None = None
    stop: Stop | None = None
    validation_predictions: Array | None = None
    # From the early-stopped model, where `predictions` come from its refit.
    stopped_predictions: Array | None = None
    stopped_gain: Array | None = None
    search: Searched | None = None
    tree_count: int | None = None
    settings: Params = field(default_factory=dict)
    unknown_settings: list[str] = field(default_factory=list)
    importances: dict[str, Array] = field(default_factory=dict)
    encoding: Encoding | None = None
    files: dict[str, bytes] = field(default_factory=dict)
