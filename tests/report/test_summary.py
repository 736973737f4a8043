"""The first lines of a report: the decision, the reason, the cause and the next step."""

import re
import shlex
from dataclasses import replace
from fnmatch import fnmatchcase
from html import unescape

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from boostdrift.check.findings import CaseFinding, CommandFinding, Concern
from boostdrift.commands.findings import MetricChange
from tests.report import samples
from tests.report.samples import MODEL, REASONS, blocked, comparison, delivered, judged, printed


def test_a_loss_reads_as_decision_reason_cause_and_next_step():
    assert printed(blocked("worse")).splitlines()[:5] == [
        "FAIL  pandas 2.3.3 -> 3.0.0 makes the model in train.py worse.",
        "Log loss is 11% higher (between 9% and 13%, over 5 splits).",
        "Cause: 15 of 18 columns no longer reach the model: "
        f"{', '.join(samples.LOST[:6])} and 9 more.",
        "Next: fix how train.py prepares these columns. "
        "Or stay on pandas 2.3.3: the rest was tried, and passes.",
        "To find the newest release that passes, run: "
        "boostdrift history pandas 2.3.3 3.0.0 -- python train.py",
    ]


@pytest.mark.parametrize("reason", REASONS)
def test_every_reason_leads_with_its_decision_and_has_a_next_step(reason, tmp_path):
    found = blocked(reason)
    texts, word = delivered(found, tmp_path), found.decision.upper()
    first, *others = texts["terminal"].splitlines()
    assert first.startswith(f"{word}  ")
    assert not re.search(r"[{}]|package-\d", first)
    assert any(line.startswith("Next: ") for line in others[:4])
    assert len(others) < 15
    assert texts["md"].startswith(f"**{word}: ")
    assert "**Next:** " in texts["md"].partition("<details>")[0]
    assert f"<title>{word}: " in texts["html"]


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("broken", "At train.py:21, the new side fails: ValueError: could not convert"),
        ("broken", "(the move of 51 packages) stops the command"),
        ("broken", "Which package is behind this is not known."),
        ("neither-runs", "At train.py:8, the old side fails: KeyError: 'carrier'. At train.py:21"),
        ("listed", "Next: set `max_bin=256` on the model at train.py:12."),
        ("noisy", "1.2% higher (between 2% lower and 4.5% higher, over 40 splits)"),
        ("noisy", "These changed: base_score 0.5 -> null."),
        ("saved-changed", "AUC is 0.9100 where it was saved, and 0.5500 where it was loaded"),
        ("retrain", "Next: retrain before deploying."),
        ("fixed", "The old side fails: TypeError: unexpected X_val."),
        ("unpaired-rows", "trained on 870 rows in place of 900"),
        ("output", "    old: top: AA 12\n    new: top: AA 12.0\n"),
        ("output", "auc in metrics.json: 0.713 -> 0.589"),
    ],
)
def test_the_particulars_are_shown_without_verbose(reason, expected):
    assert expected in printed(blocked(reason))


def test_concerns_with_one_reason_are_grouped_and_the_gravest_leads():
    found = samples.several()
    lines = printed(replace(found, concerns=found.concerns[::-1])).splitlines()
    assert lines[0].startswith("FAIL  ")
    assert [x.split(":")[0] for x in lines if x.startswith("Also")] == [
        "Also failing",
        "Also to review",
    ]
    lines = printed(found).splitlines()
    assert "makes 6 models worse" in lines[0]
    assert lines[1].startswith("mae/depth_6: MAE is 30% higher")
    assert "Next: add `{max_bin: 256}` to the case's params." in lines
    held = printed(replace(found, hold_back={"xgboost": "3.2.0"}))
    assert "to the case's params. Or stay on xgboost 3.2.0.\n" in held


def test_a_loss_in_one_segment_names_it():
    case = judged("churn", "worse", -0.2, (-0.3, -0.1), "auc")
    overall = replace(case.measures[0], change=0.0, verdict="equivalent")
    case = replace(case, measures=[overall, replace(case.measures[0], segment="region=north")])
    text = printed(comparison("fail", cases=[case], concerns=[Concern("churn", "fail", "worse")]))
    assert "AUC for region=north is 20% lower (between 10% and 30%, over 5 splits)." in text


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"only": ["mae/*"]}, "Narrowed by --only to mae/*."),
        ({"loosened": ["compare.margin rises."]}, "stricter ones were used. compare.margin rises."),
        ({"passed": True}, "Your settings let a review through."),
        ({"moved_pins": {"new": {"scipy": ["1", "2"]}}}, "scipy must move too."),
    ],
)
def test_the_headline_says_what_qualifies_it(change, expected):
    assert expected in printed(replace(blocked("noisy"), **change)).splitlines()[0]


def test_an_accepted_loss_is_in_the_headline_and_is_not_called_harmless():
    accepted = [Concern(MODEL, "fail", "worse", accepted="We expect it")]
    text = printed(replace(blocked("worse"), decision="pass", passed=True, concerns=accepted))
    assert text.splitlines()[0].endswith(f"what you accepted. Accepted: {MODEL} (We expect it).")
    assert "11% higher" in text
    assert "accept:" not in text


def test_a_pass_is_short_and_says_what_it_means(tmp_path):
    texts = delivered(samples.passing(), tmp_path)
    assert len(texts["terminal"].splitlines()) <= 10
    for expected in (
        "within the margin (at most 1%) and a loss of twice the margin is ruled out",
        "a rollback would predict wrongly",
        "rows flagged at 0.25: 53 -> 80",
        "too few rows to tell: region=isles",
        "Next: merge it.",
        "uv.lock on Python 3.12",
    ):
        assert expected in texts["terminal"]


