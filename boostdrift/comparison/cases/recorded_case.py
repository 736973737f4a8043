"""A model that was recorded from a command, as a case."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from boostdrift.comparison.cases.command_runs import CommandRuns
from boostdrift.comparison.cases.commands import PairedCommand
from boostdrift.comparison.cases.fit_calls import vouched_for
from boostdrift.comparison.cases.paired import ModelSummary, Outcome, PairedCase, SplitCalls
from boostdrift.comparison.cases.recording.inputs import (
    input_changes,
    pair_rows,
    with_source_columns,
)
from boostdrift.comparison.cases.recording.models import RecordedModel, paired_calls
from boostdrift.comparison.cases.scoring import Scoring
from boostdrift.comparison.findings import InputChanges
from boostdrift.comparison.sides.pair import Sides
from boostdrift.comparison.sides.side import Side
from boostdrift.data.folds import Folds
from boostdrift.environments.locks import library_name
from boostdrift.fitting.messages import Fit, Measured
from boostdrift.running.calls import Call
from boostdrift.running.libraries import MODULES
from boostdrift.running.runner import Runner
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.support.files import text_digest
from boostdrift.tasks.kinds import Classification, Task
from boostdrift.tasks.metrics import Unscorable
from boostdrift.tasks.objectives import CLASSES, RANKS, VALUES, Objective, objective_of
from boostdrift.tasks.truth import Truth
from boostdrift.worker.failures import Failure
from boostdrift_recorder.models.settings import CUSTOM

REFIT_HANDLER = "boostdrift_recorder.replay:refit"
# The packages that most often move a model, after its own library.
USUAL_CAUSES = ("pandas", "scikit-learn", "polars", "numpy", "scipy", "pyarrow")


class RecordedCase(PairedCase):
    def __init__(
        self,
        command: PairedCommand,
        models: tuple[RecordedModel, RecordedModel],
        sides: Sides,
        runs: CommandRuns,
        runner: Runner,
    ) -> None:
        self.id, self.command, self.sides = command.id_of(models[1].id), command, sides
        self.old, self.new = self.models = models
        self.first = as_fit(self.old), as_fit(self.new)
        self._runs, self._runner = runs, runner
        # Settings to give the new side in place of its own. They undo a tuning loop's luck.
        self.old_choices: dict[str, Any] = {}
        # Whether it is one of a tuning loop's trials, and is not saved.
        self.is_trial = False
        # This model as the command saved it, loaded it again and gave it like rows.
        self.copies: list[RecordedCase] = []

    @cached_property
    def inputs(self) -> InputChanges | None:
        return with_source_columns(input_changes(self.old, self.new), self.old, self.new)

    @cached_property
    def new_positions(self) -> Array | None:
        """For each of the old side's rows, its position on the new side."""
        return pair_rows(self.old, self.new)

    @cached_property
    def task(self) -> Task:
        if self._gives_log_odds:
            return Classification(2)
        old, new = (_task_of(model, self._objective(model)) for model in self.models)
        if (old.name, old.row_shape) != (new.name, new.row_shape):
            raise Unscorable(
                f"It is a {old.name} model on the old side, and {new.name} on the new."
            )
        return new

    @cached_property
    def scoring(self) -> Scoring:
        measures, task = self.command.measures, self.task
        defaults = [self._objective(model).metric or task.default_metric for model in self.models]
        # A command may fit several kinds of model, and each takes the measures that suit it.
        suitable = [name for name in measures.metrics if _suits(task, name)]
        if measures.metrics and not suitable:
            raise Unscorable(f"None of the command's metrics suits a {task.name} model.")
        if self.old.classes and not self.old.gives_probabilities:
            defaults = ["accuracy"]
        measures = replace(
            measures,
            # A change that names the first metric adds it to the default, and cannot replace that.
            metric=[*suitable, *defaults] if self._is_judged_by_default(suitable) else suitable,
            threshold=self.threshold,
        )
        return Scoring(measures, self.sides, self._runner)

    def _is_judged_by_default(self, named: list[str]) -> bool:
        is_custom = self.old.params.get("objective") == CUSTOM
        return not named or not (self.command.old.metrics or is_custom)

    @property
    def threshold(self) -> float | None:
        return self.command.measures.threshold if self.task.name == "binary" else None

    @cached_property
    def truth(self) -> Truth:
        assert self.old.target is not None
        target = self.old.target.astype(int) if self._gives_log_odds else self.old.target
        return Truth(target, self.old.weights, self.old.queries)

    @cached_property
    def folds(self) -> Folds:
        groups = self.old.groups if self.old.queries is None else self.old.queries
        return Folds(len(self.truth), strata=self.task.strata(self.truth), groups=groups)

    @property
    def segments(self) -> Mapping[str, Array]:
        if lacking := [x for x in self.command.measures.segments if x not in self.old.segments]:
            raise Unscorable(f"The segment column {lacking[0]} is not among the model's inputs.")
        return self.old.segments

    @property
    def summary(self) -> ModelSummary:
        try:
            task = self.task.name
        except Unscorable:
            task = ""
        return ModelSummary(self.new.library, self.new.params, task)

    @property
    def code_differs(self) -> bool:
        return self.command.code_differs(self.sides)

    @property
    def judges_old_winner(self) -> bool:
        old, new = self.old.search, self.new.search
        same = old and new and (old.declaration == new.declaration or not self.code_differs)
        return bool(same)

    def split(self, number: int) -> SplitCalls:
        split, positions = self.folds.split(number), self.new_positions
        assert positions is not None
        # Each side keeps its own order of rows, since a model can depend on it.
        old = self._refit(0, train=np.sort(split.kept), test=split.held, replicate=number + 1)
        new = self._refit(
            1,
            train=np.sort(positions[split.kept]),
            test=positions[split.held],
            replicate=number + 1,
            settings=self.old_choices,
        )
        return SplitCalls(old, new, split.held, self.truth.take(split.held))

    def with_settings(self, values: dict[str, Any]) -> Call:
        return self._refit(1, settings=self.old_choices | values)

    def old_refit(self) -> Call:
        """The old side's first fit on one thread. More threads may add in another order."""
        return self._refit(0)

    def first_fit_on(self, side: Side) -> Outcome:
        run = self._runs.once_more(self.command, side)
        model = next((x for x in run.recording.models if x.id == self.old.id), None)
        return as_fit(model) if model else Failure(run.error or "the model was not fitted")

    def shown_predictions(self, old: Fit, new: Fit) -> tuple[Array, Array]:
        """The command's own rows, such as its test set, say more than the training rows do."""
        for before, after in paired_calls(self.old.calls, self.new.calls) or ():
            first, second = before.output, after.output
            if first is None or second is None or first.dtype.kind != "f":
                continue
            by_class = bool(self.old.classes) and self.old.class_name != "Booster"
            if before.method == ("predict_proba" if by_class else "predict"):
                if self.old.classes and first.ndim == second.ndim == 1:
                    # A booster gives only the second class's probability.
                    return _both_classes(first), _both_classes(second)
                return first, second
        return old.predictions, new.predictions

    def as_fit(self, outcome: Any) -> Outcome:
        if isinstance(outcome, Failure):
            return outcome
        measured, found = Measured(outcome["fit_seconds"], 0, None, [], ""), outcome["predictions"]
        if self._gives_log_odds:
            found = _both_classes(0.5 + np.tanh(found / 2) / 2)
        return Fit(predictions=found, measured=measured)

    @property
    def outcome_settings(self) -> set[str]:
        winners = (model.search.winner for model in self.models if model.search)
        return {*self.old_choices, *(name for winner in winners for name in winner)}

    @property
    def moved_packages(self) -> list[str]:
        first = USUAL_CAUSES[:1] * bool(self.inputs)
        return likeliest_first(self.sides, [*first, self.new.library])

    @property
    def other_changes(self) -> list[str]:
        return ["the code"] * self.code_differs

    @cached_property
    def _gives_log_odds(self) -> bool:
        """Whether a custom objective is one for two classes, which only a metric can tell."""
        metrics, target = self.command.measures.metrics, self.old.target
        is_custom = all(x.params.get("objective") == CUSTOM and not x.classes for x in self.models)
        if not is_custom or target is None or target.ndim > 1 or not np.isin(target, (0, 1)).all():
            return False
        return any(_suits(Classification(2), x) and ":" not in x for x in metrics)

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

    def _refit(self, side: int, **job: Any) -> Call:
        model, on = self.models[side], self.sides.both[side]
        search = (self.old if self.judges_old_winner else model).search
        call = Call(
            environment=on.environment,
            handler=REFIT_HANDLER,
            job=model.refit_job(winner=search.winner if search else None, **job),
            files=model.files,
            fingerprint=text_digest([on.fingerprint, sorted(x.name for x in model.files.values())]),
            cacheable=False,
            folder=on.copies,
            from_top=True,
            imports=modules_to_import(on, [model.library]),
            cost=model.fit_seconds * 1e6,
        )
        first = self.first[side]
        assert isinstance(first, Fit)
        return vouched_for(call, first)


