"""The page of `compare` and `try`."""

from collections.abc import Iterable
from dataclasses import dataclass

from boostdrift.comparison.findings import (
    BY_SEVERITY,
    CaseFinding,
    Comparison,
    ProbeFinding,
    SavedFinding,
)
from boostdrift.report import wording
from boostdrift.report.blocks import Block, Grid
from boostdrift.report.html import words
from boostdrift.report.html.charts import GREY, Chart, Series
from boostdrift.report.html.rendering import render, split_lead

# The axis spans at most this many margins each way, or one wild case would flatten the rest.
WIDEST = 8


@dataclass(frozen=True)
class Axis:
    margin: float
    reach: float

    def place(self, change: float) -> float:
        """In percent of the axis, from its left end."""
        return round(50 + 50 * max(-1, min(1, change / self.reach)), 2)


def comparison_page(comparison: Comparison, blocks: list[Block]) -> str:
    cases = sorted(
        comparison.cases, key=lambda x: (BY_SEVERITY.index(x.verdict), -abs(x.change or 0))
    )
    moved = [case for case in cases if case.verdict != "identical"]
    ranged = [case for case in moved if case.interval and case.change is not None]
    margin = comparison.margin
    farthest = max((abs(end) for case in ranged for end in case.interval or ()), default=0)
    return render(
        "comparison.html",
        **split_lead(blocks),
        ranged=ranged,
        axis=Axis(margin, min(max(1.1 * farthest, 2 * margin), WIDEST * margin)),
        charts=[_old_against_new(case) for case in moved if case.pairs],
        probes=probe_grid(comparison.probes),
        saved=_saved_grid(comparison.saved_models),
    )


def probe_grid(probes: Iterable[ProbeFinding]) -> Grid:
    rows = [
        [
            *(probe.id, probe.verdict, wording.number(probe.largest)),
            *(wording.settings(probe.params), probe.error or _restored(probe)),
        ]
        for probe in sorted(probes, key=lambda probe: BY_SEVERITY.index(probe.verdict))
        if probe.verdict != "identical"
    ]
    return Grid(["probe", "verdict", "largest difference", "settings", "note"], rows)


def _restored(probe: ProbeFinding) -> str:
    settings = probe.cause and probe.cause.restored_by
    return f"restored by {wording.settings(settings)}" if settings else ""


def _saved_grid(models: list[SavedFinding]) -> Grid:
    rows = [
        [
            *(x.id, x.verdict, x.direction, x.format, words.metric_name(x.metric)),
            *(wording.number(x.saved_score), wording.number(x.loaded_score), x.error or ""),
        ]
        for x in sorted(models, key=lambda model: BY_SEVERITY.index(model.verdict))
        if x.verdict != "identical"
    ]
    return Grid(
        ["model", "verdict", "direction", "format", "metric", "saved", "loaded", "note"], rows
    )


def _old_against_new(case: CaseFinding) -> Chart:
    old, new = zip(*case.pairs, strict=True)
    ends = [min(*old, *new), max(*old, *new)]
    series = [
        Series(wording.counted(len(old), "test row"), old, new, "cloud"),
        Series("no change", ends, ends, "dashed", GREY),
    ]
    notes = []
    if case.movement:
        notes.append(f"Predictions moved by up to {wording.number(case.movement.largest)}.")
    if case.seed_movement and case.seed_movement.largest:
        notes.append(
            f"Another seed moves them by up to {wording.number(case.seed_movement.largest)}."
        )
    classes = case.movement and case.movement.flipped is not None
    shown = "probability of the true class" if classes else "prediction"
    return Chart(case.id, f"old {shown}", f"new {shown}", series, notes)
