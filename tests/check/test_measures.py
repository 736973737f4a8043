"""`boostdrift compare` by the team's own metrics, margins, thresholds and segments."""

import numpy as np
import pandas as pd
import pytest

from tests.branches import branch, compare, edit, moody, params_with
from tests.processes import new_marks
from tests.projects import commit, write_params

slow = pytest.mark.slow
ROWS = 10_000
READ = {
    "churn": {"file": "churn.csv", "target": "left"},
    "hits": {
        "file": "hits.csv",
        "target": "relevance",
        "task": "ranking",
        "split": {"method": "grouped", "column": "query"},
    },
}


def tables():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    region = rng.choice(["north", "south", "isle"], ROWS, p=[0.04, 0.959, 0.001])
    left = np.where(rng.random(ROWS) < 1 / (1 + np.exp(1 - 2 * x)), "yes", "no")
    relevance = np.clip(np.round(1.5 + x + rng.normal(0, 0.5, ROWS)), 0, 4).astype(int)
    churn = pd.DataFrame({"x": x, "region": region, "left": left})
    hits = pd.DataFrame({"query": np.arange(ROWS) // 10, "num1": x, "relevance": relevance})
    return {"churn.csv": churn.to_csv(index=False), "hits.csv": hits[:500].to_csv(index=False)}


def chances(measures, **params):
    return {"model": "estimators:Chances", "data": "churn", "params": params, **measures}


def judged(folder, pairs, **settings):
    """`pairs` has each case's old and new settings."""
    old, new = (
        params_with({name: pair[side] for name, pair in pairs.items()}, **settings) | {"read": READ}
        for side in (0, 1)
    )
    return compare(branch(folder / "project", old, new, tables()), "--only=main/*", status=1)


def changed(measures, **params):
    return chances(measures), chances(measures, **params)


def verdicts_of(case):
    return {(x["metric"], x["segment"]): x["verdict"] for x in case["measures"]}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measures")
    marks = new_marks()
    pairs = {
        "several": changed({"metric": ["auc", "brier"], "threshold": 0.25}, shift=1.5),
        "lenient": tuple(moody(blur=x) | {"margin": 0.3} for x in (0, -0.3)),
        "strict": (moody(), moody(blur=-0.3, marks=str(marks))),
        "regions": changed({"segments": ["region"], "margin": 0.05}, muddled="north"),
        "ranking": tuple(moody(blur=x) | {"data": "hits"} for x in (0, -2)),
        "stretched": tuple(moody(blur=x) | {"data": "hits"} for x in (0, 9)),
    }
    found = judged(folder, pairs)
    found.largest_values = {path.read_text() for path in marks.iterdir()}
    return found


def test_a_narrowed_check_says_so(found):
    assert "Narrowed by --only to main/*." in found.headline


def test_each_of_several_metrics_must_pass(found):
    case = found.cases["several"]
    assert verdicts_of(case) == {("auc", None): "equivalent", ("brier", None): "worse"}
    assert (case["verdict"], case["metric"]) == ("worse", "brier")
    assert case["responsible"] == ["params.yaml"]


def test_flagged_rows_are_counted_at_the_threshold(found):
    movement = found.cases["several"]["movement"]
    old, new = movement["flagged"]
    assert (movement["threshold"], movement["rows"]) == (0.25, ROWS // 5)
    assert movement["flipped"] == pytest.approx((new - old) / movement["rows"])
    # x is normal, and the chance passes 0.25 at x = -0.05 before the shift and -0.8 after it.
    assert np.divide([old, new], movement["rows"]) == pytest.approx([0.52, 0.79], abs=0.06)
    assert f"rows flagged at 0.25: {old:,} -> {new:,}" in found.text


def test_a_case_has_its_own_margin(found):
    assert (found.verdicts["lenient"], found.verdicts["strict"]) == ("equivalent", "worse")


def test_generated_data_is_drawn_anew_so_that_five_splits_settle_a_small_loss(found):
    case = found.cases["strict"]
    # The training parts of one table would share its largest value, or else the next.
    assert (case["replicates"], len(found.largest_values)) == (5, 6)
    assert 0.01 < case["interval"][0] < case["interval"][1] < 0.1


def test_a_loss_in_one_segment_is_not_averaged_away(found):
    case = found.cases["regions"]
    measures = {x["segment"]: x for x in case["measures"]}
    # In the population the loss is 54% in the north, and so about 2% over all rows.
    assert measures[None]["change"] < measures[None]["margin"]
    assert (case["verdict"], measures["region=north"]["verdict"]) == ("worse", "worse")
    assert measures["region=south"]["change"] == 0
    assert measures["region=isle"]["too_small"]
    assert "region=north" in found.headline


def test_a_ranking_is_judged_by_its_order_alone(found):
    assert found.cases["ranking"]["metric"].startswith("ndcg")
    assert (found.verdicts["ranking"], found.verdicts["stretched"]) == ("worse", "equivalent")


@slow
def test_a_change_can_add_measures_and_cannot_drop_them(tmp_path):
    both = {"metric": ["auc", "brier"]}
    pairs = {
        "dropped": (chances(both), chances({"metric": "auc"}, shift=1.5)),
        "added": (chances({"metric": "auc"}), chances(both, shift=1.5)),
        "kept": changed({"metric": "auc"}, shift=1.5),
        "precision": changed({"metric": "precision", "threshold": 0.25}, shift=1.5),
        "own": tuple(moody(blur=x) | {"metric": "estimators:absolute_error"} for x in (0, -0.7)),
        "order": tuple(moody(blur=x) | {"metric": "estimators:correlation"} for x in (0, -0.7)),
    }
    found = judged(tmp_path, pairs)
    assert found.failing == {"dropped", "added", "precision", "own"}
    assert {found.verdicts[name] for name in found.failing} == {"worse"}
    assert found.cases["own"]["metric"] == "estimators:absolute_error"
    assert "main/dropped drops the metric brier." in found.headline


@slow
def test_a_change_cannot_rewrite_the_metric_that_judges_it(tmp_path):
    old, new = (
        params_with({"own": moody(blur=x) | {"metric": "estimators:absolute_error"}})
        for x in (0, -0.7)
    )
    folder = branch(tmp_path / "project", old, new)
    edit(folder / "estimators.py", "np.mean(abs(y_true - y_pred))", "-correlation(y_true, y_pred)")
    assert compare(folder, "--only=main/*", status=1).verdicts == {"own": "worse"}


@slow
def test_an_accepted_loss_is_in_the_headline_and_the_next_one_is_not_covered(tmp_path):
    old, new = (params_with({"tree": {"params": {"max_depth": depth}}}) for depth in (6, 2))
    folder = branch(tmp_path / "project", old, new)
    upgrade = compare(folder, status=1).document["upgrade"]
    new["compare"]["accept"] = [{"id": "main/*", "upgrade": upgrade, "reason": "It must be small"}]
    write_params(folder, new)
    found = compare(folder)
    assert found.verdicts == {"tree": "worse"}
    assert "Accepted: main/tree (It must be small)." in found.headline
    commit(folder)
    edit(folder / "params.yaml", "max_depth: 2", "max_depth: 1")
    assert compare(folder, "HEAD", status=1).failing == {"tree"}


@slow
def test_a_search_whose_settings_or_scoring_change_is_judged_by_its_own_winner(tmp_path):
    def searched(choices, **search):
        search = {"method": "grid", "space": {"blur": choices}} | search
        return {"model": "estimators:Moody", "search": search}

    def params(choices, scoring):
        cases = {
            "space": searched(choices),
            "scoring": searched([0, -0.7], scoring=scoring),
            "code": searched([-0.7, 0], scoring="estimators:absolute_error"),
            "same": searched([0, -0.7]),
        }
        return params_with(cases)

    old, new = params([0, -0.7], "rmse"), params([-0.7, -0.9], "mae")
    folder = branch(tmp_path / "project", old, new)
    overshoots = "abs(y_true - y_pred) * (1 + 99 * (abs(y_pred) > abs(y_true)))"
    edit(folder / "estimators.py", "abs(y_true - y_pred)", overshoots)
    found = compare(folder, "--only=main/*", status=1)
    assert found.verdicts == {
        "space": "worse", "code": "worse", "scoring": "identical", "same": "identical",
    }  # fmt: skip
