"""A case that the settings declare."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from boostdrift.data.folds import Folds
from boostdrift.data.holdouts import Holdout
from boostdrift.data.sources import segment_values
from boostdrift.data.splits import Draw, replicate_seed
from boostdrift.data.table import Table
from boostdrift.running.calls import Call
from boostdrift.running.fits import Fit
from boostdrift.running.runner import Runner
from boostdrift.settings.cases import Case, Recipe
from boostdrift.settings.datasets import Dataset, Generated
from boostdrift.sides.environments.locks import library_name
from boostdrift.sides.pair import Sides
from boostdrift.sides.paired_case import (
    ModelSummary,
    Outcome,
    PairedCase,
    SplitCalls,
    keyed_by_first_fit,
)
from boostdrift.sides.scoring import Scoring, stricter_measures
from boostdrift.sides.side import Side
from boostdrift.study import fit_calls
from boostdrift.study.declared_tables import Tables, project_of
from boostdrift.study.fitting.messages import FitJob
from boostdrift.study.models import adapter_for
from boostdrift.study.pipeline import libraries
from boostdrift.study.pipeline.cases import with_defaults
from boostdrift.study.probes.bank import Probe
from boostdrift.study.probes.usage import is_used
from boostdrift.support import archive
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.truth import Truth


def match_ids(sides: Sides) -> Iterator[tuple[str | None, str | None]]:
    """Old and new ids, matched by name or, for a case that was only renamed, by its settings."""
    before, after = (
        x.settings.project.checked_cases if x.settings.project else {} for x in sides.both
    )
    gone = {name: archive.digest(case) for name, case in before.items() if name not in after}
    for name, case in after.items():
        twins = (old_name for old_name, digest in gone.items() if digest == archive.digest(case))
        old_name = name if name in before else next(twins, None)
        gone.pop(old_name or "", None)
        yield old_name, name
    yield from ((name, None) for name in gone)


class DeclaredCase(PairedCase):
    def __init__(self, ids: tuple[str, str], sides: Sides, tables: Tables, runner: Runner) -> None:
        self.id, self.sides, self._tables, self._runner = ids[1], sides, tables, runner
        self._ids = dict(zip(sides.both, ids, strict=True))
        # As declared, which needs no table.
        self.declared = [with_defaults(project_of(side), self._ids[side]) for side in sides.both]

    @cached_property
    def has_same_inputs(self) -> bool:
        """Whether it is certain, without a fit, that both sides would give the same model."""
        inputs = [
            [
                replace(case, data=""),
                self._tables.origin(side, case.data),
                self._dataset(side).split,
                side.settings.run.threads,
                fit_calls.fingerprint(side, case, " ".join(case.metrics[:1])),
            ]
            for side, case in zip(self.sides.both, self.declared, strict=True)
        ]
        # A digest tells 1 from 1.0, which are different settings though Python calls them equal.
        return archive.digest(inputs[0]) == archive.digest(inputs[1]) and not self._lacks_old_table

    @cached_property
    def other_data(self) -> str | None:
        if self._lacks_old_table:
            return "The old side has another version of the table, which is not on this machine."
        old, new = self.jobs
        if old.table != new.table:
            return "The sides differ in the table's rows, columns or values."
        rows = {archive.digest([x.sample.train, x.sample.test, x.sample.noise]) for x in self.jobs}
        return "The sides differ in the split or the draw." if len(rows) > 1 else None

    @cached_property
    def jobs(self) -> list[FitJob]:
        """Each side's first fit. The host scores it, so a metric is of use only to a search."""
        jobs = (self._tables.factory(side).job(self.case(side)) for side in self.sides.both)
        return [replace(x, explain=[], metric=x.metric if x.recipe.search else None) for x in jobs]

    @cached_property
    def first_calls(self) -> list[Call]:
        both = zip(self.sides.both, self.jobs, strict=True)
        return [fit_calls.fit_call(side, job, self.table_path) for side, job in both]

    @cached_property
    def scoring(self) -> Scoring:
        measures = stricter_measures(
            self.case(self.sides.old), self.case(self.sides.new), self.sides
        )
        return Scoring(measures, self.sides, self._runner)

    @property
    def threshold(self) -> float | None:
        return self.scoring.measures.threshold

    @property
    def environment_differs(self) -> bool:
        return len({fit_calls.fingerprint(side, self.declared[0]) for side in self.sides.both}) > 1

    @property
    def column_names(self) -> list[str]:
        with self._tables.guard:
            return [x.name for x in self.jobs[1].sample.applied_to(self.table).schema.columns]

    @property
    def runs_team_code(self) -> bool:
        return any(call.folder for call in self.first_calls)

    def case(self, side: Side) -> Case:
        return self._tables.factory(side).case(self._ids[side])

    @property
    def table(self) -> Table:
        return self._tables.factory(self.sides.new).table(self.declared[1].data)

    @property
    def table_path(self) -> Path:
        return self._tables.factory(self.sides.new).table_path(self.declared[1].data)

    @property
    def task(self) -> Task:
        return self.table.schema.task

    @property
    def truth(self) -> Truth:
        with self._tables.guard:
            return self.table.truth

    @cached_property
    def summary(self) -> ModelSummary:
        case, table = self.declared[1], self.table
        given = {
            "weights": table.weights is not None,
            "categories": any(column.levels for column in table.schema.columns),
            "early stopping": case.early_stopping,
            "search": case.search,
        }
        fitted_with = tuple(name for name, present in given.items() if present)
        return ModelSummary(
            adapter_for(case.model).library, case.params, self.task.name, case.model, fitted_with
        )

    @cached_property
    def folds(self) -> Folds | None:
        rule, table = self._dataset(self.sides.new).split, self.table
        with self._tables.guard:
            if self._fresh_table(0):
                return None
            return Folds(
                len(table),
                strata=self.task.strata(table.truth),
                groups=table.keys if rule.method == "grouped" else None,
                times=table.keys if rule.method == "time" else None,
                seed=rule.seed,
                # A search's first fit is that of its own winner, which is not what is judged.
                declared=None if any(x.search for x in self.declared) else self.jobs[1].sample.test,
            )

    @cached_property
    def segments(self) -> Mapping[str, Array]:
        return self._segments_of(self.table)

    def split(self, number: int) -> SplitCalls:
        with self._tables.guard:
            folds = self.folds
            if number == 0 and folds and folds.starts_with_declared:
                rows = self.jobs[1].sample.test
                before, after = map(keyed_by_first_fit, self.first_calls, self.first)
                return SplitCalls(before, after, rows, self.truth.take(rows))
            if folds:
                table, path, outer = self.table, self.table_path, folds.split(number)
                segments = None
            else:
                fresh = self._fresh_table(number)
                assert fresh
                table, path, outer = fresh
                segments = {name: x[outer.held] for name, x in self._segments_of(table).items()}
            old, new = (self._replicate(side, table, path, outer, number + 1) for side in (0, 1))
            return SplitCalls(old, new, outer.held, table.truth.take(outer.held), segments)

    def with_settings(self, values: dict[str, Any]) -> Call:
        job = fit_calls.with_settings(self.jobs[1], values)
        return fit_calls.fit_call(self.sides.new, job, self.table_path)

    def with_another_seed(self) -> Call:
        job = self.jobs[0]
        recipe = replace(self._fixed_recipe(0), seed=replicate_seed(job.recipe.seed, 1))
        return fit_calls.fit_call(
            self.sides.old, replace(job, recipe=recipe, describe=False), self.table_path
        )

    def first_fit_on(self, side: Side) -> Outcome:
        call = fit_calls.fit_call(side, self.jobs[0], self.table_path)
        return self.as_fit(self._runner.run("Finding the cause", [call])[0])

    @property
    def outcome_settings(self) -> set[str]:
        return fit_calls.outcome_settings(self.declared[1])

    @property
    def moved_packages(self) -> list[str]:
        before, after = (fit_calls.packages(side, self.declared[1]) for side in self.sides.both)
        moved = [name for name, version in after.items() if before.get(name) != version]
        own = libraries.affecting(self.declared[1])
        return sorted(moved, key=lambda name: library_name(name) not in own)

    @cached_property
    def other_changes(self) -> list[str]:
        old, new = self.sides.both
        differs = {
            "params.yaml": archive.digest(self.jobs[0]) != archive.digest(self.jobs[1]),
            "the code": old.fitting_code != new.fitting_code
            or (self.runs_team_code and self.sides.code_differs),
        }
        return [name for name, changed in differs.items() if changed]

    @cached_property
    def _lacks_old_table(self) -> bool:
        return self._tables.lacks_file(self.sides.old, self._dataset(self.sides.old))

    def _dataset(self, side: Side) -> Dataset:
        return project_of(side).datasets[self.declared[side is self.sides.new].data]

    def _fresh_table(self, number: int) -> tuple[Table, Path, Holdout] | None:
        settings = self._dataset(self.sides.new)
        if not isinstance(settings, Generated):
            return None
        train = self._tables.factory(self.sides.new).split(self.declared[1].data).kept
        return self._tables.fresh(settings, len(train), number)

    def _segments_of(self, table: Table) -> dict[str, Array]:
        settings = self._dataset(self.sides.new)
        with self._tables.guard:
            return {x: segment_values(settings, table, x) for x in self.scoring.measures.segments}

    def _fixed_recipe(self, side: int) -> Recipe:
        """A search is judged by the old side's winner, since its luck is not the library's doing.

        A change to settings or code may be what picks another winner, so then each keeps its own.
        """
        recipe = self.jobs[side].recipe
        first = self.first[side if recipe.search and self.other_changes else 0]
        assert isinstance(first, Fit)
        winner = first.search.winner.params if recipe.search and first.search else {}
        return replace(recipe, params=recipe.params | winner, search=None)

    def _replicate(self, side: int, table: Table, path: Path, outer: Holdout, number: int) -> Call:
        case, recipe, first = self.declared[side], self._fixed_recipe(side), self.first[side]
        draw = Draw(case.train_rows, case.noise_columns, bool(case.early_stopping))
        job = FitJob(
            table=table.digest,
            recipe=replace(recipe, seed=replicate_seed(recipe.seed, number)),
            sample=self._tables.sample(
                table, self._dataset(self.sides.new).split, draw, outer, number
            ),
            threads=self.jobs[side].threads,
        )
        return keyed_by_first_fit(fit_calls.fit_call(self.sides.both[side], job, path), first)


def uses(model: ModelSummary, probe: Probe) -> bool:
    return is_used(probe, model.library, model.params, model.task, model.model, model.fitted_with)
