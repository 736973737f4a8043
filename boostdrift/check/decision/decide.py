"""The one function that decides. It is pure, and nothing else sets a verdict.

Each branch that ends in a pass asks for a fact. Whatever is not known ends in `review`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from boostdrift.check.decision.acceptance import adds_nothing, entry_for
from boostdrift.check.decision.gate import Gate
from boostdrift.check.decision.rule import Judgement, judge
from boostdrift.check.evidence.values import (
    CaseEvidence,
    CommandEvidence,
    Doubt,
    Evidence,
    Runs,
    SavedEvidence,
    SavedRole,
)
from boostdrift.check.findings import UNCHANGED, Concern, Decision, Reason, Verdict

FAILURES: dict[Verdict, Reason] = {
    "worse": "worse",
    "broken": "broken",
    "not-comparable": "neither-runs",
}
UNUSABLE: dict[Verdict, Reason] = {"broken": "saved-broken", "changed": "saved-changed"}
# A file that the old side could not load either is nothing new, unless it is said to be in use or
# has just been made.
STALE: dict[Verdict, Reason] = {"fixed": "fixed", "not-comparable": "neither-runs"}
# By a saved model's role and verdict: the reason for concern, if there is one.
SAVED_REASONS: dict[SavedRole, dict[Verdict, Reason]] = {
    "deployed": UNUSABLE | STALE,
    "in use": UNUSABLE,
    "replaced": STALE,
    "written": {"broken": "retrain", "changed": "retrain"},
    "native copy": UNUSABLE,
    "pickled copy": {"broken": "retrain", "changed": "saved-changed"},
    # Wrong predictions could go unnoticed if we misjudge what is used. An error could not.
    "unused copy": {"changed": "saved-changed"},
}
REST_DOES_NOT_PASS = (
    "Your `accept` entry covers only the upgrade that it names, and the rest of this change does "
    "not pass by itself."
)


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    passed: bool
    # By id, and for a saved model by its key.
    verdicts: dict[str, Verdict]
    judgements: dict[str, Judgement]
    concerns: tuple[Concern, ...]
    # The ids that block the merge.
    failing: tuple[str, ...]

    def decision_on(self, name: str) -> Decision:
        return _gravest(concern for concern in self.concerns if concern.id == name)


def decide(evidence: Evidence, gate: Gate) -> Ruling:
    judgements = _judgements(evidence.cases, gate)
    verdicts = {case.id: _case_verdict(case, judgements) for case in evidence.cases}
    verdicts |= {command.id: verdict_of(command.runs) for command in evidence.commands}
    verdicts |= {probe.id: verdict_of(probe.runs) for probe in evidence.probes}
    verdicts |= {saved.key: verdict_of(saved.runs) for saved in evidence.saved}

    found = [Concern(x, "review", "not-compared") for x in sorted(evidence.expected - {*verdicts})]
    if not (verdicts or found):
        found.append(Concern("the check", "review", "not-compared", "Nothing was compared."))
    for case in evidence.cases:
        found += _case_concerns(case, verdicts[case.id], judgements.get(case.id), gate)
    for command in evidence.commands:
        found += _command_concerns(command, verdicts)
    for probe in evidence.probes:
        if verdicts[probe.id] in gate.fail_on_probes:
            found.append(
                Concern(probe.id, "fail", "listed", _listed(verdicts[probe.id], "_probes"))
            )
        elif verdicts[probe.id] == "inconclusive":
            found.append(Concern(probe.id, "review", "not-compared"))
    for saved in evidence.saved:
        found += _saved_concerns(saved, verdicts[saved.key])

    concerns = list(_with_acceptances(found, evidence, gate))
    concerns.sort(key=lambda x: (x.accepted is not None, x.decision != "fail"))
    blocking = (x for x in concerns if x.decision == "fail" or gate.block_on_review)
    failing = tuple(dict.fromkeys(x.id for x in blocking if x.accepted is None))
    return Ruling(_gravest(concerns), not failing, verdicts, judgements, tuple(concerns), failing)


def count_moved(cases: Iterable[CaseEvidence]) -> int:
    """The cases that could each raise a false alarm, and so must share its risk."""
    moved = [case for case in cases if case.runs.closeness == "different"]
    return max(1, len({case.pool or case.id for case in moved if not case.represented_by}))


def _judgements(cases: tuple[CaseEvidence, ...], gate: Gate) -> dict[str, Judgement]:
    moved, whole, found = count_moved(cases), {}, {}
    for case in cases:
        if case.scores and len(case.scores) == case.measures:
            margin, cap = case.margin or gate.margin, gate.most_splits(case.rows)
            whole[case.id] = judgement = judge(case.scores, margin, cap, moved)
            found[case.id] = judgement.of_pooled_model(case.id) if case.pool else judgement
    for case in cases:
        if case.is_twin and case.represented_by in whole:
            found[case.id] = replace(whole[case.represented_by], splits=0)
    return found


def verdict_of(runs: Runs) -> Verdict:
    """All that one run on each side can tell."""
    match runs:
        case Runs("ran", "ran", "same"):
            return "identical"
        case Runs("ran", "ran", "rounding"):
            return "rounding"
        case Runs("ran", "ran", "different"):
            return "changed"
        case Runs("ran", "failed" | "timed out"):
            return "broken"
        case Runs("failed", "ran"):
            return "fixed"
        case Runs("failed" | "timed out", "ran" | "failed" | "timed out"):
            return "not-comparable"
    return "inconclusive"


def _case_verdict(case: CaseEvidence, judgements: dict[str, Judgement]) -> Verdict:
    if case.other_data:
        return "not-comparable"
    if case.same_inputs:
        return "identical"
    if (first := verdict_of(case.runs)) != "changed":
        return first
    if case.id in judgements:
        return judgements[case.id].verdict
    stand_in = judgements.get(case.represented_by or "")
    # A large gain puts no bound on the harm of another model's smaller move.
    enough = ("equivalent", "better") if case.is_copy else ("equivalent",)
    is_covered = stand_in is not None and stand_in.verdict in enough
    return "equivalent" if is_covered else "inconclusive"


def _case_concerns(
    case: CaseEvidence, verdict: Verdict, judgement: Judgement | None, gate: Gate
) -> Iterator[Concern]:
    clear = judgement.decisive.reason if judgement and verdict == "inconclusive" else None
    doubts = list(_doubts(case.id, case.doubts))
    # Where the scores or the changed rows already block, it is no news that predictions moved.
    is_explained = clear or (verdict == "worse" and verdict in gate.fail_on)
    if is_explained or any(doubt.reason == "prediction-inputs" for doubt in doubts):
        doubts = [doubt for doubt in doubts if doubt.reason != "not-reproduced"]
    yield from doubts
    if verdict in FAILURES:
        reason = "other-data" if case.other_data else FAILURES[verdict]
        concern = Concern(case.id, "fail", reason, case.other_data)
        if verdict in gate.fail_on:
            yield concern
        elif verdict == "not-comparable":
            yield replace(concern, decision="review")
        else:
            yield replace(concern, accepted="compare.fail_on leaves this verdict out")
    elif verdict in gate.fail_on:
        yield Concern(case.id, "fail", "listed", _listed(verdict))
    elif verdict == "fixed":
        yield Concern(case.id, "review", "fixed")
    elif verdict == "inconclusive" and case.runs.new == "absent":
        yield Concern(case.id, "review", "removed")
    elif clear:
        yield Concern(case.id, "review", clear)
    elif (
        verdict == "inconclusive"
        and (case.scores or judgement)
        and case.runs.closeness == "different"
    ):
        values = (x for measure in case.scores for x in measure.values)
        is_complete = all(x.is_finite for x in values)
        detail = None if is_complete else "On some splits, one side has no score."
        yield Concern(case.id, "review", "noisy", detail)
    elif verdict == "inconclusive" and not case.doubts and (case.is_copy or case.is_twin):
        detail = f"It is judged by the scores of {case.represented_by}."
        yield Concern(case.id, "review", "noisy", detail if case.represented_by else None)
    elif verdict == "inconclusive" and not case.doubts:
        yield Concern(case.id, "review", "over-limit" if case.represented_by else "not-compared")


def _command_concerns(command: CommandEvidence, verdicts: dict[str, Verdict]) -> Iterator[Concern]:
    yield from _doubts(command.id, command.doubts)
    verdict = verdicts[command.id]
    if verdict in FAILURES:
        yield Concern(command.id, "fail", FAILURES[verdict])
    elif verdict == "fixed":
        yield Concern(command.id, "review", "fixed")
    elif verdict == "inconclusive":
        yield Concern(
            command.id, "review", "removed" if command.runs.new == "absent" else "not-compared"
        )
    elif not command.models:
        yield Concern(command.id, "review", "no-model")
    elif verdict == "changed" and all(
        verdicts.get(x, "identical") in UNCHANGED for x in command.models
    ):
        # Where a model moved, the replay's doubts say what that does not explain.
        yield Concern(command.id, "review", "output")


def _saved_concerns(saved: SavedEvidence, verdict: Verdict) -> Iterator[Concern]:
    if verdict == "inconclusive":
        reason: Reason = "removed" if saved.runs.new == "absent" else "not-compared"
        yield Concern(saved.id, "review", reason)
    elif saved.format == "saving" and verdict == "broken":
        yield Concern(saved.id, "fail", "cannot-save")
    elif saved.direction == "rollback" and verdict in UNUSABLE:
        return  # This is reported and does not block, since merging does not need a rollback.
    elif found := SAVED_REASONS[saved.role].get(verdict):
        yield Concern(saved.id, "fail" if found in UNUSABLE.values() else "review", found)


def _doubts(name: str, doubts: tuple[Doubt, ...] | None) -> Iterator[Concern]:
    for doubt in (Doubt("not-compared"),) if doubts is None else doubts:
        yield Concern(name, "review", doubt.reason, doubt.detail)


def _listed(verdict: Verdict, suffix: str = "") -> str:
    return f"compare.fail_on{suffix} lists {verdict}."


def _with_acceptances(found: list[Concern], evidence: Evidence, gate: Gate) -> Iterator[Concern]:
    concerns_of_rest = {
        pins: decide(rest, replace(gate, accept=())).concerns
        for pins, rest in evidence.rests.items()
        if rest != "nothing"
    }
    for concern in found:
        entry, pins = entry_for(concern, gate), gate.accepted_pins(concern.id)
        rest = evidence.rests.get(pins)
        if not gate.entries_for(concern.id):
            yield concern
        elif entry is None:
            yield _with_detail(concern, "To accept this, an entry must give its id in full.")
        elif rest == "nothing" or (
            rest and adds_nothing(concern, evidence, rest, concerns_of_rest[pins])
        ):
            yield replace(concern, accepted=entry.reason)
        else:
            yield _with_detail(concern, REST_DOES_NOT_PASS)


def _with_detail(concern: Concern, sentence: str) -> Concern:
    return replace(concern, detail=f"{concern.detail or ''} {sentence}".lstrip())


def _gravest(concerns: Iterable[Concern]) -> Decision:
    decisions = {concern.decision for concern in concerns if concern.accepted is None}
    return "fail" if "fail" in decisions else "review" if decisions else "pass"
