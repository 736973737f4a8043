"""A result: a fit and its scores. Every fit is scored here, outside its worker."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from boostdrift.data.table import Table
from boostdrift.running.fits import Fit
from boostdrift.study.fitting.messages import FitJob
from boostdrift.support import archive
from boostdrift.support.errors import UserError
from boostdrift.support.records import Record
from boostdrift.tasks import own_metric
from boostdrift.tasks.metrics import Unscorable

FORMAT = 1
FAILED = "fails"


@dataclass(frozen=True)
class Result(Record):
    metric: str
    scores: dict[str, float]
    digest: str
    rows_digest: str
    train_rows: int
    columns: list[str]
    fit: Fit
    higher_is_better: bool = False


@dataclass(frozen=True)
class StageResults(Record):
    plan: str
    # A case's results by replicate.
    cases: dict[str, list[Result]]
    # A probe's digest, or FAILED.
    probes: dict[str, str]
    format: int = FORMAT


def short_digest(content: object) -> str:
    return archive.digest(content)[:7]


def score(job: FitJob, fit: Fit, table: Table) -> Result:
    task, sample = table.schema.task, job.sample
    metric = task.any_metric(
        job.metric, table.truth.take(sample.train), job.threshold, _evaluate_here
    )
    held = sample.train[sample.validation.held] if sample.validation else None
    parts = {
        "stopped": (metric, sample.test, fit.stopped_predictions),
        "train": (metric, sample.train[:: job.train_step or 1], fit.train_predictions),
        "valid": (metric, held, fit.validation_predictions),
    }
    if "accuracy" in task.metric_names:
        accuracy = task.metric("accuracy", job.threshold)
        parts["accuracy"] = (accuracy, sample.test, fit.predictions)
        parts["stopped_accuracy"] = (accuracy, sample.test, fit.stopped_predictions)
    scores = {"test": metric.score(table.truth.take(sample.test), fit.predictions)}
    for name, (scorer, rows, guess) in parts.items():
        if rows is not None and guess is not None:
            # These only describe the fit, and a few of its rows may lack a class or a whole query.
            with suppress(Unscorable):
                scores[name] = scorer.score(table.truth.take(rows), guess)
    schema = sample.applied_to(table).schema
    return Result(
        metric.name,
        scores,
        short_digest(fit.predictions),
        short_digest([sample.train, sample.test, sample.noise]),
        len(sample.train),
        [column.name for column in schema.columns],
        replace(fit, measured=None, files={}, encoding=None, train_predictions=None),
        metric.higher_is_better,
    )


def _evaluate_here(*arguments: Any) -> list[float]:
    """A team's metric is looked for where its estimators are: in the project and its src folder."""
    folders = [str(Path(name).resolve()) for name in (".", "src")]
    sys.path.extend(folder for folder in folders if folder not in sys.path)
    return own_metric.evaluate(*arguments)


def load_results(path: Path) -> StageResults:
    results: StageResults = archive.load(path)
    if results.format > FORMAT:
        raise UserError(f"{path} was written by a newer boostdrift. Upgrade it.")
    return results
