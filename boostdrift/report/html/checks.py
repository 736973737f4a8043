"""The pages of `compare`, `try` and `history`: the report, with charts."""

from dataclasses import dataclass
from math import isfinite, nan

import numpy as np

from boostdrift.check.findings import UNCHANGED, CaseFinding, Comparison
from boostdrift.check.history_findings import History
from boostdrift.report.blocks import Report
from boostdrift.report.content.cases import by_severity
from boostdrift.report.content.evidence import deciding_measure
from boostdrift.report.html.charts import GREY, ORANGE, Chart, Series
from boostdrift.report.html.rendering import render
from boostdrift.report.wording import counted, metric_name, number, verdict_name

# The axis spans at most this many margins each way, or one wild case would flatten the rest.
WIDEST = 15
MOST_POINTS = 2000
LARGEST_MOVES = 50


@dataclass(frozen=True)
class Axis:
    reach: float

    def place(self, change: float) -> float:
        """In percent of the axis, from its left end."""
        return round(50 + 50 * max(-1, min(1, change / self.reach)), 2)


def check_page(found: Comparison | History, report: Report) -> str:
    if isinstance(found, History):
        moved, steady = _release_charts(found)
        return render("history.html", report=report, moved=moved, steady=steady)
    cases = [case for case in by_severity(found.cases) if case.verdict != "identical"]
    ranged = [
        case
        for case in cases
        if case.interval and case.change is not None and isfinite(case.change)
    ]
    farthest = max((abs(end) for case in ranged for end in case.interval or ()), default=0)
    return render(
        "comparison.html",
        report=report,
        ranged=[(case, _margin(case, found)) for case in ranged],
        axis=Axis(min(max(1.1 * farthest, 2 * found.margin), WIDEST * found.margin)),
        charts=[old_against_new(case) for case in cases if case.pairs],
    )


def old_against_new(case: CaseFinding) -> Chart:
    pairs = np.array(case.pairs)
    label = counted(len(pairs), "row")
    if len(pairs) > MOST_POINTS:
        sample = np.random.default_rng(0).choice(len(pairs), MOST_POINTS, replace=False)
        largest = np.argsort(-np.abs(pairs[:, 1] - pairs[:, 0]))[:LARGEST_MOVES]
        kept = np.unique([*sample, *largest, *pairs.argmin(axis=0), *pairs.argmax(axis=0)])
        label = f"a random {MOST_POINTS:,} of {label}, with the largest moves and the extremes"
        pairs = pairs[kept]
    ends = [float(pairs.min()), float(pairs.max())]
    series = [
        Series(label, pairs[:, 0].tolist(), pairs[:, 1].tolist(), "cloud"),
        Series("no change", ends, ends, "dashed", GREY),
    ]
    notes = []
    if case.movement:
        notes.append(f"Predictions moved by up to {number(case.movement.largest)}.")
    if case.seed_movement and case.seed_movement.largest:
        notes.append(f"Another seed moves them by up to {number(case.seed_movement.largest)}.")
    shown = "probability" if case.movement and case.movement.flipped is not None else "prediction"
    return Chart(case.id, f"old {shown}", f"new {shown}", series, notes)


def _margin(case: CaseFinding, found: Comparison) -> float:
    measure = deciding_measure(case)
    return measure.margin if measure else found.margin


def _release_charts(history: History) -> tuple[list[Chart], list[Chart]]:
    """The charts of the cases that moved, and those of the others."""
    moved: list[Chart] = []
    steady: list[Chart] = []
    for case_id in history.metrics:
        if any(case_id in release.scores for release in history.releases):
            verdicts = [release.cases.get(case_id, "identical") for release in history.releases]
            steps = [n for n, verdict in enumerate(verdicts) if verdict not in UNCHANGED]
            (moved if steps else steady).append(_scores(history, case_id, steps))
    return moved, steady


def _scores(history: History, case_id: str, steps: list[int]) -> Chart:
    releases = history.releases
    scores = [release.scores.get(case_id, nan) for release in releases]
    series = [Series("score", range(len(scores)), scores, "joined")]
    if marked := [n for n in steps if case_id in releases[n].scores]:
        series.append(
            Series("predictions moved", marked, [scores[n] for n in marked], "ring", ORANGE)
        )
    return Chart(
        case_id,
        f"{history.package} release",
        f"test {metric_name(history.metrics[case_id])}",
        series,
        [f"{releases[n].version}: {verdict_name(releases[n].cases[case_id])}." for n in steps],
        x_ticks={n: release.version for n, release in enumerate(releases)},
    )
