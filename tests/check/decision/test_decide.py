"""The deciding function, on evidence that is made up."""

from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boostdrift.check.decision.decide import decide
from boostdrift.check.decision.gate import Gate, loosenings
from boostdrift.check.evidence.scores import PairedScores, SplitScore
from boostdrift.check.evidence.values import (
    CaseEvidence,
    CommandEvidence,
    Doubt,
    Evidence,
    ProbeEvidence,
    Runs,
    SavedEvidence,
    SavedRole,
)
from boostdrift.settings.options import Acceptance, CompareOptions

SAME, MOVED = Runs("ran", "ran", "same"), Runs("ran", "ran", "different")
BROKEN, FIXED, NEITHER = Runs("ran", "failed"), Runs("failed", "ran"), Runs("failed", "failed")
GONE = Runs("ran", "absent")
PIN = "xgboost==3.4.1"


def gate(old=None, **new):
    before, after = CompareOptions(**new if old is None else old), CompareOptions(**new)
    return Gate.stricter_of(before, after, tuple(after.accept))


def scores(loss, noise=0.001, splits=40, metric="rmse"):
    new = (1 + loss + noise * (-1) ** n for n in range(splits))
    values = tuple(SplitScore(n, 1.0, x, baseline=2.0, new_rows=100) for n, x in enumerate(new))
    return PairedScores(metric, False, splits, values)


def case(runs=SAME, *measures, name="a", **more):
    return CaseEvidence(name, runs, **{"doubts": ()} | more).with_scores(measures)


def evidence(cases=(), commands=(), probes=(), saved=(), rest=None):
    expected = [x.id for x in (*cases, *commands, *probes)] + [x.key for x in saved]
    parts = map(tuple, (cases, commands, probes, saved))
    return Evidence(frozenset(expected), *parts, {frozenset([PIN]): rest} if rest else {})


@pytest.mark.parametrize(
    ("given_case", "verdict", "decision"),
    [
        (case(SAME), "identical", "pass"),
        (case(Runs(), same_inputs=True), "identical", "pass"),
        (case(Runs("ran", "ran", "rounding")), "rounding", "pass"),
        (case(MOVED, scores(0.001)), "equivalent", "pass"),
        (case(MOVED, scores(-0.05)), "better", "pass"),
        (case(MOVED, scores(0.05)), "worse", "fail"),
        (case(MOVED, scores(0), scores(0.05, metric="mae")), "worse", "fail"),
        (case(MOVED, scores(0.05), margin=0.1), "equivalent", "pass"),
        (case(MOVED, scores(0, noise=0.5)), "inconclusive", "review"),
        (case(MOVED), "inconclusive", "review"),
        (case(Runs()), "inconclusive", "review"),
        (case(GONE), "inconclusive", "review"),
        (case(FIXED), "fixed", "review"),
        (case(SAME, doubts=(Doubt("crashed-once"),)), "identical", "review"),
        (case(BROKEN), "broken", "fail"),
        (case(NEITHER), "not-comparable", "fail"),
        (case(Runs("timed out", "ran")), "not-comparable", "fail"),
        (case(Runs(), other_data="The tables differ."), "not-comparable", "fail"),
    ],
)
def test_a_cases_verdict_and_decision(given_case, verdict, decision):
    ruling = decide(evidence([given_case]), gate())
    assert (ruling.verdicts["a"], ruling.decision) == (verdict, decision)
    assert ruling.passed == (decision == "pass") == (not ruling.failing)


def test_a_small_table_gets_more_splits_unless_both_sides_set_the_number():
    assert [gate().most_splits(rows) for rows in (999, 1000)] == [160, 40]
    assert [gate(old, max_replicates=10).most_splits(600) for old in (None, {})] == [10, 160]


def test_no_evidence_at_all_is_no_pass():
    assert decide(evidence(), gate()).decision == "review"


@pytest.mark.parametrize(
    ("loss", "is_copy", "decision"),
    [(0, False, "pass"), (0.05, True, "review"), (-0.05, False, "review"), (-0.05, True, "pass")],
)
def test_a_model_that_was_not_refitted_follows_the_one_that_stands_for_it(loss, is_copy, decision):
    cases = [case(MOVED, scores(loss)), case(MOVED, name="b", represented_by="a", is_copy=is_copy)]
    assert decide(evidence(cases), gate()).decision_on("b") == decision


