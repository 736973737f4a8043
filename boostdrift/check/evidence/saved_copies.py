"""Saving a small model on one side, and loading it on the other.

Models pass from one worker to the next in memory: no pickle is ever read from a cache.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from pathlib import Path

import numpy as np

from boostdrift.check.evidence.closeness import compare_fits, message_of
from boostdrift.check.evidence.observations import SavedObservation
from boostdrift.check.evidence.values import Runs, SavedEvidence, SavedRole
from boostdrift.check.findings import Direction, SavedFormat
from boostdrift.data.splits import Sample, few_rows
from boostdrift.running.calls import Call
from boostdrift.running.fits import Fit
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.sides.pair import Sides
from boostdrift.sides.paired_case import Outcome
from boostdrift.sides.side import Side
from boostdrift.study import fit_calls
from boostdrift.study.declared_case import DeclaredCase, uses
from boostdrift.study.fitting.messages import FitJob, LoadJob, ProbeJob
from boostdrift.study.models import adapter_for
from boostdrift.study.models.adapter import first_of
from boostdrift.study.models.storage import PICKLE, own_format
from boostdrift.study.probes.bank import Probe
from boostdrift.study.probes.tables import ProbeTables, make
from boostdrift.support import archive
from boostdrift.support.records import Record
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.metrics import Unscorable
from boostdrift.tasks.truth import Truth

# Whether a file loads does not depend on its size, so a case's model is a small copy.
TRAIN_ROWS, PREDICTED_ROWS, ROUNDS = 1000, 200, 10


@dataclass(frozen=True)
class SmallModel:
    name: str
    job: FitJob
    table: Path
    task: Task
    truth: Truth
    # False for the model of a probe whose feature none of the cases uses.
    is_used: bool = True

    @property
    def is_probe(self) -> bool:
        return isinstance(self.job, ProbeJob)

    def role(self, form: SavedFormat) -> SavedRole:
        if form == "native" and self.is_used:
            return "native copy"
        # The pipeline writes a pickle only where the library has no format of its own.
        is_pickled = own_format(adapter_for(self.job.recipe.model)) == PICKLE
        return "pickled copy" if is_pickled and not self.is_probe else "unused copy"


@dataclass(frozen=True)
class Transfer:
    model: SmallModel
    direction: Direction
    saver: Side
    loader: Side

    @cached_property
    def save(self) -> Call:
        job = replace(self.model.job, formats=_formats(self.model.job.recipe.model))
        return replace(fit_calls.fit_call(self.saver, job, self.model.table), cacheable=False)

    @cached_property
    def key(self) -> str:
        return archive.digest(
            [self.save.key, fit_calls.fingerprint(self.loader, self.save.job.recipe)]
        )

    def load(self, side: Side, fit: Fit, suffix: str) -> Call:
        assert fit.encoding
        job = self.model.job
        load = LoadJob(
            table=job.table,
            model=job.recipe.model,
            saved=fit.files[suffix],
            suffix=suffix,
            encoding=fit.encoding,
            sample=job.sample,
        )
        return replace(
            fit_calls.call_for(side, load, self.model.table, job.recipe), cacheable=False
        )


@dataclass(frozen=True)
class Transferred(Record):
    # Why the model could not be fitted or saved.
    failure: Failure | None = None
    # By format: what it predicts where it was saved, and on the other side.
    loads: dict[str, list[Outcome]] = field(default_factory=dict)

    @property
    def is_repeatable(self) -> bool:
        outcomes = [self.failure, *(x for both in self.loads.values() for x in both)]
        return all(x.kind == "error" for x in outcomes if isinstance(x, Failure))


def saved_ids(model: str, name: str) -> list[str]:
    return [_id(model, name, _form(suffix)) for suffix in _formats(model)]


def probe_name(probe: Probe) -> str:
    return probe.id.split("/", 2)[2]


def copy_of_probe(probe: Probe, tables: ProbeTables, cases: list[DeclaredCase]) -> SmallModel:
    job, table = probe.job(), make(probe.table)
    truth = table.truth.take(job.sample.test)
    alike = (x for x in cases if adapter_for(x.declared[1].model).library == probe.library)
    is_used = any(uses(case.summary, probe) for case in alike)
    path = tables.path(probe.table)
    return SmallModel(probe_name(probe), job, path, table.schema.task, truth, is_used)


def copy_of_case(case: DeclaredCase, was_fitted: bool) -> SmallModel:
    job, table = case.jobs[0], case.table
    adapter, params = adapter_for(job.recipe.model), job.recipe.params
    if was_fitted and isinstance(first := case.first[0], Fit) and first.search:
        # The team's file holds the winner, which may use a feature that only the search names.
        params = params | first.search.winner.params
    if isinstance(first_of(params, adapter.rounds_names), int):
        params = adapter.with_rounds(params, min(adapter.rounds(params), ROUNDS))
    recipe = replace(job.recipe, params=params, search=None, early_stopping=None)
    predicted = np.arange(0, len(table), ceil(len(table) / PREDICTED_ROWS))
    sample = Sample(few_rows(table, job.sample.train, TRAIN_ROWS), predicted)
    small = FitJob(table=job.table, recipe=recipe, sample=sample)
    return SmallModel(case.id, small, case.table_path, case.task, case.truth.take(predicted))


def transfer_copies(
    models: list[SmallModel], sides: Sides, runner: Runner
) -> list[SavedObservation]:
    forward = [Transfer(model, "forward", sides.old, sides.new) for model in models]
    back = [Transfer(model, "rollback", sides.new, sides.old) for model in models]
    found: dict[str, Transferred] = runner.recall(x.key for x in (*forward, *back))
    due = [x for x in (*forward, *back) if x.key not in found]
    for transfer, result in zip(due, _transfer(due, runner), strict=True):
        found[transfer.key] = result
        if result.is_repeatable and transfer.save.folder is None:
            runner.keep(transfer.key, result)
    seen = [
        _observation(transfer, _form(suffix), *outcomes)
        for transfer in (*forward, *back)
        for suffix, outcomes in found[transfer.key].loads.items()
    ]
    for there, back_again in zip(forward, back, strict=True):
        seen += _not_saved(there, found[there.key].failure, found[back_again.key].failure)
    return seen


def _transfer(transfers: list[Transfer], runner: Runner) -> list[Transferred]:
    fits = runner.run("Saving models", [transfer.save for transfer in transfers])
    for transfer, fit in zip(transfers, fits, strict=True):
        is_clean = isinstance(fit, Fit) and not runner.crash_of(transfer.save)
        if is_clean and transfer.model.is_probe:
            runner.keep(replace(transfer.save, job=transfer.model.job).key, fit)
    files = [
        (transfer, fit, suffix)
        for transfer, fit in zip(transfers, fits, strict=True)
        for suffix in (fit.files if isinstance(fit, Fit) else ())
    ]
    loads = [x.load(x.loader, fit, end) for x, fit, end in files]
    # A file that crashes the library only now and then is no more usable than one that always does.
    abroad = [
        Failure(crash, "crash") if (crash := runner.crash_of(call)) else outcome
        for call, outcome in zip(loads, runner.run("Loading models", loads), strict=True)
    ]
    # What a format loses on any release is not the upgrade's doing, so a file that seems to differ
    # is also loaded where it was saved.
    doubtful = [
        n for n, entry in enumerate(files) if compare_fits(entry[1], abroad[n]).closeness != "same"
    ]
    calls = [files[n][0].load(files[n][0].saver, *files[n][1:]) for n in doubtful]
    home = dict(zip(doubtful, runner.run("Loading models", calls), strict=True))
    results = {
        transfer.key: Transferred(fit if isinstance(fit, Failure) else None)
        for transfer, fit in zip(transfers, fits, strict=True)
    }
    for number, (transfer, _, suffix) in enumerate(files):
        results[transfer.key].loads[suffix] = [home.get(number, abroad[number]), abroad[number]]
    return [results[transfer.key] for transfer in transfers]


def _not_saved(
    forward: Transfer, on_old: Failure | None, on_new: Failure | None
) -> Iterator[SavedObservation]:
    """A fit that fails on one side is the case's or the probe's own finding."""
    failure, runs = on_new, Runs("failed" if on_old else "ran", "failed")
    if failure and failure.kind == "saving":
        name = _id(forward.model.job.recipe.model, forward.model.name, "saving")
        yield SavedObservation(
            SavedEvidence(name, "forward", "saving", forward.model.role("saving"), runs),
            failure.message,
        )


def _observation(
    transfer: Transfer, form: SavedFormat, home: Outcome, abroad: Outcome
) -> SavedObservation:
    model, metric = transfer.model, transfer.model.task.metric()
    runs = compare_fits(home, abroad)

    def score(outcome: Outcome) -> float | None:
        if isinstance(outcome, Failure) or model.task.problem(
            outcome.predictions, len(model.truth)
        ):
            return None
        try:
            return metric.score(model.truth, outcome.predictions)
        except Unscorable:
            return None

    name = _id(model.job.recipe.model, model.name, form)
    return SavedObservation(
        SavedEvidence(name, transfer.direction, form, model.role(form), runs),
        message_of(abroad) or message_of(home),
        metric=metric.name,
        scores=(score(home), score(abroad)),
        of_probe=model.is_probe,
    )


def _formats(model: str) -> list[str]:
    return list(dict.fromkeys([own_format(adapter_for(model)), PICKLE]))


def _form(suffix: str) -> SavedFormat:
    return "pickle" if suffix == PICKLE else "native"


def _id(model: str, name: str, form: SavedFormat) -> str:
    return f"saved/{adapter_for(model).library}/{name}/{form}"