def as_fit(model: RecordedModel) -> Fit:
    return Fit(
        predictions=np.zeros(0) if model.predictions is None else model.predictions,
        measured=Measured(model.fit_seconds, 0, None, list(model.warnings), ""),
        settings=dict(model.settings),
    )


def likeliest_first(sides: Sides, suspects: list[str]) -> list[str]:
    order = [*suspects, *USUAL_CAUSES]
    moved = [name for name, (_, new) in sides.library_changes.items() if new]
    return sorted(moved, key=lambda x: [*order, library_name(x)].index(library_name(x)))


def modules_to_import(side: Side, libraries: list[str]) -> list[str]:
    """Each job of a recorded model gets a new process, which starts with these imported."""
    installed = set(map(library_name, side.lock.versions))
    return [MODULES.get(x, x) for x in dict.fromkeys(["pandas", *libraries]) if x in installed]


def _both_classes(second: Array) -> Array:
    return np.column_stack([1 - second, second])


def _task_of(model: RecordedModel, objective: Objective) -> Task:
    if model.target is None:
        raise Unscorable("Its target could not be read.")
    outputs = model.target.shape[1] if model.target.ndim > 1 else 1
    return objective.task(len(model.classes) if model.classes else None, outputs)


def _suits(task: Task, metric: str) -> bool:
    try:
        return ":" in metric or bool(task.metric(metric))
    except UserError:
        return False