@pytest.mark.parametrize(
    ("runs", "models", "reasons"),
    [
        (SAME, [case()], []),
        (SAME, [], ["no-model"]),
        (MOVED, [case()], ["output"]),
        (MOVED, [case(MOVED, scores(0))], []),
        (BROKEN, [], ["broken"]),
        (FIXED, [], ["fixed"]),
        (GONE, [], ["removed"]),
    ],
)
def test_a_commands_concerns(runs, models, reasons):
    command = CommandEvidence("train", runs, tuple(x.id for x in models), ())
    assert [x.reason for x in decide(evidence(models, [command]), gate()).concerns] == reasons


@pytest.mark.parametrize(
    ("direction", "role", "if_broken", "if_moved", "if_stale"),
    [
        ("forward", "deployed", "fail", "fail", "review"),
        ("forward", "in use", "fail", "fail", "pass"),
        ("forward", "written", "review", "review", "pass"),
        ("forward", "native copy", "fail", "fail", "pass"),
        ("forward", "pickled copy", "review", "fail", "pass"),
        ("forward", "unused copy", "pass", "fail", "pass"),
        ("rollback", "deployed", "pass", "pass", "review"),
        ("rollback", "replaced", "pass", "pass", "review"),
        ("rollback", "native copy", "pass", "pass", "pass"),
    ],
)
def test_a_saved_models_decision(direction, role, if_broken, if_moved, if_stale):
    expected = {SAME: "pass", BROKEN: if_broken, MOVED: if_moved, GONE: "review"}
    for runs, decision in (expected | {NEITHER: if_stale, FIXED: if_stale}).items():
        saved = SavedEvidence("saved/m", direction, "pickle", role, runs)
        assert decide(evidence([case()], saved=[saved]), gate()).decision == decision


def test_a_model_that_only_the_old_side_can_save_fails():
    saved = SavedEvidence("saved/m", "forward", "saving", "pickled copy", BROKEN)
    (concern,) = decide(evidence([case()], saved=[saved]), gate()).concerns
    assert (concern.decision, concern.reason) == ("fail", "cannot-save")


def test_a_review_blocks_unless_both_sides_say_otherwise():
    unsure = evidence([case(FIXED)])
    assert not decide(unsure, gate(fail_on=["worse", "broken"])).passed
    assert not decide(unsure, gate({}, block_on_review=False)).passed
    ruling = decide(unsure, gate(block_on_review=False))
    assert (ruling.decision, ruling.passed) == ("review", True)


def test_a_change_cannot_loosen_its_own_gate():
    looser = {"margin": 0.5, "fail_on": ["broken"], "max_replicates": 3}
    assert decide(evidence([case(MOVED, scores(0.05))]), gate({}, **looser)).decision == "fail"
    assert loosenings(CompareOptions(), CompareOptions(**looser)) == [
        "compare.margin rises from 0.01 to 0.5.",
        "compare.max_replicates falls to 3.",
        "compare.fail_on drops worse, not-comparable.",
    ]


WORSE = case(MOVED, scores(0.05))


@pytest.mark.parametrize(
    ("glob", "given_case", "rest", "decision"),
    [
        ("*", WORSE, "nothing", "pass"),
        ("b", WORSE, "nothing", "fail"),
        ("*", WORSE, None, "fail"),
        ("*", WORSE, evidence([case(SAME)]), "pass"),
        ("*", WORSE, evidence([case(MOVED, scores(0))]), "pass"),
        ("*", WORSE, evidence([case(SAME), case(BROKEN, name="b")]), "pass"),
        ("*", WORSE, evidence([WORSE]), "fail"),
        ("*", WORSE, evidence([case(FIXED)]), "fail"),
        ("*", WORSE, evidence([case(Runs("timed out", "ran"))]), "fail"),
        ("*", WORSE, evidence([case(SAME, name="b")]), "fail"),
        ("*", case(BROKEN), evidence([case(NEITHER)]), "pass"),
        ("*", case(BROKEN), evidence([case(BROKEN)]), "fail"),
        ("*", case(GONE), evidence([case(GONE)]), "review"),
        ("*", case(Runs()), "nothing", "review"),
        ("*", case(NEITHER), "nothing", "fail"),
        ("a", case(Runs()), "nothing", "pass"),
    ],
)
def test_an_acceptance_covers_its_own_cases_and_upgrade(glob, given_case, rest, decision):
    accept = [Acceptance(glob, PIN, "It is expected.")]
    assert decide(evidence([given_case], rest=rest), gate(accept=accept)).decision == decision


