"""From paired scores to a verdict. docs/method.md gives the reasoning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite

from boostdrift.check.decision.estimates import Estimate, estimate
from boostdrift.check.evidence.scores import PairedScores
from boostdrift.check.findings import BY_SEVERITY, POOLED_MODEL, MeasureFinding, Reason, Verdict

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
PASSES = ("equivalent", "better")


@dataclass(frozen=True)
class Weighed:
    """One measure at one look."""

    finding: MeasureFinding
    estimate: Estimate
    # Whether it keeps the case from passing.
    blocks: bool
    # Why a result that is clear still goes to review. More splits would not change that.
    reason: Reason | None = None


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    # Whether more splits can no longer change the verdict.
    final: bool
    # The number of splits that the verdict rests on.
    splits: int
    # The measure that decides, and all measures.
    decisive: Weighed
    weighed: list[Weighed]

    @property
    def deciding(self) -> MeasureFinding:
        return self.decisive.finding

    @property
    def measures(self) -> list[MeasureFinding]:
        return [each.finding for each in self.weighed]

    @property
    def spread(self) -> float | None:
        """The relative standard deviation of the old side's score in the deciding measure."""
        return _known(self.decisive.estimate.spread)

    def of_pooled_model(self, name: str) -> "Judgement":
        """It shares the result on all rows, unless it passes alone while another model blocks."""
        pooled = [each for each in self.weighed if _is_pooled_model(each.finding)]
        own = [each for each in pooled if each.finding.segment == f"{POOLED_MODEL}={name}"]
        shared = [each for each in self.weighed if not _is_pooled_model(each.finding)]
        alone = [each for each in own if each.finding.role == "decides"]
        passes = all(each.finding.verdict in PASSES for each in alone)
        if alone and passes and _blocks(pooled) and not _blocks(own):
            decisive = alone[0]
        else:
            decisive = _decisive([*shared, *own])
        verdict = decisive.finding.verdict
        return replace(self, verdict=verdict, decisive=decisive, weighed=[*shared, *own])


def looks(cap: int) -> list[int]:
    """The numbers of splits at which the evidence is weighed."""
    doublings = (FIRST_LOOK << step for step in range(cap.bit_length()))
    return [*(count for count in doublings if count < cap), cap]


def judge(scores: Sequence[PairedScores], margin: float, cap: int, moved: int) -> Judgement:
    """The verdict at the first look that is decisive, or else at the last that was reached.

    `moved` counts the cases that are being judged, which share the risk of a false alarm.
    """
    if not any(measure.segment is None and measure.role == "decides" for measure in scores):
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
    others = sum(measure.role != "decides" for measure in overall.values())
    for measure in overall.values():
        found = estimate(measure)
        limit = margins[measure.metric] = _margin(found.skill, margin)
        finding = _finding(measure, found, limit, alarm_risk / len(overall))
        blocks = measure.role == "decides" or _shows_harm(finding, found, 1 / others, 1, is_last)
        weighed.append(_with_standing(finding, found, blocks, is_last))
    all_rows = max(x.rows for x in overall.values())
    for measure in segments:
        found, limit = estimate(measure), margins.get(measure.metric, margin)
        if measure.rows < FEWEST_SEGMENT_ROWS:
            finding, blocks = _undecided(_finding(measure, found, limit, alarm_risk)), False
        else:
            share = measure.rows / judged_rows
            finding = _finding(measure, found, limit, alarm_risk * share)
            size = min(measure.rows / (LARGE_SEGMENT_SHARE * max(all_rows, measure.rows)), 1)
            # So far doubt costs only more fits, so a large segment gets them until it is settled.
            waits = size == 1 and measure.role == "decides" and not _is_pooled_model(finding)
            blocks = (waits and not is_last) or _shows_harm(finding, found, share, size, is_last)
        is_excused = finding.verdict == "inconclusive" and not blocks
        weighed.append(
            _with_standing(replace(finding, too_small=is_excused), found, blocks, is_last)
        )
    decisive = _decisive(weighed)
    verdict = decisive.finding.verdict
    is_open = any(each.blocks and not each.reason for each in weighed)
    final = is_last or verdict == "worse" or not is_open
    return Judgement(verdict, final, min(x.splits for x in scores), decisive, weighed)


def _with_standing(
    finding: MeasureFinding, found: Estimate, blocks_if_unsure: bool, is_last: bool
) -> Weighed:
    """Allows for what the measure's role and its rows are able to show."""
    reason: Reason | None = None
    verdict, on_folds = finding.verdict, finding.tested_on in ("folds", "seen folds")
    if verdict == "worse" and finding.tested_on == "seen folds":
        reason = "untested"
    elif verdict == "worse" and finding.role == "advises":
        reason = "objective"
    elif on_folds and verdict in PASSES and -found.loss > finding.margin and not finding.segment:
        # Prepared rows may leak, and a model that makes more use of a leak looks better on them.
        if verdict != "better" and not is_last:
            return Weighed(replace(finding, verdict="inconclusive"), found, True)
        reason = "untested"
    if reason:
        return Weighed(replace(finding, verdict="inconclusive"), found, True, reason)
    blocks = verdict == "worse" or (verdict == "inconclusive" and blocks_if_unsure)
    return Weighed(finding, found, blocks)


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
        role=measure.role,
        tested_on=measure.tested_on,
        rows=measure.rows,
    )


def _shows_harm(
    finding: MeasureFinding, found: Estimate, share: float, size: float, is_last: bool
) -> bool:
    """For a segment, or a metric that need not pass. If doubt blocked, few cases could pass.

    `share` is its share of the risk. `size` is 1 for a large segment, and in proportion below that.
    """
    if not found.is_complete:
        return True
    if not found.loss > finding.margin:
        return False
    reach = found.reach(SEGMENT_REVIEW_RISK * share)
    stands_out = found.loss > reach or not isfinite(reach)
    # As segments shrink, this limit grows faster than their noise, so many add little risk. A
    # metric that moves in steps can pass it on the luck of a row or two.
    is_large = found.loss >= 2 * finding.margin / size and finding.role != "warns"
    return not is_last or stands_out or is_large


def _decisive(weighed: list[Weighed]) -> Weighed:
    """Any measure can keep a case from passing, but only some can say what a pass is called."""
    able = [
        each
        for each in weighed
        if each.blocks or (each.finding.segment is None and each.finding.role == "decides")
    ]
    return min(able, key=_precedence)


def _precedence(weighed: Weighed) -> tuple[int, bool, float]:
    """The gravest verdict first. Within it, the metrics in order, then the segments by loss."""
    finding, loss = weighed.finding, _known(weighed.estimate.loss) or 0.0
    return (
        BY_SEVERITY.index(finding.verdict),
        not weighed.reason,
        -loss if finding.segment else -inf,
    )


def _blocks(weighed: list[Weighed]) -> bool:
    return any(each.blocks for each in weighed)


def _is_pooled_model(finding: MeasureFinding) -> bool:
    return (finding.segment or "").startswith(f"{POOLED_MODEL}=")


def _too_early(found: Judgement) -> Judgement:
    weighed = [Weighed(_undecided(finding), Estimate(), True) for finding in found.measures]
    return Judgement("inconclusive", False, found.splits, weighed[0], weighed)


def _undecided(finding: MeasureFinding) -> MeasureFinding:
    return replace(finding, verdict="inconclusive", interval=None)


def _known(value: float) -> float | None:
    return value if isfinite(value) else None
