"""Asking a library whether it accepts a recipe's settings, before any real fit."""

import re
from collections.abc import Iterator
from typing import Any

from boostdrift.data.table import EVERY_ROW, Table
from boostdrift.fitting.fit import Context, prepare
from boostdrift.fitting.messages import CheckJob, Objection
from boostdrift.fitting.training import Training
from boostdrift.models.adapter import Params
from boostdrift.settings.cases import Recipe
from boostdrift.support.errors import nearest
from boostdrift.worker.failures import last_line


def run_check(job: CheckJob, table: Table, _context: Context) -> Objection | None:
    training = prepare(job.recipe, table, job.rows, threads=1)[0]
    objections = (_object(training, params) for params in _variants(job.recipe))
    return next(filter(None, objections), None)


def _variants(recipe: Recipe) -> Iterator[Params]:
    """The settings, with each end of every range and each choice taken once."""
    space = recipe.search.space if recipe.search else {}
    values = {name: dimension.extremes for name, dimension in space.items()}
    for turn in range(max(map(len, values.values()), default=1)):
        yield recipe.params | {name: each[turn % len(each)] for name, each in values.items()}


def _object(training: Training, params: Params) -> Objection | None:
    adapter, rows = training.adapter, training.rows(EVERY_ROW)
    kept, suspect, error = dict(params), None, None
    # Settings are dropped until the library is content; the last one dropped is at fault.
    while True:
        try:
            rehearsed = training.for_library(kept)
            estimator = adapter.rehearse(training.task, rehearsed, rows)
            break
        except Exception as raised:
            error = raised
            if not kept:
                return Objection(None, last_line(error))
            suspect = next(iter(kept))
            del kept[suspect]
    unknown = adapter.unknown_settings(estimator, params)
    if unknown and (suspect is None or suspect in unknown):
        name = suspect or unknown[0]
        hint = nearest(name, adapter.setting_names(estimator))
        return Objection(name, f"{training.recipe.model} has no use for this setting. {hint}")
    if suspect is None or error is None:
        return None
    value = params[suspect]
    hint = _nearest_value(value, adapter.choices.get(suspect, ()), error)
    return Objection(suspect, f"{value!r} is refused.{hint} ({last_line(error)})")


def _nearest_value(value: Any, known: tuple[str, ...], error: Exception) -> str:
    """Libraries list what they would accept in their errors."""
    listed = re.findall(r"(?:candidate: `?|')([\w:-]+)", str(error))
    choices = {*known, *listed} - {value} if isinstance(value, str) else set()
    hint = nearest(value, choices)
    return f" {hint}" if hint.startswith("Did") else ""
