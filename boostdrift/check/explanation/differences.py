"""What else differs between two fits of a case, beside the score."""

from statistics import median
from typing import Any

import numpy as np

from boostdrift.check.findings import Movement
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.running.fits import Fit, Measured
from boostdrift.sides.paired_case import PairedCase
from boostdrift.study.declared_case import DeclaredCase
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError

RANKED_COLUMNS = 5
# Shorter times are mostly the clock's noise.
SHORTEST_TIMED = 0.01


def predictions_to_show(case: PairedCase, old: Fit, new: Fit) -> tuple[Array, Array] | None:
    """Both sides' predictions for the same rows, where they can be set beside each other."""
    before, after = case.shown_predictions(old, new)
    try:
        if before.size and not any(case.task.problem(x, len(before)) for x in (before, after)):
            return before, after
    except UserError:
        pass  # A model without a task has predictions of no known form.
    return None


def movement(case: PairedCase, old: Array, new: Array) -> Movement:
    largest, threshold = float(abs(old.astype(float) - new).max()), case.threshold
    before, after = (case.task.decisions(x, threshold) for x in (old, new))
    if before is None or after is None:
        return Movement(largest, rows=len(old))
    flagged = (int(before.sum()), int(after.sum())) if case.task.name == "binary" else None
    return Movement(largest, float((before != after).mean()), threshold, flagged, len(old))


def changed_facts(case: PairedCase, old: Fit, new: Fit) -> dict[str, list[Any]]:
    before, after = (_facts(case, side, fit) for side, fit in enumerate((old, new)))
    return {k: [v, after[k]] for k, v in before.items() if k in after and v != after[k]}


def new_warnings(old: Fit, new: Fit) -> list[str]:
    before, after = (fit.measured.warnings if fit.measured else [] for fit in (old, new))
    ignored = [x for x in new.unknown_settings if x not in old.unknown_settings]
    return [x for x in after if x not in before] + [f"the setting {x} is ignored" for x in ignored]


def cost_ratios(timings: list[tuple[Measured, Measured]]) -> tuple[dict[str, float], bool]:
    """New over old, and whether the two sides were timed in the same run."""
    together, ratios = [(old, new) for old, new in timings if old.run == new.run], {}
    for name in ("fit", "predict"):
        times = [[getattr(x, f"{name}_seconds") for x in both] for both in together or timings]
        if found := [new / old for old, new in times if old and max(old, new) >= SHORTEST_TIMED]:
            ratios[name] = median(found)
    if sizes := [new.size / old.size for old, new in timings if old.size and new.size]:
        ratios["size"] = sizes[0]
    return ratios, bool(together) or not timings


def _facts(case: PairedCase, side: int, fit: Fit) -> dict[str, Any]:
    if isinstance(case, RecordedCase):
        model = case.models[side]
        winner = model.search and model.search.winner
        facts: dict[str, Any] = {"best iteration": model.best_iteration, "search winner": winner}
        tuned = {x: model.params.get(x, model.settings.get(x)) for x in case.old_choices}
        facts["tuned settings"] = None if case.is_trial else tuned or None
        return {name: value for name, value in facts.items() if value is not None}
    assert isinstance(case, DeclaredCase)
    facts = {}
    if fit.stop:
        facts["best iteration"] = fit.stop.best_iteration
    if fit.search:
        facts["search winner"] = fit.search.winner.params
    if "gain" in fit.importances:
        order = np.argsort(-fit.importances["gain"], kind="stable")[:RANKED_COLUMNS]
        facts["importance ranking"] = [case.column_names[position] for position in order]
    return facts
