"""What the rest of the package needs from a model library."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.running.fits import Params, Stop
from boostdrift.settings.cases import Dimension
from boostdrift.study.models.encoding import InputSupport, Labelled
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task


@dataclass(frozen=True)
class Stopping:
    task: Task
    held: Labelled
    patience: int
    # Scoring the training rows each round costs time, and only a learning curve needs it.
    traced: bool

    def watched(self, rows: Labelled) -> dict[str, Labelled]:
        parts = ({"train": rows} if self.traced else {}) | {"held": self.held}
        return {name: part.by_query() for name, part in parts.items()}


class Adapter(ABC):
    """Fits and predicts through the library's scikit-learn interface. It never scores."""

    library: str
    input_support = InputSupport()
    # Each setting's usual name comes first, then its aliases.
    rounds_names: tuple[str, ...] = ("n_estimators",)
    seed_names: tuple[str, ...] = ("random_state",)
    # Other settings that go by several names, under the name that scikit-learn's interface has.
    aliases: Mapping[str, tuple[str, ...]] = {}
    stops_early = False
    # After stopping, the estimator still predicts with the rounds that followed the best.
    overshoots = False
    native_suffix: str | None = None
    # Rough microseconds for one row and one round, to start the longest fits first.
    cost = 1.0
    default_space: Mapping[str, Dimension] = {}
    choices: Mapping[str, tuple[str, ...]] = {}

    @abstractmethod
    def build(self, task: Task, params: Params, threads: int) -> Any: ...

    def fit_arguments(self, estimator: Any, rows: Labelled) -> Params:
        return {} if rows.weights is None else {"sample_weight": rows.weights}

    def fit(self, estimator: Any, rows: Labelled, **extra: Any) -> None:
        rows = rows.by_query()
        estimator.fit(rows.features, rows.target, **self.fit_arguments(estimator, rows), **extra)

    def stop_early(self, estimator: Any, rows: Labelled, stopping: Stopping) -> Stop:
        raise NotImplementedError

    def predict(self, estimator: Any, features: Any, task: Task) -> Array:
        """Values for regression; for classes, a column of probabilities each."""
        return np.asarray(getattr(estimator, task.predict_method)(features))

    def keeps_best_round(self, estimator: Any, stop: Stop) -> bool:
        """Whether `predict_stopped` can get back to the best round, which later ones may alter."""
        return True

    def predict_stopped(self, estimator: Any, features: Any, task: Task, stop: Stop) -> Array:
        """As of the best round."""
        if not self.overshoots:
            return self.predict(estimator, features, task)
        staged = getattr(estimator, f"staged_{task.predict_method}")
        return np.asarray(next(islice(staged(features), stop.rounds - 1, None)))

    def usual_name(self, name: str) -> str:
        others = [(usual, *names) for usual, names in self.aliases.items()]
        return next(
            (x[0] for x in (self.rounds_names, self.seed_names, *others) if name in x), name
        )

    def with_usual_names(self, params: Params) -> Params:
        """A library may ignore an alias in favour of its own default under the usual name."""
        return {self.usual_name(name): value for name, value in params.items()}

    def setting_path(self, estimator: Any, name: str) -> str:
        """What `set_params` calls a setting."""
        return self.usual_name(name)

    def setting_names(self, estimator: Any) -> set[str]:
        return set(estimator.get_params())

    def unknown_settings(self, estimator: Any, params: Params) -> list[str]:
        """Settings that the library took without a word and will ignore."""
        return sorted(params.keys() - self.setting_names(estimator))

    def effective_settings(self, estimator: Any) -> Params:
        """The settings of a fitted model, under names and values that `build` accepts."""
        return plain_settings(estimator.get_params())

    def dry_run(self, task: Task, params: Params, rows: Labelled) -> Any:
        """An estimator whose settings the library has accepted, at next to no cost."""
        rounds = self.rounds(params)
        if type(rounds) is not int or rounds < 1:
            raise ValueError("the number of rounds must be a whole number, 1 or more")
        estimator = self.build(task, self.with_rounds(params, 1), 1)
        self.fit(estimator, rows)
        return estimator

    @property
    def origin(self) -> tuple[str, str]:
        """The library whose objectives its settings name, and its class where that is one."""
        return self.library, ""

    def tree_count(self, estimator: Any) -> int | None:
        return None

    def importances(self, estimator: Any) -> dict[str, Array]:
        return {}

    def shap(self, estimator: Any, features: Any) -> Array | None:
        """The library's own SHAP values, as rows x outputs x (features + 1)."""
        return None

    def save(self, estimator: Any, path: Path) -> None:
        raise NotImplementedError

    def load(self, path: Path, task: Task) -> Any:
        raise NotImplementedError

    def rounds(self, params: Params) -> Any:
        return first_of(params, self.rounds_names, 100)

    def size_factor(self, params: Params) -> float:
        """How much longer than usual a round takes with trees of this size."""
        return 1.0

    def with_rounds(self, params: Params, rounds: int) -> Params:
        return _overwrite(params, self.rounds_names, rounds)

    def with_seed(self, params: Params, seed: int) -> Params:
        return _overwrite(params, self.seed_names, seed) if self.seed_names else params


def first_of(params: Params, names: tuple[str, ...], default: Any = None) -> Any:
    return next((params[name] for name in names if name in params), default)


def plain_settings(settings: Params) -> Params:
    """The settings that params.yaml could hold."""
    return {
        name: value
        for name, value in settings.items()
        if value is None or (isinstance(value, bool | int | float | str) and value == value)
    }


def _overwrite(params: Params, names: tuple[str, ...], value: Any) -> Params:
    return {key: kept for key, kept in params.items() if key not in names} | {names[0]: value}
