"""The part of a comparison's report that is about its cases."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from boostdrift.comparison.findings import UNCHANGED, CaseFinding, Movement
from boostdrift.report.blocks import Block, Bullets, Grid, Heading, Paragraph
from boostdrift.report.wording import (
    counted,
    grouped,
    number,
    percent,
    rounded_settings,
    settings,
    span,
)
from boostdrift.support.lists import some

RATIO_NAMES = {"fit": "fit time", "predict": "predict time", "size": "model size"}


def case_blocks(cases: list[CaseFinding]) -> Iterator[Block]:
    loud = [case for case in cases if case.verdict not in UNCHANGED]
    if loud:
        header = ["case", "verdict", "mean change", "interval", "replicates", "declared split"]
        yield Grid(header, [_row(case) for case in loud])
    if folded := _folded(cases):
        yield Paragraph(folded)
    errors = grouped((case.id, case.error) for case in loud if case.error)
    causes = grouped((case.id, text) for case in loud if (text := _cause(case)))
    warnings = grouped((case.id, text) for case in cases for text in case.new_warnings)
    deprecations_first = sorted(warnings.items(), key=lambda x: "deprecat" not in x[0].lower())
    for title, lines in (
        ("Errors", [f"{some(ids)}: {text}" for text, ids in errors.items()]),
        ("Why", [f"{some(ids)}: {text}" for text, ids in causes.items()]),
        ("New warnings", [f"{some(ids)}: {text}" for text, ids in deprecations_first]),
        (
            "Too noisy to settle within the cap on replicates",
            [_ruled_out(x) for x in loud if x.verdict == "inconclusive"],
        ),
        ("Also changed", [f"{x.id}: {_differences(x)}." for x in cases if x.differences]),
    ):
        if lines:
            yield from (Heading(title), Bullets(lines))
    if moved := [case for case in loud if case.movement]:
        yield Heading("How far predictions moved, and at what cost")
        header = ["case", "largest move", "with a new seed", *RATIO_NAMES.values()]
        yield Grid(
            header, [[x.id, _move(x.movement), _move(x.seed_movement), *_ratios(x)] for x in moved]
        )
    if costs := _costs(cases):
        yield Paragraph(costs)


def _row(case: CaseFinding) -> list[str]:
    old, new = (number(score) or "fails" for score in (case.old, case.new))
    judged = [percent(case.change), span(case.interval), str(case.replicates or "")]
    return [case.id, case.verdict, *judged, f"{case.metric} {old} → {new}" if case.metric else ""]


def _folded(cases: list[CaseFinding]) -> str:
    parts = []
    if same := [case for case in cases if case.verdict == "identical"]:
        skipped = sum(case.skipped for case in same)
        unfitted = (
            f" ({skipped} not fitted: same libraries, settings, code and data)" if skipped else ""
        )
        parts.append(f"{counted(len(same), 'case')} identical{unfitted}.")
    if rounded := [case.id for case in cases if case.verdict == "rounding"]:
        parts.append(f"Different by rounding alone: {some(rounded)}.")
    return " ".join(parts)


def _cause(case: CaseFinding) -> str:
    parts = [f"due to {' and '.join(case.responsible)}"] if case.responsible else []
    if not case.repeatable:
        parts.append("two fits on the old side differ too, so seed all of its randomness")
    elif case.cause and case.cause.restored_by:
        parts.append(f"restored by params: {settings(case.cause.restored_by)}")
    elif case.cause:
        parts.append("no setting explains it")
    return "; ".join(parts)


def _ruled_out(case: CaseFinding) -> str:
    if case.interval is None:
        return f"{case.id}: too few replicates could be run."
    least, most = sorted(-end if case.higher_is_better else end for end in case.interval)
    parts = [f"a loss above {_size(most)} is ruled out" if most > 0 else "any loss is ruled out"]
    if least > 0:
        parts.insert(0, f"probably worse, by {_size(case.change or 0)} on average")
    parts.append(f"its score varies by {_size(case.split_spread or 0)} between replicates")
    if case.seed_change is not None:
        effect = f"moves it by {_size(case.seed_change)}" if case.seed_change else "does nothing"
        parts.append(f"a new seed alone {effect}")
    return f"{case.id}: {'; '.join(parts)}."


def _size(share: float) -> str:
    return percent(abs(share)).lstrip("+")


def _differences(case: CaseFinding) -> str:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return rounded_settings(value)
        return ", ".join(value) if isinstance(value, list) else str(value)

    return "; ".join(
        f"{name} {text(old)} → {text(new)}" for name, (old, new) in case.differences.items()
    )


def _move(movement: Movement | None) -> str:
    if movement is None:
        return ""
    if not movement.largest:
        return "no change"
    flips = "" if movement.flipped is None else f", {movement.flipped:.1%} of labels"
    return f"{movement.largest:.3g}{flips}"


def _ratios(case: CaseFinding) -> list[str]:
    return [f"{case.ratios[name]:.2f}x" if name in case.ratios else "-" for name in RATIO_NAMES]


def _costs(cases: list[CaseFinding]) -> str:
    parts = [
        f"{label} {median(ratios):.2f}x"
        for name, label in RATIO_NAMES.items()
        if (ratios := [case.ratios[name] for case in cases if name in case.ratios])
    ]
    apart = "" if all(x.timed_together for x in cases) else " Some were timed in separate runs."
    return f"New over old, median of the cases: {', '.join(parts)}.{apart}" if parts else ""
