"""A whole check, from two sides to findings."""

from boostdrift.comparison.decision.decide import Ruling, count_moved, decide
from boostdrift.comparison.decision.gate import Gate
from boostdrift.comparison.decision.rule import judge, looks
from boostdrift.comparison.evidence.collecting import Observed, first_looks, with_replicates
from boostdrift.comparison.evidence.replicates import Stopping
from boostdrift.comparison.evidence.values import CaseEvidence
from boostdrift.comparison.explanation.summary import summarise
from boostdrift.comparison.findings import Comparison
from boostdrift.comparison.session import Session, open_session
from boostdrift.comparison.sides.pair import Sides
from boostdrift.comparison.sides.request import Request


def run_check(sides: Sides, request: Request) -> Comparison:
    with open_session(sides.new, request) as session:
        observed, gate, ruling = collect_and_decide(sides, session)
        return summarise(sides, observed, gate, ruling, session)


def collect_and_decide(sides: Sides, session: Session) -> tuple[Observed, Gate, Ruling]:
    gate = Gate.stricter_of(sides.old.settings.compare, sides.new.settings.compare)
    observed = first_looks(sides, session)
    moved = count_moved(seen.evidence for seen in observed.cases)

    def stopping(case: CaseEvidence) -> Stopping:
        margin, cap = case.margin or gate.margin, gate.most_splits(case.rows)
        return Stopping(looks(cap), lambda scores: judge(scores, margin, cap, moved).final)

    observed = with_replicates(observed, stopping, sides, session)
    return observed, gate, decide(observed.evidence(sides), gate)
