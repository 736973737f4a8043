"""From training rows to a fitted model. Nothing here is ever handed a test row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostdrift.data.holdouts import Holdout
from boostdrift.data.table import EVERY_ROW
from boostdrift.running.fits import Params, Stop
from boostdrift.settings.cases import Recipe
from boostdrift.study.models.adapter import Adapter, Stopping
from boostdrift.study.models.encoding import Labelled
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.metrics import Metric
from boostdrift.tasks.truth import Truth


@dataclass(frozen=True)
class Training:
    """A recipe and its training rows, which `rows` gives by position among them."""

    adapter: Adapter
    recipe: Recipe
    task: Task
    classes: list[Any] | None
    rows: Callable[[Array | slice], Labelled]
    threads: int = 1

    def build(self, params: Params) -> Any:
        seeded = self.adapter.with_seed(self.recipe.params | params, self.recipe.seed)
        return self.adapter.build(self.task, self.for_library(seeded), self.threads)

    def fit(self, params: Params, positions: Array | slice = EVERY_ROW) -> Any:
        estimator = self.build(params)
        self.adapter.fit(estimator, self.rows(positions))
        return estimator

    def stop_early(
        self, params: Params, validation: Holdout, traced: bool = False
    ) -> tuple[Any, Stop, Array]:
        """The stopped model, where it stopped, and its predictions for the validation rows."""
        assert self.recipe.early_stopping
        estimator, held = self.build(params), self.rows(validation.held)
        stopping = Stopping(self.task, held, self.recipe.early_stopping.patience, traced)
        stop = self.adapter.stop_early(estimator, self.rows(validation.kept), stopping)
        if not self.adapter.keeps_best_round(estimator, stop):
            estimator = self.refit(params, stop, validation.kept)
        return (
            estimator,
            stop,
            self.adapter.predict_stopped(estimator, held.features, self.task, stop),
        )

    def refit(self, params: Params, stop: Stop, positions: Array | slice = EVERY_ROW) -> Any:
        return self.fit(self.adapter.with_rounds(params | stop.derived, stop.rounds), positions)

    def score(self, metric: Metric, truth: Truth, predicted: Array) -> float:
        """Unusable predictions score NaN, which costs a search one trial and not the others."""
        return (
            np.nan if self.task.problem(predicted, len(truth)) else metric.score(truth, predicted)
        )

    def for_library(self, params: Params) -> Params:
        """Aliases get their usual names, and weights by class label go by the class's position."""
        code_of = {str(label).casefold(): code for code, label in enumerate(self.classes or [])}
        recoded = self.adapter.with_usual_names(params)
        for name, weights in list(recoded.items()):
            if name.endswith(("class_weight", "class_weights")) and isinstance(weights, dict):
                if unknown := [key for key in weights if str(key).casefold() not in code_of]:
                    raise ValueError(f"{unknown[0]!r} is not among the classes {self.classes}")
                given = {code_of[str(key).casefold()]: x for key, x in weights.items()}
                # CatBoost orders its probabilities as this mapping is ordered.
                recoded[name] = {code: given.get(code, 1) for code in code_of.values()}
        return recoded
