"""From paired scores to a verdict. docs/method.md gives the reasoning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite

from boostdrift.check.decision.estimates import Estimate, estimate
from boostdrift.check.evidence.scores import PairedScores
from boostdrift.check.findings import BY_SEVERITY, MeasureFinding, Verdict

FIRST_LOOK = 5
SHARE_OF_SKILL = 0.1
SMALLEST_SHARE_OF_MARGIN = 0.25
# These are one-sided risks at each look: of a wrong pass, and of a false alarm in a case and in
# the whole check.
PASS_RISK = 0.01
CASE_ALARM_RISK = 0.005
CHECK_ALARM_RISK = 0.0125
# The risk that some harmless segment sends a case to review. Segments share it by their sizes.
SEGMENT_REVIEW_RISK = 0.05
FEWEST_SEGMENT_ROWS = 30
LARGE_SEGMENT_SHARE = 0.2


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    # Whether more splits can no longer change the verdict.
    final: bool
    # The number of splits that the verdict rests on.
    splits: int
    deciding: MeasureFinding
    measures: list[MeasureFinding]
    # The relative standard deviation of the old side's score in the deciding measure.
    spread: float | None


def looks(cap: int) -> list[int]:
    """The numbers of splits at which the evidence is weighed."""
    doublings = (FIRST_LOOK << step for step in range(cap.bit_length()))
    return [*(count for count in doublings if count < cap), cap]


def judge(scores: Sequence[PairedScores], margin: float, cap: int, moved: int) -> Judgement:
    """The verdict at the first look that is decisive, or else at the last that was reached.

    `moved` counts the cases that are being judged, which share the risk of a false alarm.
    """
    if all(measure.segment is not None for measure in scores):
        scores = [PairedScores("", higher_is_better=False, splits=0, values=()), *scores]
    done = min(measure.splits for measure in scores)
    fewest = min(cap, max(measure.fewest_splits for measure in scores))
    alarm_risk = min(CASE_ALARM_RISK, CHECK_ALARM_RISK / max(moved, 1))
    reached = [look for look in looks(cap) if fewest <= look <= done]
    for look in reached or [done]:
        found = _weigh([x.first(look) for x in scores], margin, alarm_risk, is_last=look == cap)
        if found.final:
            break
    return found if reached else _too_early(found)


def _weigh(
    scores: list[PairedScores], margin: float, alarm_risk: float, is_last: bool
) -> Judgement:
    overall = {x.metric: x for x in scores if x.segment is None}
    segments = [x for x in scores if x.segment is not None]
    judged_rows = sum(x.rows for x in segments if x.rows >= FEWEST_SEGMENT_ROWS)
    # The metrics on all rows take half of the risk, and the segments the other half.
    alarm_risk /= 2 if judged_rows else 1
    margins: dict[str, float] = {}
    weighed = []
    for measure in overall.values():
        found = estimate(measure)
        margins[measure.metric] = _margin(found.skill, margin)
        finding = _finding(measure, found, margins[measure.metric], alarm_risk / len(overall))
        weighed.append((finding, found))
    all_rows = max(x.rows for x in overall.values())
    for measure in segments:
        found, limit = estimate(measure), margins.get(measure.metric, margin)
        if measure.rows < FEWEST_SEGMENT_ROWS:
            finding, is_excused = _undecided(_finding(measure, found, limit, alarm_risk)), True
        else:
            share = measure.rows / judged_rows
            finding = _finding(measure, found, limit, alarm_risk * share)
            size = min(measure.rows / (LARGE_SEGMENT_SHARE * max(all_rows, measure.rows)), 1)
            blocks = _unsettled_segment_blocks(found, limit, share, size, is_last)
            is_excused = finding.verdict == "inconclusive" and not blocks
        weighed.append((replace(finding, too_small=is_excused), found))
    deciding, found = min((x for x in weighed if _can_decide(x[0])), key=_precedence)
    final = is_last or deciding.verdict != "inconclusive"
    findings = [finding for finding, _ in weighed]
    splits = min(x.splits for x in scores)
    return Judgement(deciding.verdict, final, splits, deciding, findings, _known(found.spread))


def _margin(skill: float, margin: float) -> float:
    """A loss of 1% can be all that a weak model has over a constant, so it is allowed less."""
    smallest = SMALLEST_SHARE_OF_MARGIN * margin
    return min(max(SHARE_OF_SKILL * skill, smallest), margin) if isfinite(skill) else smallest


def _finding(
    measure: PairedScores, found: Estimate, margin: float, alarm_risk: float
) -> MeasureFinding:
    loss, narrow, wide = found.loss, found.reach(PASS_RISK), found.reach(alarm_risk)
    verdict: Verdict = "inconclusive"
    if loss > max(margin, wide):
        verdict = "worse"
    elif found.is_complete and loss <= margin and loss + narrow < 2 * margin:
        verdict = "better" if -loss > max(margin, wide) else "equivalent"
    # A loss beyond the margin that is not shown must have an interval that includes zero.
    reach = wide if loss > margin or verdict == "better" else narrow
    change = (-loss if measure.higher_is_better else loss) + 0.0
    # A score that cannot be negative cannot fall by more than all of it.
    lowest = -inf if any(x.old < 0 or x.new < 0 for x in measure.values) else -1.0
    return MeasureFinding(
        metric=measure.metric,
        segment=measure.segment,
        verdict=verdict,
        higher_is_better=measure.higher_is_better,
        old=_known(found.old),
        new=_known(found.new),
        change=_known(change),
        interval=(max(change - reach, lowest), change + reach) if isfinite(reach) else None,
        margin=margin,
    )


def _unsettled_segment_blocks(
    found: Estimate, margin: float, share: float, size: float, is_last: bool
) -> bool:
    """If every unsettled segment blocked, a table with many could hardly ever pass.

    `share` is its share of the risk. `size` is 1 for a large segment, and in proportion below that.
    """
    if not found.is_complete:
        return True
    if not is_last:
        # So far doubt costs only more fits.
        return size == 1 or found.loss > margin
    reach = found.reach(SEGMENT_REVIEW_RISK * share)
    stands_out = found.loss > reach or not isfinite(reach)
    # As segments shrink, this limit grows faster than their noise, so many add little risk.
    return found.loss >= 2 * margin / size or (found.loss > margin and stands_out)


def _can_decide(finding: MeasureFinding) -> bool:
    """A segment can keep a case from passing, but what a pass is called depends on all rows."""
    blocks = finding.verdict in ("worse", "inconclusive") and not finding.too_small
    return finding.segment is None or blocks


def _precedence(weighed: tuple[MeasureFinding, Estimate]) -> tuple[int, float]:
    """The gravest verdict first. Within it, the metrics in order, then the segments by loss."""
    finding, found = weighed
    loss = _known(found.loss) or 0.0
    return BY_SEVERITY.index(finding.verdict), -loss if finding.segment else -inf


def _too_early(found: Judgement) -> Judgement:
    measures = [_undecided(finding) for finding in found.measures]
    return Judgement("inconclusive", False, found.splits, measures[0], measures, None)


def _undecided(finding: MeasureFinding) -> MeasureFinding:
    return replace(finding, verdict="inconclusive", interval=None)


def _known(value: float) -> float | None:
    return value if isfinite(value) else None
