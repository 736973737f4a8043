"""The details on models: their scores, their causes, and how far their predictions moved."""

from collections.abc import Iterator
from typing import Any

from boostdrift.check.findings import BY_SEVERITY, UNCHANGED, CaseFinding, MeasureFinding, Movement
from boostdrift.report.blocks import Block, Bullets, Fold, Grid, Line, Text, joined, names
from boostdrift.report.content import evidence
from boostdrift.report.content.subjects import loss
from boostdrift.report.wording import (
    amount,
    counted,
    grouped,
    listed,
    metric_name,
    number,
    percent,
    rounded_settings,
    span,
    verdict_name,
)

RATIO_NAMES = {"fit": "fit time", "predict": "predict time", "size": "model size"}
ON_FOLDS = (
    "Where no labels of test rows were seen, both sides were scored on folds of the training rows, "
    "which may leak."
)
ROWS_USED = {
    "splits": "Both sides were trained and scored on the same splits of the data.",
    "test rows": "Each side was refitted on random parts of its training rows, and scored on the "
    "command's own test rows.",
    "folds": ON_FOLDS,
    "seen folds": ON_FOLDS,
}
TESTED_ON = {"splits": "", "test rows": "test rows", "folds": "folds", "seen folds": "folds"}


def by_severity(cases: list[CaseFinding]) -> list[CaseFinding]:
    return sorted(cases, key=lambda case: (BY_SEVERITY.index(case.verdict), -loss(case)))


def score_blocks(cases: list[CaseFinding]) -> Iterator[Block]:
    if moved := [case for case in cases if case.verdict not in UNCHANGED]:
        yield Grid.of(list(map(_score, moved)))
    if scored := [case for case in moved if case.interval]:
        rows = dict.fromkeys(ROWS_USED[each.tested_on] for case in scored for each in case.measures)
        means = (
            "Scores are means over the splits, and the range is where the true change probably "
            "lies."
        )
        yield Line(" ".join([*rows, means]), minor=True)
    if measures := [row for case in moved if case.measures[1:] for row in _measures(case)]:
        yield Fold(f"Every metric and segment ({len(measures)})", [Grid.of(measures)])
    for description, same in grouped(cases[len(moved) :], _sameness).items():
        yield Line(
            (f"{counted(len(same), 'model')} {description}: ", names(x.id for x in same), ".")
        )


def cause_blocks(cases: list[CaseFinding]) -> Iterator[Block]:
    explained = grouped(cases, _explanation)
    if items := [(names(x.id for x in same), ": ", why) for why, same in explained.items() if why]:
        yield Bullets(items)


def movement_blocks(cases: list[CaseFinding]) -> Iterator[Block]:
    if rows := [_movement(case) for case in cases if case.movement and case.verdict != "identical"]:
        yield Grid.of(rows)
    if items := [f"{case.id}: {_differences(case)}." for case in cases if case.differences]:
        yield from (Line("These changed too."), Bullets(items))
    if rows := [_ratios(case) for case in cases if case.ratios]:
        apart = "" if all(x.timed_together for x in cases) else " Some were timed in separate runs."
        note = Line(f"Each figure is the new side's divided by the old side's.{apart}", minor=True)
        yield Fold("Time and size", [Grid.of(rows), note])


def _score(case: CaseFinding) -> dict[str, Text]:
    # `case.old` and `case.new` may be from one split, which can point the other way by chance.
    measure = evidence.deciding_measure(case)
    segment = evidence.segment_of(case, measure)
    return {
        "model": case.id,
        "verdict": verdict_name(case.verdict),
        "metric": metric_name(case.metric) + segment if case.metric else "",
        "old": number(measure.old) if measure else "",
        "new": number(measure.new) if measure else "",
        "change": percent(case.change),
        "range": span(case.interval),
        "margin": amount(measure.margin) if measure else "",
        "splits": str(case.replicates or ""),
        "scored on": TESTED_ON[measure.tested_on] if measure else "",
    }


def _measures(case: CaseFinding) -> Iterator[dict[str, Text]]:
    for measure in case.measures:
        yield {
            "model": case.id,
            "metric": metric_name(measure.metric),
            "rows": measure.segment or "all",
            "verdict": _measure_verdict(measure),
            "old": number(measure.old),
            "new": number(measure.new),
            "change": percent(measure.change),
            "range": span(measure.interval),
        }


def _measure_verdict(measure: MeasureFinding) -> str:
    if measure.too_small:
        return "too few rows"
    return verdict_name(measure.verdict) + " (need not pass)" * (
        measure.role != "decides" and measure.verdict == "inconclusive"
    )


def _sameness(case: CaseFinding) -> str:
    if case.skipped:
        return "out of the change's reach, and so not fitted"
    if case.verdict == "rounding":
        return "with the same predictions apart from rounding"
    return "with identical predictions"


def _explanation(case: CaseFinding) -> Text:
    responsible = f"The change comes from {listed(case.responsible)}." if case.responsible else ""
    return joined([evidence.errors(case), responsible, *evidence.causes(case)])


def _movement(case: CaseFinding) -> dict[str, Text]:
    return {
        "model": case.id,
        "largest move": _move(case.movement),
        "with only a new seed": _move(case.seed_movement),
        "score with only a new seed": percent(case.seed_change),
        "score's spread over splits": amount(case.split_spread) if case.split_spread else "",
    }


def _move(movement: Movement | None) -> str:
    if movement is None:
        return ""
    parts = [f"{movement.largest:.3g}" if movement.largest else "none"]
    if movement.flipped is not None:
        parts.append(f"{amount(movement.flipped)} of rows change class")
    if flagged := evidence.flagged(movement):
        parts.append(flagged)
    return "; ".join(parts)


def _differences(case: CaseFinding) -> str:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return rounded_settings(value)
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    return "; ".join(
        f"{x} {text(old)} -> {text(new)}" for x, (old, new) in case.differences.items()
    )


def _ratios(case: CaseFinding) -> dict[str, Text]:
    row: dict[str, Text] = {"model": case.id}
    for name, label in RATIO_NAMES.items():
        row[label] = f"{case.ratios[name]:.2f}x" if name in case.ratios else ""
    return row
