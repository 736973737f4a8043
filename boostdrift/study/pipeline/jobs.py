"""A project's cases, ready to be turned into jobs."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import ceil
from pathlib import Path
from typing import cast

from boostdrift.data.holdouts import Holdout
from boostdrift.data.sources import declared_split, make_table
from boostdrift.data.splits import Draw, Sample, draw_sample, replicate_seed
from boostdrift.data.table import Table
from boostdrift.settings.cases import Case
from boostdrift.settings.project import Project
from boostdrift.study.fitting.messages import FitJob
from boostdrift.study.pipeline.cases import require_scorable, with_defaults, with_metrics
from boostdrift.support import archive, layout
from boostdrift.support.errors import UserError

# The test rows may lack a site, a season or a rare level that an upgrade treats differently.
COMPARED_TRAINING_ROWS = 4000
NEED_BOTH_CLASSES = frozenset(("auc", "average_precision", "precision", "recall", "f1"))

# Gives what the function computes from these inputs, and may take it from an earlier run.
Cached = Callable[[list[object], Callable[[], object]], object]


class JobFactory:
    def __init__(
        self,
        project: Project,
        table_path: Callable[[str], Path] | None = None,
        cached: Cached = lambda _inputs, compute: compute(),
    ) -> None:
        """Without `table_path`, tables and splits are those that the pipeline's stages wrote."""
        self.project = project
        self._cached = cached
        self._from_pipeline = table_path is None
        self.table_path = cache(table_path or self._pipeline_table)
        self.table = cache(lambda name: Table.load(self.table_path(name)))
        self.split = cache(self._split)
        self.case = cache(self._case)
        self._sample = cache(self._draw)

    @classmethod
    def with_own_tables(cls, project: Project, folder: Path) -> "JobFactory":
        """A factory that makes its own tables in `folder`."""

        def table_path(name: str) -> Path:
            path = folder / f"{name}.npz"
            make_table(project.datasets[name], project.root).save(path)
            return path

        return cls(project, table_path)

    def sample(self, case: Case, replicate: int = 0) -> Sample:
        folds = case.search.folds if case.search else 0
        draw = Draw(
            case.train_rows,
            case.noise_columns,
            bool(case.early_stopping),
            folds,
            not NEED_BOTH_CLASSES.isdisjoint(case.metrics),
        )
        return self._sample(case.data, draw, replicate)

    def job(self, case: Case, replicate: int = 0) -> FitJob:
        sample = self.sample(case, replicate)
        return FitJob(
            table=self.table(case.data).digest,
            recipe=replace(case.recipe, seed=replicate_seed(case.seed, replicate)),
            sample=sample,
            metric=next(iter(case.metrics), None),
            threshold=case.threshold,
            threads=self.project.params.run.threads,
            train_step=0 if replicate else ceil(len(sample.train) / COMPARED_TRAINING_ROWS),
            describe=replicate == 0,
        )

    def _case(self, case_id: str) -> Case:
        case = with_defaults(self.project, case_id)
        case = with_metrics(self.project, case_id, case, self.table(case.data).schema.task)
        self.split(case.data)
        try:
            sample = self.sample(case)
        except UserError as error:
            raise self.project.error(case_id, (), f"in {case.data}, {error}") from None
        require_scorable(self.project, case_id, case, self.table(case.data), sample.test)
        return case

    def _draw(self, name: str, draw: Draw, replicate: int) -> Sample:
        rule, outer = self.project.datasets[name].split, None if replicate else self.split(name)
        table = self.table(name)
        inputs = [table.digest, rule, draw, replicate]
        return cast(
            Sample, self._cached(inputs, lambda: draw_sample(table, rule, draw, replicate, outer))
        )

    def _split(self, name: str) -> Holdout:
        if self._from_pipeline:
            return cast(Holdout, archive.load(layout.split(name)))
        table, rule = self.table(name), self.project.datasets[name].split
        return cast(
            Holdout,
            self._cached([table.digest, rule], lambda: declared_split(self.project, name, table)),
        )

    def _pipeline_table(self, name: str) -> Path:
        return layout.table(self.project.sections[name], name)
