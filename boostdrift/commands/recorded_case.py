"""A model that was recorded from a command, as a case."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from boostdrift.commands.command import PairedCommand
from boostdrift.commands.command_runs import CommandRuns
from boostdrift.commands.findings import InputChanges
from boostdrift.commands.paired_tests import PairedTests
from boostdrift.commands.recorded_measures import RecordedMeasures
from boostdrift.commands.recording.inputs import (
    input_changes,
    with_source_columns,
)
from boostdrift.commands.recording.models import RecordedModel, paired_calls
from boostdrift.commands.recording.row_pairs import pair_rows
from boostdrift.commands.watched_rows import (
    WatchedGroup,
    watched_calls,
    watched_tests,
    watched_training_rows,
)
from boostdrift.data.folds import Folds, GivenFolds, Layout
from boostdrift.running.calls import Call
from boostdrift.running.fits import Fit, Measured
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.sides.environments.locks import library_name
from boostdrift.sides.environments.names import MODULES
from boostdrift.sides.pair import Sides
from boostdrift.sides.paired_case import (
    ModelSummary,
    Outcome,
    PairedCase,
    SplitCalls,
    keyed_by_first_fit,
)
from boostdrift.sides.scoring import Scoring
from boostdrift.sides.side import Side
from boostdrift.support.archive import Array
from boostdrift.support.files import text_digest
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.metrics import Metric, Unscorable
from boostdrift.tasks.standing import TestedOn
from boostdrift.tasks.truth import Truth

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
        self.first = _first_fit(self.old), _first_fit(self.new)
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
    def tests(self) -> PairedTests | None:
        """The command's own test rows, where both sides show their labels."""
        return PairedTests.of(self.old, self.new)

    @property
    def tested_on(self) -> TestedOn:
        if not self.tests and (self.old.continues or self.new.continues):
            return "seen folds"
        return "test rows" if self.tests or self._search_folds is not None else "folds"

    @property
    def _search_folds(self) -> Array | None:
        return self.old.search_folds if self.old.queries is None else None

    @property
    def size(self) -> int:
        return self.old.inputs.rows

    @cached_property
    def watched(self) -> list[WatchedGroup]:
        """All that refits predict of the command's rows. Test rows or training rows come first."""
        others = watched_calls([case.models for case in (self, *self.copies)], self.tests)
        if self.tests:
            return [watched_tests(self.tests), *others]
        return [watched_training_rows(self.models, self.new_positions), *others]

    @cached_property
    def _measures(self) -> RecordedMeasures:
        return RecordedMeasures(self.command, self.models, self.tests)

    @cached_property
    def metrics(self) -> list[Metric]:
        roles = self._measures.roles()
        found = self.scoring.metrics(self.task, self.truth)
        return [replace(metric, role=roles[metric.name]) for metric in found]

    @property
    def task(self) -> Task:
        return self._measures.task

    @cached_property
    def scoring(self) -> Scoring:
        return Scoring(self._measures.chosen(), self.sides, self._runner)

    @property
    def threshold(self) -> float | None:
        return self._measures.threshold

    @cached_property
    def truth(self) -> Truth:
        if self.tests:
            truth = self.tests.truth
        else:
            assert self.old.target is not None
            truth = Truth(self.old.target, self.old.weights, self.old.queries)
        if self._measures.gives_log_odds:
            return replace(truth, target=truth.codes)
        return truth if self.old.classes else replace(truth, target=truth.target.astype(float))

    @cached_property
    def folds(self) -> Layout:
        if self.tests:
            queries = self.truth.queries
            return Layout(np.arange(len(self.truth)) if queries is None else queries)
        if self._search_folds is not None:
            return GivenFolds(self._search_folds, self.task.strata(self.truth))
        groups = self.old.groups if self.old.queries is None else self.old.queries
        return Folds(len(self.truth), strata=self.task.strata(self.truth), groups=groups)

    @cached_property
    def segments(self) -> Mapping[str, Array]:
        found = self.tests.segments if self.tests else self.old.segments
        if lacking := [name for name in self.command.measures.segments if name not in found]:
            raise Unscorable(f"The segment column {lacking[0]} is not among the model's inputs.")
        return found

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
        """Whether it is a search that the change leaves alone, so that a new winner is luck."""
        old, new = self.old.search, self.new.search
        if not (old and new) or new.failed > old.failed:
            return False
        return old.declaration == new.declaration or not self.code_differs

    def split(self, number: int) -> SplitCalls:
        if self.tests:
            tested = np.arange(len(self.truth))
            rows = [(self.tests.training_rows(side, number), tested[:0]) for side in (0, 1)]
        else:
            assert isinstance(self.folds, Folds | GivenFolds) and self.new_positions is not None
            split, positions = self.folds.split(number), self.new_positions
            tested = split.held
            # Each side keeps its own order of rows, since a model can depend on it.
            rows = [
                (np.sort(split.kept), tested),
                (np.sort(positions[split.kept]), positions[tested]),
            ]
        watched = [pair for group in self.watched for pair in group]
        old, new = (
            self._refit(
                side,
                train=train,
                test=test,
                replicate=number + 1,
                settings=self.old_choices if side else {},
                asked=[(pair[side].asked, pair[side].rows) for pair in watched],
            )
            for side, (train, test) in enumerate(rows)
        )
        return SplitCalls(old, new, tested, self.truth.take(tested))

    def with_settings(self, values: dict[str, Any]) -> Call:
        return self._refit(1, settings=self.old_choices | values)

    def old_refit(self) -> Call:
        """The old side's first fit on one thread. More threads may add in another order."""
        return self._refit(0)

    def first_fit_on(self, side: Side) -> Outcome:
        run = self._runs.once_more(self.command, side)
        model = next((x for x in run.recording.models if x.id == self.old.id), None)
        return _first_fit(model) if model else Failure(run.error or "the model was not fitted")

    @property
    def is_costly_to_repeat(self) -> bool:
        """A large command's second run cannot go beside the refits, so it adds all of its time."""
        return self.old.is_large and not self._runs.has_run_again(self.command, self.sides.old)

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
        if self._measures.gives_log_odds:
            found = _both_classes(0.5 + np.tanh(found / 2) / 2)
        return Fit(predictions=found, measured=measured)

    def as_split_fit(self, side: int, outcome: Any) -> Outcome:
        if self.tests and not isinstance(outcome, Failure):
            outcome = outcome | {"predictions": self.tests.as_scored(side, outcome["asked"])}
        return self.as_fit(outcome)

    @property
    def outcome_settings(self) -> set[str]:
        winners = (model.search.winner for model in self.models if model.search)
        return {*self.old_choices, *(name for winner in winners for name in winner)}

    @property
    def moved_packages(self) -> list[str]:
        suspects = ["pandas", self.new.library] if self.inputs else [self.new.library]
        return likeliest_first(self.sides, suspects)

    @property
    def other_changes(self) -> list[str]:
        return ["the code"] * self.code_differs

    def _refit(self, side: int, **job: Any) -> Call:
        model, on = self.models[side], self.sides.both[side]
        search = (self.old if self.judges_old_winner else model).search
        files = dict(model.files)
        for asked, _ in job.get("asked", ()):
            files |= {path.name: path for path in asked.files} if asked else {}
        call = Call(
            environment=on.environment,
            handler=REFIT_HANDLER,
            job=model.refit_job(winner=search.winner if search else None, **job),
            files=files,
            fingerprint=text_digest([on.fingerprint, sorted(path.name for path in files.values())]),
            cacheable=False,
            folder=on.copies,
            from_top=True,
            imports=modules_to_import(on, [model.library]),
            cost=model.fit_seconds * 1e6,
        )
        first = self.first[side]
        assert isinstance(first, Fit)
        return keyed_by_first_fit(call, first)


def _first_fit(model: RecordedModel) -> Fit:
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
