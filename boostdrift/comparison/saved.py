"""Which models are tried for loading on the other side, and what came of it."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from pathlib import Path

import numpy as np

from boostdrift.comparison.closeness import Outcome, error_of, first_look
from boostdrift.comparison.crossing import Crossing, cross
from boostdrift.comparison.findings import SavedFinding, SavedFormat
from boostdrift.comparison.pairs import Pair
from boostdrift.comparison.probing import differ, probes_at_stake
from boostdrift.comparison.sides import Side
from boostdrift.data.splits import Sample, few_rows
from boostdrift.data.table import Table
from boostdrift.fitting.messages import Fit, FitJob
from boostdrift.models import adapter_for
from boostdrift.models.adapter import first_of
from boostdrift.models.storage import PICKLE, own_format
from boostdrift.probes.tables import ProbeTables
from boostdrift.running.runner import Runner
from boostdrift.settings.selection import is_selected

# Whether a file loads does not depend on its size, so a case's model is a small copy.
TRAIN_ROWS, PREDICTED_ROWS, ROUNDS = 1000, 200, 10


def is_asked_for(model: str, name: str, only: list[str]) -> bool:
    return any(is_selected(_id(model, name, _form(suffix)), only) for suffix in _formats(model))


def compare_saved(
    old: Side, new: Side, pairs: list[Pair], only: list[str], tables: ProbeTables, runner: Runner
) -> list[SavedFinding]:
    crossings = []
    for name, job, table in _subjects(old, new, pairs, tables):
        if is_asked_for(job.recipe.model, name, only):
            saving = replace(job, formats=_formats(job.recipe.model))
            forward = Crossing(name, saving, table, "forward", old, new)
            crossings += [forward, replace(forward, direction="rollback", saver=new, loader=old)]
    crossed = cross(crossings, runner)
    findings = [
        _finding(crossing, _form(suffix), home, abroad)
        for crossing, each in zip(crossings, crossed, strict=True)
        for suffix, (home, abroad) in each.loads.items()
        if isinstance(home, Fit)
    ]
    findings = [finding for finding in findings if is_selected(finding.id, only)]
    for forward, on_old, on_new in zip(crossings[::2], crossed[::2], crossed[1::2], strict=True):
        if (failure := on_new.failure) and failure.kind == "saving" and not on_old.failure:
            name = _id(forward.job.recipe.model, forward.name, "saving")
            findings.append(
                SavedFinding(name, "forward", "saving", "broken", error=failure.message)
            )
    return findings


def _formats(model: str) -> list[str]:
    return list(dict.fromkeys([own_format(adapter_for(model)), PICKLE]))


def _form(suffix: str) -> SavedFormat:
    return "pickle" if suffix == PICKLE else "native"


def _id(model: str, name: str, form: SavedFormat) -> str:
    return f"saved/{adapter_for(model).library}/{name}/{form}"


def _subjects(
    old: Side, new: Side, pairs: list[Pair], tables: ProbeTables
) -> Iterator[tuple[str, FitJob, Path]]:
    for probe in probes_at_stake(old, new):
        if probe.saved:
            job: FitJob = probe.job()
            name = "/".join([probe.feature, *probe.circumstances]).replace(" ", "-")
            plain = FitJob(table=job.table, recipe=job.recipe, sample=job.sample)
            yield name, plain, tables.path(probe.table)
    for pair in pairs:
        job = pair.job(old)
        if new.factory.case(pair.finding.id).save_model and differ(old, new, job.recipe):
            adapter, params = adapter_for(job.recipe.model), job.recipe.params
            if isinstance(first_of(params, adapter.rounds_names), int):
                params = adapter.with_rounds(params, min(adapter.rounds(params), ROUNDS))
            recipe = replace(job.recipe, params=params, search=None, early_stopping=None)
            train = few_rows(pair.table, job.sample.train, TRAIN_ROWS)
            predicted = np.arange(0, len(pair.table), ceil(len(pair.table) / PREDICTED_ROWS))
            small = FitJob(table=job.table, recipe=recipe, sample=Sample(train, predicted))
            yield pair.finding.id, small, pair.table_path


def _finding(crossing: Crossing, form: SavedFormat, home: Fit, abroad: Outcome) -> SavedFinding:
    table, rows = Table.load(crossing.table), crossing.job.sample.test
    metric, verdict = table.schema.task.metric(), first_look(home, abroad)

    def score(outcome: Outcome) -> float | None:
        if not isinstance(outcome, Fit) or outcome.predictions.shape != home.predictions.shape:
            return None
        return metric.score(table.target[rows], outcome.predictions)

    return SavedFinding(
        _id(crossing.job.recipe.model, crossing.name, form),
        crossing.direction,
        form,
        verdict,
        metric.name,
        score(home),
        score(abroad),
        error_of(home, abroad),
    )
