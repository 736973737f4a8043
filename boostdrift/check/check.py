"""A whole check, from two sides to findings."""

from collections.abc import Callable
from dataclasses import replace

from boostdrift.check.decision.decide import Ruling, count_moved, decide
from boostdrift.check.decision.gate import Gate
from boostdrift.check.decision.rule import judge, looks
from boostdrift.check.evidence.collecting import (
    Observed,
    first_looks,
    refuse_idle_globs,
    with_replicates,
)
from boostdrift.check.evidence.replicates import Stopping
from boostdrift.check.evidence.upgrade import Upgrade
from boostdrift.check.evidence.values import CaseEvidence, Rest
from boostdrift.check.explanation.blame import Blame
from boostdrift.check.explanation.summary import summarise, with_causes
from boostdrift.check.findings import Comparison
from boostdrift.check.session import Session, open_session
from boostdrift.sides.pair import Sides
from boostdrift.sides.request import Request


def run_check(
    sides: Sides, request: Request, on_progress: Callable[[Comparison], None] = lambda _: None
) -> Comparison:
    """The causes can take longer than the decision, so `on_progress` gets what is known by then."""
    with open_session(sides.new, request) as session:
        deciding = replace(session, request=replace(request, describe=False))
        observed, gate, ruling = collect_and_decide(sides, deciding)
        refuse_idle_globs(observed, request)
        found = summarise(sides, observed, gate, ruling, session)
        if ruling.decision != "pass" or request.describe or observed.declared:
            on_progress(replace(found, is_complete=False))

        def judge_trial(trial: Sides) -> tuple[Observed, Ruling]:
            seen, _, verdict = collect_and_decide(trial, deciding)
            return seen, verdict

        blame = Blame(sides, observed)
        found = with_causes(found, sides, observed, blame, session)
        if ruling.decision != "pass":
            on_progress(replace(found, is_complete=False))
        return blame.for_concerns(found, ruling, judge_trial)


def collect_and_decide(
    sides: Sides, session: Session, first_split: int = 0
) -> tuple[Observed, Gate, Ruling]:
    upgrade = Upgrade(sides)
    old, new = (side.settings.compare for side in sides.both)
    gate = Gate.stricter_of(old, new, upgrade.entries())
    observed = _collect(sides, gate, session, first_split)
    evidence = observed.evidence()
    ruling = decide(evidence, gate)
    # An `accept` entry does not speak for the rest of the change, which gets a check of its own.
    rests: dict[frozenset[str], Rest] = {}
    for pins in filter(None, {gate.accepted_pins(concern.id) for concern in ruling.concerns}):
        if upgrade.is_all(pins):
            rests[pins] = "nothing"
        elif rest := upgrade.rest_after(pins):
            rests[pins] = _collect(rest, gate, session, first_split).evidence()
    return observed, gate, decide(replace(evidence, rests=rests), gate) if rests else ruling


def _collect(sides: Sides, gate: Gate, session: Session, first_split: int) -> Observed:
    observed = first_looks(sides, session)
    moved = count_moved(seen.evidence for seen in observed.cases)

    def stopping(case: CaseEvidence) -> Stopping:
        margin, cap = case.margin or gate.margin, gate.most_splits(case.rows)
        return Stopping(
            looks(cap), lambda scores: judge(scores, margin, cap, moved).final, first_split
        )

    return with_replicates(observed, stopping, sides, session)
