"""The page of `history`."""

from math import nan

from boostdrift.comparison.findings import UNCHANGED, History, Release
from boostdrift.report import wording
from boostdrift.report.blocks import Block
from boostdrift.report.html import words
from boostdrift.report.html.charts import ORANGE, Chart, Series
from boostdrift.report.html.comparison import probe_grid
from boostdrift.report.html.rendering import render, split_lead


def history_page(history: History, blocks: list[Block]) -> str:
    moved: list[Chart] = []
    steady: list[Chart] = []
    for case_id in history.metrics:
        if any(case_id in release.scores for release in history.releases):
            verdicts = [release.cases.get(case_id, "identical") for release in history.releases]
            steps = [n for n, verdict in enumerate(verdicts) if verdict not in UNCHANGED]
            (moved if steps else steady).append(_scores(history, case_id, steps))
    probes = {release.version: probe_grid(release.probes) for release in history.releases}
    return render(
        "history.html",
        **split_lead(blocks),
        history=history,
        moved=moved,
        steady=steady,
        probes=probes,
    )


def _scores(history: History, case_id: str, steps: list[int]) -> Chart:
    releases = history.releases
    # NaN leaves a gap where the case did not run.
    scores = [release.scores.get(case_id, nan) for release in releases]
    series = [Series("score", range(len(scores)), scores, "joined")]
    if marked := [n for n in steps if case_id in releases[n].scores]:
        series.append(Series("results moved", marked, [scores[n] for n in marked], "star", ORANGE))
    return Chart(
        case_id,
        f"{history.package} release",
        f"test {words.metric_name(history.metrics[case_id])}",
        series,
        [_step(history, releases[n], case_id) for n in steps],
        x_ticks={n: release.version for n, release in enumerate(releases)},
    )


def _step(history: History, release: Release, case_id: str) -> str:
    before = next((x.scores for x in history.releases if x.version == release.previous), {})
    old, new = (wording.number(scores.get(case_id)) for scores in (before, release.scores))
    move = f", {old} → {new}" if old and new else ""
    return f"{release.version}: {release.cases[case_id]}{move}."