def test_a_pass_never_shows_an_alarming_word_or_one_splits_score(tmp_path):
    texts = delivered(samples.passing(), tmp_path, verbose=True)
    page = unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", texts["html"], flags=re.S))
    for text in (texts["terminal"], texts["md"], page):
        assert "stops working" in text
        assert not re.search("broken|0.6133", text)


def test_a_narrowed_pass_does_not_say_to_merge():
    assert "without --only before you merge" in printed(replace(samples.passing(), only=["a/*"]))


def test_a_decision_without_a_reason_is_never_shown_as_a_pass():
    with pytest.raises(ValueError, match="no concern"):
        printed(comparison("fail"))


def test_a_command_says_how_much_of_it_was_judged():
    scores = [MetricChange("metrics.json", "auc", 0.75, 0.71)]
    command = CommandFinding(
        "train", "make", "changed", "pass", models=200, moved=30, refitted=10, repeatable=False,
        metrics=scores,
    )  # fmt: skip
    cases = [judged("a", "equivalent", 0.0, (-0.01, 0.01)), CaseFinding("b", "equivalent", "pass")]
    found = comparison(commands=[command], cases=cases)
    text = printed(found)
    assert "200 models. The predictions of 30 moved, and the check refitted 10. It is not" in text
    assert "for each one that was refitted" in text
    assert "0.71" not in text
    assert re.search("single run.*\n- auc in metrics.json: 0.75 -> 0.71", printed(found, True))


def test_sides_with_different_pythons_are_both_named():
    found = comparison(libraries={}, python=["3.11", "3.12"], cases=samples.passing().cases)
    text = printed(found)
    assert text.startswith("PASS  Python 3.11 -> 3.12 makes no model worse.")
    assert "uv.lock on Python 3.11 for the old and uv.lock on Python 3.12 for the new" in text


@given(st.text(min_size=1))
@example('a[0.1,0.5]*: "x" #\\ \x85\u2028\U0001f600\U000e0001')
def test_the_accept_entry_is_yaml_that_matches_its_id_alone(name):
    found = comparison("review", concerns=[Concern(name, "review", "removed")])
    pasted = "\n".join(line for line in printed(found).split("\n") if line.startswith("    "))
    (entry,) = YAML(typ="safe").load(pasted)["compare"]["accept"]
    assert entry["upgrade"] == "xgboost==3.3.0"
    assert fnmatchcase(name, entry["id"])
    assert not fnmatchcase(name + "x", entry["id"])


def test_the_history_command_repeats_the_checks_options():
    pins = ["pandas==2.3.3", "numpy<2"]
    found = replace(blocked("worse"), given_python="3.12", from_pins=pins, only=["train/*"])
    assert shlex.split(re.search("boostdrift history (.*)", printed(found))[1]) == [
        *("pandas", "2.3.3", "3.0.0", "--python", "3.12", "--from", "numpy<2"),
        *("--only", "train/*", "--", "python", "train.py"),
    ]


@pytest.mark.parametrize("versions", [["3.0.0", "2.3.3"], [None, "3.0.0"], ["2.3.3", "a.whl"]])
def test_history_is_offered_only_from_a_release_to_a_later_one(versions):
    assert "history" not in printed(replace(blocked("worse"), libraries={"pandas": versions}))


def test_a_history_names_the_newest_release_that_passes_and_the_pin():
    assert printed(samples.history()).splitlines()[:5] == [
        "pandas 2.3.3 is the newest release that passes (checked: 2.3.1 to 3.0.0).",
        f"3.0.0 is the first that fails. It makes {MODEL} worse.",
        f"{MODEL} moved at 3.0.0.",
        "These releases could not be run: 2.3.2.",
        "Next: pin `pandas>=2.3.1,<=2.3.3` in your requirements.",
    ]


def test_a_history_starts_from_the_first_release_that_can_be_installed():
    found = samples.history()
    found = replace(found, newest_passing=None, releases=found.releases[1:])
    assert printed(found).startswith("No release of pandas after 2.3.3 passes")


def test_a_history_says_what_its_newest_release_passes_by():
    found = samples.history()
    accepted = [Concern(MODEL, "fail", "worse", accepted="We expect it")]
    found = replace(found, releases=[replace(x, concerns=accepted) for x in found.releases])
    assert "(We expect it)" in printed(found).splitlines()[0]


def test_a_pass_names_the_margin_that_applied():
    case = judged("a", "equivalent", 0.04, (0.03, 0.05))
    case = replace(case, measures=[replace(case.measures[0], margin=0.1)])
    assert "within the margin (at most 10%)" in (text := printed(comparison(cases=[case])))
    assert "a constant" not in text
    case = replace(case, measures=[replace(case.measures[0], margin=0.0025)])
    assert "constant prediction gets a margin below 1%" in printed(comparison(cases=[case]))


def test_the_old_sides_error_is_not_said_of_the_new_side():
    late = {"error": "too slow", "old_error": "too slow", "only_old_fails": True}
    cases = [CaseFinding("a", "not-comparable", "fail", **late)]
    text = printed(comparison("fail", cases=cases, concerns=[Concern("a", "fail", "neither-runs")]))
    assert "The old side fails: too slow." in text
    assert "new side fails" not in text


def test_a_users_text_is_no_command_to_the_log_of_a_workflow():
    cases = [CaseFinding(x, "broken", "fail", error="##[error]no") for x in ("::error::a", "b")]
    concerns = [Concern(case.id, "fail", "broken") for case in cases]
    text = printed(comparison("fail", cases=cases, concerns=concerns), True)
    assert "error::a" in text
    assert not re.search(r"(?m)^\s*::|##\[", text)
