"""How fits and searches went: learning curves, and scores by trial."""

from collections.abc import Iterator
from itertools import accumulate
from math import isfinite

import numpy as np

from boostdrift.report import wording
from boostdrift.report.html.charts import BLUE, GREY, ORANGE, Chart, Series
from boostdrift.report.html.ranking import Basis
from boostdrift.report.study import Study
from boostdrift.running.fits import Searched, Stop
from boostdrift.support.archive import Array

MOST_POINTS = 150
# The first rounds' losses would flatten the part of the curve that decides the stop.
STEEP_SHARE = 0.03


def learning_curves(study: Study) -> Iterator[Chart]:
    return filter(None, (learning_curve(study, case_id) for case_id in study.cases))


def learning_curve(study: Study, case_id: str) -> Chart | None:
    """None for a fit without early stopping, which scores no round but its last."""
    first = study.cases[case_id][0]
    if not (stop := first.fit.stop):
        return None
    notes = [_stopping_point(stop)]
    if "stopped" in first.scores:
        before, after = (wording.number(first.scores[x]) for x in ("stopped", "test"))
        name = Basis.of(study, case_id).score_name
        notes.append(f"The {name} is {before} there, and {after} after the refit.")
    return _learning_curve(case_id, stop, notes)


def searches(study: Study) -> Iterator[Chart]:
    for case_id, (first, *_) in study.cases.items():
        if search := first.fit.search:
            yield search_chart(case_id, search)


def _stopping_point(stop: Stop) -> str:
    run = len(stop.validation_curve)
    if stop.rounds >= run:
        return f"Validation was best at the last round, {run:,}: more rounds may help."
    own = f", the library's iteration {stop.best_iteration}" * (stop.best_iteration != stop.rounds)
    return f"Validation was best at round {stop.rounds:,} of {run:,}{own}."


def _learning_curve(case_id: str, stop: Stop, notes: list[str]) -> Chart:
    curves = {"training": (stop.train_curve, GREY), "validation": (stop.validation_curve, BLUE)}
    series = [
        Series(name, *_thinned(curve), colour=colour)
        for name, (curve, colour) in curves.items()
        if len(curve)
    ]
    best = min(stop.rounds, len(stop.validation_curve))
    marked = stop.validation_curve[best - 1 : best].tolist()
    series.append(Series("stopping point", [best] * len(marked), marked, "ring", ORANGE))
    later = np.concatenate([curve[int(STEEP_SHARE * best) :] for curve, _ in curves.values()])
    ceiling = max(later[np.isfinite(later)].tolist(), default=None)
    label = f"{stop.metric}, as the library reports it"
    return Chart(case_id, "round", label, series, notes, whole_x=True, ceiling=ceiling)


def _thinned(curve: Array) -> tuple[list[float], list[float]]:
    kept = np.linspace(0, len(curve) - 1, min(len(curve), MOST_POINTS)).round().astype(int)
    return (kept + 1).tolist(), curve[kept].tolist()


def search_chart(case_id: str, search: Searched) -> Chart:
    numbered, winner = list(enumerate(search.trials, 1)), search.winner
    whole = {n: trial.score for n, trial in numbered if isfinite(trial.score) and not trial.pruned}
    pruned = {n: trial.score for n, trial in numbered if trial.pruned}
    # A pruned trial's score is over fewer folds, so it cannot be the best so far.
    best = list(accumulate(whole.values(), max if search.higher_is_better else min))
    won = search.trials.index(winner) + 1
    series = [
        Series("best so far", [*whole, len(numbered)], [*best, winner.score], "steps", GREY),
        Series("trial", list(whole), list(whole.values()), "dots"),
        Series("pruned: its first folds only", list(pruned), list(pruned.values()), "hollow", GREY),
        Series("winner", [won], [winner.score], "ring", ORANGE),
    ]
    label = f"cross-validated {wording.metric_name(search.metric)}"
    notes = [
        f"Trial {won} of {len(numbered)} won, with {label} {wording.number(winner.score)}: "
        f"{wording.rounded_settings(winner.params)}."
    ]
    if pruned:
        notes.append(f"Pruning cut {wording.counted(len(pruned), 'trial')} short.")
    return Chart(case_id, "trial", label, [x for x in series if x.x], notes, whole_x=True)
