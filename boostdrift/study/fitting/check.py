"""Asking a library whether it accepts a recipe's settings, before any real fit."""

import re
from collections.abc import Iterator
from typing import Any

from boostdrift.data.table import EVERY_ROW, Table
from boostdrift.running.fits import Params
from boostdrift.running.worker.failures import last_line
from boostdrift.settings.cases import Recipe
from boostdrift.study.fitting.fit import Context, prepare
from boostdrift.study.fitting.messages import CheckJob, Refusal
from boostdrift.study.fitting.training import Training
from boostdrift.support.errors import nearest


def check_recipe(job: CheckJob, table: Table, _context: Context) -> Refusal | None:
    training = prepare(job.recipe, table, job.rows, threads=1)[0]
    refusals = (_refusal(training, params) for params in _variants(job.recipe))
    return next(filter(None, refusals), None)


def _variants(recipe: Recipe) -> Iterator[Params]:
    """The settings, with each end of every range and each choice taken once."""
    space = recipe.search.space if recipe.search else {}
    values = {name: dimension.extremes for name, dimension in space.items()}
    for turn in range(max(map(len, values.values()), default=1)):
        yield recipe.params | {name: each[turn % len(each)] for name, each in values.items()}


def _refusal(training: Training, params: Params) -> Refusal | None:
    adapter, rows = training.adapter, training.rows(EVERY_ROW)
    kept, suspect, error = dict(params), None, None
    # Settings are dropped until the library accepts the rest; the last one dropped is at fault.
    while True:
        try:
            estimator = adapter.dry_run(training.task, training.for_library(kept), rows)
            break
        except Exception as raised:
            error = raised
            if not kept:
                return Refusal(None, last_line(error))
            suspect = next(iter(kept))
            del kept[suspect]
    unknown = adapter.unknown_settings(estimator, params)
    if unknown and (suspect is None or suspect in unknown):
        name = suspect or unknown[0]
        hint = nearest(name, adapter.setting_names(estimator))
        return Refusal(name, f"{training.recipe.model} has no use for this setting. {hint}")
    if suspect is None or error is None:
        return None
    value = params[suspect]
    hint = _nearest_value(value, adapter.choices.get(suspect, ()), error)
    return Refusal(suspect, f"{value!r} is refused.{hint} ({last_line(error)})")


def _nearest_value(value: Any, known: tuple[str, ...], error: Exception) -> str:
    """Libraries list what they would accept in their errors."""
    listed = re.findall(r"(?:candidate: `?|')([\w:-]+)", str(error))
    choices = {*known, *listed} - {value} if isinstance(value, str) else set()
    hint = nearest(value, choices)
    return f" {hint}" if hint.startswith("Did") else ""
