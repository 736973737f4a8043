"""Scores along a setting. The series of one experiment share a chart."""

from dataclasses import dataclass
from itertools import cycle
from math import log10
from statistics import fmean, stdev

from boostdrift.report import wording
from boostdrift.report.html.charts import GREY, PALETTE, Chart, Series
from boostdrift.report.html.ranking import Basis, experiment_of, scores, short
from boostdrift.report.study import Study

Points = list[tuple[float, str]]
# Values that span this factor go on a log scale.
LOG_SPAN = 20


@dataclass(frozen=True)
class Panel:
    experiment: str
    setting: str
    basis: Basis


def sweep_panels(study: Study) -> dict[Panel, dict[str, Points]]:
    panels: dict[Panel, dict[str, Points]] = {}
    for sweep in study.sweeps():
        # A sweep over a quantile changes the metric as it goes, and so has no one curve.
        basis, *others = {Basis.of(study, case_id) for _, case_id in sweep.points}
        if sweep.points[1:] and not others:
            panel = Panel(experiment_of(sweep.series), sweep.setting, basis)
            panels.setdefault(panel, {})[short(sweep.series)] = sorted(sweep.points)
    return panels


def sweep_chart(study: Study, panel: Panel, lines: dict[str, Points]) -> Chart:
    values = sorted({value for points in lines.values() for value, _ in points})
    log = values[0] > 0 and values[-1] >= LOG_SPAN * values[0]
    places = {value: log10(value) if log else value for value in values}
    # Only the replicates that every case has, or the means would be over different splits.
    count = min(len(study.cases[case_id]) for points in lines.values() for _, case_id in points)
    series, notes = [], []
    for (name, points), colour in zip(lines.items(), cycle(PALETTE)):
        x = [places[value] for value, _ in points]
        tests = [scores(study, case_id)[:count] for _, case_id in points]
        test, spread = list(map(fmean, tests)), list(map(stdev, tests)) if count > 1 else []
        series.append(Series(name, x, test, "joined", colour, spread))
        alone = len(lines) == count == 1 and panel.basis.held_out
        train = [study.cases[case_id][0].scores["train"] for _, case_id in points if alone]
        if train:
            series.append(Series("on its training rows", x, train, "dashed", GREY))
        notes.append(_sentence(panel, name, points, test, train, count))
    return Chart(
        f"{panel.experiment}: {panel.setting}",
        panel.setting + " (log scale)" * log,
        f"{panel.basis.score_name} on {panel.basis.data}" + ", mean ± sd" * (count > 1),
        series,
        notes,
        x_ticks={place: _value(value) for value, place in places.items()},
    )


def _sentence(
    panel: Panel, name: str, points: Points, test: list[float], train: list[float], count: int
) -> str:
    values, shown = [_value(value) for value, _ in points], list(map(wording.number, test))
    towards, score = panel.basis.sign, panel.basis.score_name
    best = min(range(len(test)), key=lambda index: towards * test[index])
    basis = f"mean of {count} replicates" if count > 1 else "one split"
    subject = f"{name} ({basis})" if panel.basis.held_out else name
    if best == 0 or shown[best] == shown[-1]:
        span = f"{panel.setting} goes from {values[0]} to {values[-1]}"
        return f"{subject}: as {span}, the {score} goes from {shown[0]} to {shown[-1]}."
    sentence = (
        f"{subject}: the {score} is best at {panel.setting}={values[best]}, {shown[best]}. "
        f"At {values[-1]} it worsens to {shown[-1]}"
    )
    if train and towards * train[-1] < towards * train[best]:
        return f"{sentence}, while on the training rows it improves to {wording.number(train[-1])}."
    return f"{sentence}."


def _value(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:g}"
