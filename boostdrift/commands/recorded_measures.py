"""The task and the metrics of a recorded model, from its objective and its command's settings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boostdrift.commands.command import PairedCommand
from boostdrift.commands.recording.models import RecordedModel
from boostdrift.settings.cases import Measures
from boostdrift.support.errors import UserError
from boostdrift.tasks.kinds import Classification, Task
from boostdrift.tasks.metrics import Unscorable
from boostdrift.tasks.objectives import CLASSES, RANKS, VALUES, Objective, objective_of
from boostdrift_recorder.models.settings import CUSTOM


@dataclass(frozen=True)
class RecordedMeasures:
    command: PairedCommand
    models: tuple[RecordedModel, RecordedModel]

    @cached_property
    def task(self) -> Task:
        if self.gives_log_odds:
            return Classification(2)
        old, new = map(self._task_of, self.models)
        if (old.name, old.row_shape) != (new.name, new.row_shape):
            raise Unscorable(
                f"It is a {old.name} model on the old side, and {new.name} on the new."
            )
        return new

    @property
    def threshold(self) -> float | None:
        return self.command.measures.threshold if self.task.name == "binary" else None

    @cached_property
    def gives_log_odds(self) -> bool:
        """Whether a custom objective is one for two classes, which only a metric can tell."""
        metrics, target = self.command.measures.metrics, self.models[0].target
        is_custom = all(x.params.get("objective") == CUSTOM and not x.classes for x in self.models)
        if not is_custom or target is None or target.ndim > 1 or not np.isin(target, (0, 1)).all():
            return False
        return any(_suits(Classification(2), x) and ":" not in x for x in metrics)

    def chosen(self) -> Measures:
        measures, task, old = self.command.measures, self.task, self.models[0]
        defaults = [self._objective(model).metric or task.default_metric for model in self.models]
        if old.classes and not old.gives_probabilities:
            defaults = ["accuracy"]
        # A command may fit several kinds of model, and each takes the measures that suit it.
        suitable = [name for name in measures.metrics if _suits(task, name)]
        if measures.metrics and not suitable:
            raise Unscorable(f"None of the command's metrics suits a {task.name} model.")
        # A change that names the first metric adds it to the default, and cannot replace that.
        if suitable and (self.command.old.metrics or old.params.get("objective") == CUSTOM):
            defaults = []
        return replace(measures, metric=[*suitable, *defaults], threshold=self.threshold)

    def _task_of(self, model: RecordedModel) -> Task:
        objective = self._objective(model)
        if model.target is None:
            raise Unscorable("Its target could not be read.")
        outputs = model.target.shape[1] if model.target.ndim > 1 else 1
        return objective.task(len(model.classes) if model.classes else None, outputs)

    def _objective(self, model: RecordedModel) -> Objective:
        by_kind = {"classifier": CLASSES, "ranker": RANKS}.get(model.kind or "", VALUES)
        given = {name: value for name, value in model.params.items() if value is not None}
        given = ({"objective": model.objective} if model.objective else {}) | given
        try:
            found = objective_of(model.library, model.settings | given, model.estimator_name)
        except Unscorable:
            # A team that names a metric has said how to score its own objective.
            if not self.command.measures.metrics:
                raise
            found = None
        return found or (CLASSES if model.classes else by_kind)


def _suits(task: Task, metric: str) -> bool:
    try:
        return ":" in metric or bool(task.metric(metric))
    except UserError:
        return False
