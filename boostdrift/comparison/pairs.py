"""A case as both sides run it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from boostdrift.comparison.closeness import Outcome
from boostdrift.comparison.findings import CaseFinding
from boostdrift.comparison.sides import Side
from boostdrift.data.table import Table
from boostdrift.fitting.messages import Fit, FitJob
from boostdrift.running.runner import Runner, Task
from boostdrift.settings.datasets import Split
from boostdrift.support import archive
from boostdrift.support.archive import Array
from boostdrift.tasks.metrics import Metric


@dataclass
class Pair:
    old: Side
    new: Side
    old_id: str
    finding: CaseFinding
    # Both sides' outcomes at each replicate that has run, in order.
    outcomes: list[tuple[Outcome, Outcome]] = field(default_factory=list)

    def id_on(self, side: Side) -> str:
        return self.old_id if side is self.old else self.finding.id

    def job(self, side: Side, replicate: int = 0) -> FitJob:
        return side.factory.job(side.factory.case(self.id_on(side)), replicate)

    def plain_task(self, side: Side, job: FitJob) -> Task:
        return side.task(job, self.table_path)

    def task(self, side: Side, job: FitJob) -> Task:
        """Where the fingerprint may miss something, this run's first fit stands for the rest."""
        task = self.plain_task(side, job)
        if task.determined or not self.outcomes:
            return task
        first = self.outcomes[0][side is self.new]
        assert isinstance(first, Fit)
        witnessed = task.fingerprint + archive.digest([first.predictions, first.train_predictions])
        return replace(task, fingerprint=witnessed, determined=True)

    def tasks(self, replicate: int) -> list[Task]:
        return [self.task(side, self.job(side, replicate)) for side in (self.old, self.new)]

    def shares_rows(self, replicate: int) -> bool:
        jobs = (self.job(side, replicate) for side in (self.old, self.new))
        rows = ([job.table, job.sample.train, job.sample.test, job.sample.noise] for job in jobs)
        return len(set(map(archive.digest, rows))) == 1

    @property
    def data(self) -> str:
        return self.new.factory.case(self.finding.id).data

    @property
    def table_path(self) -> Path:
        return self.new.factory.table_path(self.data)

    @cached_property
    def table(self) -> Table:
        return self.new.factory.table(self.data)

    @property
    def rule(self) -> Split:
        return self.new.project.datasets[self.data].split

    @cached_property
    def metric(self) -> Metric:
        return self.table.schema.task.metric(self.new.factory.case(self.finding.id).metrics[0])

    def explain(self, fit: Fit, replicate: int = 0) -> tuple[float, Array]:
        rows, weights = self.job(self.new, replicate).sample.test, self.table.weights
        chosen = None if weights is None else weights[rows]
        return self.metric.explain(self.table.target[rows], fit.predictions, chosen)


def run_groups(
    runner: Runner, title: str, groups: Sequence[Sequence[Task]], keep: bool = True
) -> Iterator[list[Any]]:
    """Each group's outcomes, from one batch, so that the cores stay busy."""
    outcomes = iter(runner.run(title, [task for group in groups for task in group], keep))
    return iter([[next(outcomes) for _ in group] for group in groups])