# Most parts pass, or else the rest of a check would hide a part that wrongly comes to pass.
any_runs = st.sampled_from([SAME, SAME, SAME, MOVED, MOVED, BROKEN, FIXED, NEITHER, GONE])
any_doubts = st.sampled_from([(), (), (), (Doubt("crashed-once"),)])
any_scores = st.builds(
    scores,
    st.sampled_from([-0.05, 0, 0.012, 0.05]),
    st.sampled_from([0.001, 0.02, 0.3]),
    st.sampled_from([5, 40]),
)


@st.composite
def any_evidence(draw):
    cases = [
        case(
            draw(any_runs),
            *(
                replace(x, metric=str(n))
                for n, x in enumerate(draw(st.lists(any_scores, max_size=2)))
            ),
            name=name,
            doubts=draw(any_doubts),
            represented_by=draw(st.sampled_from([None, "a"])),
            is_twin=draw(st.booleans()),
        )
        for name in "ab"[: draw(st.integers(1, 2))]
    ]
    command = st.builds(CommandEvidence, st.just("c"), any_runs, st.just(("a",)), any_doubts)
    saved = st.builds(
        SavedEvidence,
        st.just("saved/m"),
        st.sampled_from(["forward", "rollback"]),
        st.sampled_from(["native", "pickle"]),
        st.sampled_from(get_args(SavedRole)),
        any_runs,
    )
    probe = st.builds(ProbeEvidence, st.just("probes/p"), any_runs)
    rest = draw(st.none() | any_runs.map(lambda runs: evidence([case(runs)])))
    others = (draw(st.lists(x, max_size=1)) for x in (command, probe, saved))
    return evidence(cases, *others, rest=rest)


def with_less_known(item):
    for name in ("old", "new", "closeness"):
        yield replace(item, runs=replace(item.runs, **{name: None}))
    for name in ("doubts", "models", "represented_by", "same_inputs", "other_data"):
        if getattr(item, name, None) is not None:
            yield replace(item, **{name: None})
    measures = getattr(item, "scores", ())
    for at, measure in enumerate(measures):
        for rest in ([], *([measure.first(n)] for n in (0, 3, 5, 12, 20))):
            yield replace(item, scores=(*measures[:at], *rest, *measures[at + 1 :]))


def with_less(whole):
    for pins, rest in whole.rests.items():
        yield replace(whole, rests={})
        yield from (replace(whole, rests={pins: x}) for x in with_less(rest))
    for part in ("cases", "commands", "probes", "saved"):
        items = getattr(whole, part)
        for at, item in enumerate(items):
            for rest in ([], *([x] for x in with_less_known(item))):
                yield replace(whole, **{part: (*items[:at], *rest, *items[at + 1 :])})


any_options = st.sampled_from(
    [{}, {"fail_on_probes": ["changed", "broken"]}, {"accept": [Acceptance("*", PIN, "Known")]}]
)


@settings(max_examples=150)
@given(any_evidence(), any_options, st.data())
def test_taking_evidence_away_never_makes_a_pass(whole, options, data):
    was_blocked = decide(whole, gate(**options)).decision != "pass"
    for _ in range(3):
        lesser = list(with_less(whole))
        if was_blocked:
            assert [x for x in lesser if decide(x, gate(**options)).decision == "pass"] == []
        whole = data.draw(st.sampled_from([*lesser, whole]))
        was_blocked = decide(whole, gate(**options)).decision != "pass"
