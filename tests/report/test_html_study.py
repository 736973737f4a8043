import json
import re
from dataclasses import replace

import numpy as np
import pytest

from boostdrift.report.html.curves import search_chart
from boostdrift.running.fits import Measured, Searched, Stop, Trial
from boostdrift.support import archive, layout
from stages import report
from tests.report.study_samples import ENVIRONMENT, result, study_page


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def said(page, section):
    return [sentence for card in page.findings()[section] for sentence in card["sentences"]]


def plain(results):
    return study_page({name: {} for name in results}, results)


@pytest.mark.parametrize(
    ("metric", "scores", "claim"),
    [
        ("rmse", (0.9, 0.8), "e/b has the best test RMSE of 2 cases: 0.8000, then 0.9000 for e/a"),
        ("auc", (0.9, 0.8), "e/a has the best test AUC of 2 cases: 0.9000, then 0.8000 for e/b"),
        ("rmse", (0.0, 0.0), "e/a and e/b share the best test RMSE of 2 cases: 0.0000"),
    ],
)
def test_the_leader_follows_the_numbers(metric, scores, claim):
    page = plain({name: [result(x, metric)] for name, x in zip("ab", scores, strict=True)})
    assert said(page, "leaderboard") == [f"On one split of one, {claim}."]
    assert claim in page.html(ENVIRONMENT)


def test_other_rows_or_metrics_are_never_ranked_together():
    results = {"a": [result(0.1)], "b": [result(0.2)], "c": [result(0.3, "mae")]}
    page = study_page({"a": {}, "b": {"data": "two"}, "c": {}}, results)
    titles = [card["about"] for card in page.findings()["leaderboard"]]
    assert titles == ["one by RMSE", "two by RMSE", "one by MAE"]
    assert "best" not in str(page.findings())


def test_replicates_can_contradict_the_declared_split():
    a = [result(x) for x in (0.4, 0.9, 0.8)]
    b = [result(x) for x in (0.5, 0.5, 0.5, 9.0)]
    first, second = said(plain({"a": a, "b": b}), "leaderboard")
    assert "e/a has the best" in first
    assert second == "e/b beats e/a in 2 of 3 replicates (mean test RMSE 0.5000 against 0.7000)."


def test_replicates_on_different_rows_are_not_paired():
    page = plain({name: [result(0.5, rows=name)] * 3 for name in "ab"})
    assert "replicates" not in str(page.findings())


def test_only_what_the_project_has_and_times_stay_out_of_the_findings():
    untimed = plain({"a": [result(0.5)]})
    html = untimed.html(ENVIRONMENT)
    assert re.findall(r'<section id="(\w+)"', html) == ["leaderboard", "versions"]
    assert "fit time" not in html
    archive.save(layout.timings("plan"), {"e/a": Measured(2.5, 0.012, 3_400_000, [], "run")})
    timed = plain({"a": [result(0.5)]})
    assert re.search("2.5 s.*12 ms.*3.4 MB", timed.html(ENVIRONMENT))
    assert timed.findings() == untimed.findings()


@pytest.mark.parametrize(
    ("test", "train", "ending"),
    [
        ((3, 2, 1), (3, 2, 1), "from 2 to 8, the test RMSE goes from 3.0000 to 1.0000."),
        ((3, 1, 2), (3, 1, 2), "best at depth=4, 1.0000. At 8 it worsens to 2.0000."),
        ((3, 1, 2), (3, 2, 1), "2.0000, while on the training rows it improves to 1.0000."),
    ],
)
def test_a_sweep_shows_overfitting_only_where_it_happens(test, train, ending):
    points = zip((2, 4, 8), test, train, strict=True)
    results = {f"a_{depth}": [result(float(x), train=float(y))] for depth, x, y in points}
    page = study_page({"a": {"sweep": {"params": {"depth": [8, 2, 4]}}}}, results)
    (sentence,) = said(page, "sweeps")
    assert sentence.endswith(ending)


def test_a_sweep_that_changes_the_metric_has_no_curve():
    results = {f"a_{x}": [result(0.5, f"q{x}")] for x in (0.1, 0.9)}
    page = study_page({"a": {"sweep": {"params": {"alpha": [0.1, 0.9]}}}}, results)
    assert list(page.findings()) == ["leaderboard"]


def test_categories_set_cases_that_differ_in_nothing_else_against_each_other():
    cases = {"native": {}, "codes": {"categories": "codes"}, "other": {"model": "lightgbm"}}
    results = {name: [result(x)] * 2 for name, x in zip(cases, (0.5, 0.6, 0.1), strict=True)}
    assert said(study_page(cases, results), "categories")[1:] == [
        "native beats codes in 2 of 2 replicates (mean test RMSE 0.5000 against 0.6000)."
    ]


