"""Which metric a declared case gets, and what `dvc repro` reports for it."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as oracle

from boostdrift import load_model
from boostdrift.settings.project import Project
from boostdrift.study.pipeline.jobs import JobFactory
from boostdrift.support import archive, layout
from boostdrift.support.errors import UserError
from tests.projects import make_project, read_json, run, write_params

BY_QUERY = {"method": "grouped", "column": "query"}
TARGETS = ("relevance", "claims", "churned", "query")
COST = """
def cost(y_true, y_pred):
    return (5 * y_true * (y_pred < 0.3) + (1 - y_true) * (y_pred >= 0.3)).mean()
"""


def write_table(folder):
    rng = np.random.default_rng(0)
    signal, idle = rng.normal(size=(2, 600))
    noisy = signal + rng.normal(0, 0.3, 600)
    columns = {
        "signal": signal,
        "idle": idle,
        "query": rng.integers(0, 60, 600),
        "relevance": np.digitize(noisy, [0, 0.7, 1.4]),
        "claims": np.maximum(noisy, 0),
        "churned": (noisy + idle > 1).astype(int),
    }
    pd.DataFrame(columns).to_csv(folder / "rows.csv", index=False)
    return pd.DataFrame(columns)


def params_for(experiments):
    def table(target, *kept, **more):
        ignored = {name: "ignore" for name in TARGETS if name not in (target, *kept)}
        return {"file": "rows.csv", "target": target, "columns": ignored, **more}

    read = {
        "queries": table("relevance", "query", task="ranking", split=BY_QUERY),
        "claims": table("claims"),
        "churn": table("churned"),
    }
    sections = {"fetch": {}, "generate": {}, "read": read, "run": {"probes": False}}
    return sections | {"experiments": experiments}


def checked(folder, data, name, **case):
    write_table(folder)
    write_params(folder, params_for({"e": {"data": data, "cases": {name: case}}}))
    return JobFactory.with_own_tables(Project(folder), folder).case(f"e/{name}")


@pytest.mark.parametrize(
    ("data", "model", "case", "metrics"),
    [
        ("queries", "xgboost", {"params": {"objective": "rank:ndcg"}}, ["ndcg"]),
        ("claims", "lightgbm", {"params": {"objective": "tweedie"}}, ["tweedie1.5"]),
        ("claims", "hist", {"params": {"loss": "poisson"}}, ["poisson"]),
        ("claims", "catboost", {"params": {"objective": "Expectile"}, "metric": "mae"}, ["mae"]),
        ("claims", "own", {"model": "sklearn.linear_model:PoissonRegressor"}, ["poisson"]),
        ("churn", "tree", {"metric": ["f1", "team:cost", "f1"]}, ["f1", "team:cost"]),
    ],
)
def test_a_case_gets_its_metrics(tmp_path, data, model, case, metrics):
    assert checked(tmp_path, data, model, **case).metrics == metrics


@pytest.mark.parametrize(
    ("model", "case", "message"),
    [
        ("xgboost", {"params": {"objective": "rank:ndcg"}}, "an objective for ranking"),
        ("xgboost", {"params": {"objective": "survival:cox"}}, "an objective for survival"),
        ("catboost", {"params": {"loss_function": "Expectile"}}, "has no metric for"),
        (
            "lightgbm",
            {"search": {"method": "grid", "space": {"objective": ["l1", "lambdarank"]}}},
            "an objective for ranking",
        ),
        ("tree", {"metric": ["rmse", "auc"]}, "'auc' is not a metric for a regression target"),
        ("tree", {"metric": "gamma"}, "needs a target above 0"),
        ("tree", {"threshold": 0.3}, "a threshold needs two classes"),
        ("tree", {"dates": "datetime"}, "takes dates only as days"),
        ("lightgbm", {"params": {"eta": 0.1, "learning_rate": 0.2}}, "another name for `eta`"),
    ],
)
def test_what_cannot_be_scored_or_fitted_as_written_is_refused(tmp_path, model, case, message):
    with pytest.raises(UserError, match=message):
        checked(tmp_path, "claims", model, **case)


def test_a_default_space_leaves_out_a_setting_that_is_fixed_under_an_alias(tmp_path):
    case = checked(tmp_path, "claims", "lightgbm", params={"eta": 0.1}, search={"method": "random"})
    assert "num_leaves" in case.search.space
    assert "learning_rate" not in case.search.space


def test_log_odds_are_not_scored_as_probabilities(tmp_path):
    with pytest.raises(UserError, match="predicts log odds"):
        checked(tmp_path, "churn", "xgboost", params={"objective": "binary:logitraw"}, metric="auc")


@pytest.mark.upgrades
@pytest.mark.quick
def test_the_pipeline_reports_what_scikit_learn_finds_for_the_saved_models(tmp_path):
    rankers = {
        name: {"early_stopping": {"patience": 3}} for name in ("xgboost", "lightgbm", "catboost")
    }
    tweedie = {"objective": "reg:tweedie", "tweedie_variance_power": 1.3}
    search = {"method": "grid", "space": {"min_child_samples": [400, 10]}}
    experiments = {
        "rank": {"data": "queries", "metric": "ndcg@5", "cases": rankers | {"baseline": {}}},
        "claims": {"data": "claims", "cases": {"xgboost": {"params": tweedie}}},
        "churn": {
            "data": "churn",
            "cases": {
                "xgboost": {"metric": ["recall", "auc"], "threshold": 0.25},
                "lightgbm": {"metric": "team:cost", "search": search},
            },
        },
    }
    make_project(tmp_path, params_for(experiments))
    rows = write_table(tmp_path)
    (tmp_path / "src").mkdir()
    (tmp_path / "src/team.py").write_text(COST)
    run(tmp_path, "dvc", "repro")

    def outcome(case_id, data):
        test = rows.iloc[archive.load(tmp_path / layout.split(data)).held]
        model = load_model(next(tmp_path.glob(f"models/*/{case_id}")))
        predicted = model.predict_proba(test)[:, 1] if model.classes else model.predict(test)
        reported = read_json(tmp_path / f"metrics/{case_id}.json")["test"]
        return test.assign(predicted=predicted), pytest.approx(reported, abs=1e-4)

    for name in [*rankers, "baseline"]:
        test, reported = outcome(f"rank/{name}", "queries")
        queries = [x for _, x in test.groupby("query") if x.relevance.nunique() > 1]
        ndcg = np.mean([oracle.ndcg_score([x.relevance], [x.predicted], k=5) for x in queries])
        assert ndcg == reported
        assert ndcg < 0.6 if name == "baseline" else ndcg > 0.85
    test, reported = outcome("claims/xgboost", "claims")
    assert oracle.mean_tweedie_deviance(test.claims, test.predicted, power=1.3) == reported
    test, reported = outcome("churn/xgboost", "churn")
    assert oracle.recall_score(test.churned, test.predicted >= 0.25) == reported
    test, reported = outcome("churn/lightgbm", "churn")
    flagged = test.predicted >= 0.3
    assert np.where(test.churned, 5 * ~flagged, flagged).mean() == reported
    winner = read_json(tmp_path / "details/cases.json")["churn/lightgbm"]["search"]["winner"]
    assert winner == {"min_child_samples": 10}
