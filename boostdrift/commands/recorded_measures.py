"""The task and the metrics of a recorded model, from its command and its objective."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boostdrift.commands.command import PairedCommand
from boostdrift.commands.paired_tests import PairedTests
from boostdrift.commands.recording.models import RecordedModel
from boostdrift.settings.cases import Measures
from boostdrift.support.errors import UserError
from boostdrift.tasks.kinds import Classification, Task
from boostdrift.tasks.metrics import Unscorable
from boostdrift.tasks.objectives import CLASSES, RANKS, VALUES, Objective, objective_of
from boostdrift.tasks.standing import Role
from boostdrift_recorder.models.settings import CUSTOM

# These move by a whole row at a time, so they could seldom prove a change harmless.
STEP_METRICS = ("accuracy", "precision", "recall", "f1")


@dataclass(frozen=True)
class RecordedMeasures:
    command: PairedCommand
    models: tuple[RecordedModel, RecordedModel]
    tests: PairedTests | None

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
        if self.task.name != "binary":
            return None
        named = self.command.measures
        # A named metric has the threshold that the settings give it, or else the default one.
        used = self.tests.threshold if self.tests and not named.metrics else None
        return named.threshold or used

    @cached_property
    def gives_log_odds(self) -> bool:
        """Whether a custom objective is one for two classes, which only a metric can tell."""
        metrics, target = self.command.measures.metrics or self._computed, self.models[0].target
        is_custom = all(x.params.get("objective") == CUSTOM and not x.classes for x in self.models)
        if not is_custom or target is None or target.ndim > 1 or not np.isin(target, (0, 1)).all():
            return False
        return any(_suits(Classification(2), x) and ":" not in x for x in metrics)

    def chosen(self) -> Measures:
        return replace(self.command.measures, metric=list(self.roles()), threshold=self.threshold)

    def roles(self) -> dict[str, Role]:
        """The named metrics, those that the command computes, and that of the objective."""
        measures, task, old = self.command.measures, self.task, self.models[0]
        # A command may fit several kinds of model, and each takes the measures that suit it.
        named = [name for name in measures.metrics if _suits(task, name)]
        if measures.metrics and not named:
            raise Unscorable(f"None of the command's metrics suits a {task.name} model.")
        is_custom = old.params.get("objective") == CUSTOM
        # A change that names the first metric adds it to the others, and cannot replace them.
        if named and (self.command.old.metrics or is_custom):
            return dict.fromkeys(named, "decides")
        computed = [name for name in self._computed if _suits(task, name)]
        objectives = [self._objective(model).metric or task.default_metric for model in self.models]
        if old.classes and not old.gives_probabilities:
            computed, objectives = [name for name in computed if name in STEP_METRICS], ["accuracy"]
        smooth = [name for name in computed if name not in STEP_METRICS]
        roles: dict[str, Role] = dict.fromkeys([*named, *(smooth or objectives)], "decides")
        for name in computed:
            roles.setdefault(name, "warns")
        for name in () if is_custom else objectives:
            roles.setdefault(name, "advises")
        return roles

    @property
    def _computed(self) -> list[str]:
        if self.tests:
            return self.tests.metrics
        return [name for model in self.models if model.search for name in model.search.metrics]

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
            # A team that names or computes a metric has said how to score its own objective.
            if not self.command.measures.metrics and not self._computed:
                raise
            found = None
        return found or (CLASSES if model.classes else by_kind)


def _suits(task: Task, metric: str) -> bool:
    try:
        return ":" in metric or bool(task.metric(metric))
    except UserError:
        return False