def test_a_fit_that_never_stopped_says_so():
    stop = Stop(1, 2, "rmse", np.array([3.0, 1, 0]), np.array([3.0, 2, 4]))
    unstopped = replace(stop, rounds=3, validation_curve=np.array([3.0, 2, 1]))
    page = plain({"a": [result(0.5, stop=stop)], "b": [result(0.5, stop=unstopped)]})
    assert said(page, "stopping") == [
        "Validation was best at round 2 of 3, the library's iteration 1.",
        "Validation was best at the last round, 3: more rounds may help.",
    ]


def test_a_pruned_trial_is_never_the_best_so_far():
    trials = [Trial({}, [0.7, 0.7]), Trial({}, [0.99], pruned=True), Trial({"x": 1}, [0.8, 0.8])]
    chart = search_chart("e/a", Searched("accuracy", trials, trials[2], higher_is_better=True))
    assert chart.series[0].y == [0.7, 0.8, 0.8]
    assert chart.notes[0] == "Trial 3 of 3 won, with cross-validated accuracy 0.8000: {x: 1}."


def test_a_wide_table_shows_its_top_columns_and_each_kinds_first():
    importances = {
        "gain": 1.1 ** np.arange(1000),
        "splits": np.eye(1000)[0],
        "shap": np.zeros(1000),
    }
    page = plain(
        {"a": [result(0.5, columns=map("c{}".format, range(1000)), importances=importances)]}
    )
    html, _, folded = page.html(ENVIRONMENT).partition("<details><summary>and 989 more columns")
    assert re.findall(r">c(\d+)<", html) == [*map(str, range(999, 989, -1)), "0"]
    assert len(re.findall(r">c(\d+)<", folded)) == 989
    assert said(page, "importances") == ["c999 ranks first by gain; c0 ranks first by splits."]


def test_columns_that_look_level_have_no_first():
    page = plain({"a": [result(0.5, importances={"gain": np.array([1, 1.00001])})]})
    assert said(page, "importances") == []


def test_a_published_figure_reproduces_only_to_all_its_digits():
    # 0.443 stands for 0.4430, which 0.4433 misses.
    published = {"e/a": {"test": 0.443}, "e/b": {"test": 0.4387, "valid": 0.4}, "x/y": {"test": 1}}
    results = {"a": [result(0.4433)], "b": [result(0.43871)]}
    assert said(study_page({"a": {}, "b": {}}, results, published=published), "published") == [
        "Published figures that reproduce to the digits given: 1 of 4; "
        "2 had no result to compare with."
    ]


def test_a_figure_that_is_not_reproduced_has_its_reason_beside_it():
    published = {
        "e/a": {"test": 0.4, "note": "Other rows."},
        "e/b": {"test": 0.5, "note": "Unused."},
    }
    results = {"a": [result(0.6)], "b": [result(0.5)]}
    html = study_page({"a": {}, "b": {}}, results, published=published).html(ENVIRONMENT)
    assert re.search(r"<tr>.*e/a.*\+50%.*Other rows\..*</tr>", html)
    assert "Unused." not in html


@pytest.mark.parametrize(("stopped_score", "is_best"), [(0.3, True), (0.5, False)])
def test_the_leaderboard_has_a_learning_curve_of_the_best_model(stopped_score, is_best):
    stop = Stop(1, 2, "rmse", np.array([3.0, 1, 0]), np.array([3.0, 2, 4]))
    cases = {"fixed": {}, "stopped": {}, "other": {"model": "lightgbm"}}
    results = {
        "fixed": [result(0.4)],
        "stopped": [result(stopped_score, stop=stop)],
        "other": [result(0.45, stop=stop)],
    }
    html = study_page(cases, results).html(ENVIRONMENT)
    assert re.findall("Learning curve of ([^<]*)", html) == ["e/stopped"]
    assert ("The best case, e/fixed, has no early stopping" in html) != is_best


def test_the_stage_writes_the_page_and_its_findings():
    page = plain({"a": [result(0.5)]})
    layout.ENVIRONMENT.write_text(json.dumps(ENVIRONMENT))
    report.main()
    assert "xgboost <b>3.2.0" in (layout.REPORT / "index.html").read_text(encoding="utf-8")
    assert json.loads((layout.REPORT / "findings.json").read_text()) == page.findings()


def test_a_project_whose_cases_run_in_checks_alone_has_a_page():
    assert "0 cases" in study_page({"a": {"when": "checks"}}, {}).html(ENVIRONMENT)
