import re

import pytest

from boostdrift.tasks.kinds import Classification, MultiOutput, Ranking, Regression, Survival
from boostdrift.tasks.metrics import Unscorable
from boostdrift.tasks.objectives import OBJECTIVES, metric_of_objective, objective_of

QUANTILE = {"objective": "reg:quantileerror"}


@pytest.mark.parametrize(
    ("library", "params", "estimator", "metric"),
    [
        ("xgboost", {"objective": "reg:absoluteerror"}, "", "mae"),
        ("xgboost", QUANTILE | {"quantile_alpha": "[0.200000003]"}, "", "q0.2"),
        ("xgboost", {"objective": "reg:tweedie", "tweedie_variance_power": None}, "", "tweedie1.5"),
        ("xgboost", {"objective": "count:poisson"}, "", "poisson"),
        ("lightgbm", {"objective": "l1"}, "", "mae"),
        ("lightgbm", {"objective": None, "application": "quantile"}, "", "q0.9"),
        ("lightgbm", {"objective": "tweedie", "tweedie_variance_power": 1.3}, "", "tweedie1.3"),
        ("catboost", {"loss_function": "Quantile:alpha=0.75;delta=1e-6"}, "", "q0.75"),
        ("catboost", {"objective": "Tweedie:variance_power=1.2"}, "", "tweedie1.2"),
        ("scikit-learn", {"loss": "quantile", "quantile": 0.3}, "", "q0.3"),
        ("scikit-learn", {"criterion": "poisson"}, "RandomForestRegressor", "poisson"),
        ("scikit-learn", {"alpha": 0.1}, "QuantileRegressor", "q0.5"),
        ("scikit-learn", {"power": 2}, "TweedieRegressor", "gamma"),
        ("scikit-learn", {}, "TweedieRegressor", "rmse"),
        ("scikit-learn", {}, "PoissonRegressor", "poisson"),
        ("scikit-learn", {"loss": "squared_error"}, "", None),
    ],
)
def test_an_objective_brings_its_own_metric(library, params, estimator, metric):
    assert metric_of_objective(library, params, estimator) == metric
    assert Regression().metric(metric).name == (metric or "rmse")


@pytest.mark.parametrize(
    ("library", "params", "target", "task"),
    [
        ("xgboost", {"objective": "rank:ndcg"}, {}, Ranking()),
        ("xgboost", {"objective": "survival:aft"}, {}, Survival(predicts_time=True)),
        ("xgboost", {"objective": "reg:logistic"}, {}, Regression()),
        ("xgboost", {"objective": "reg:logistic"}, {"classes": 2}, Classification(2)),
        ("xgboost", {"objective": "binary:logitraw"}, {"classes": 2}, Classification(2)),
        ("xgboost", QUANTILE | {"quantile_alpha": [0.1, 0.9]}, {}, MultiOutput(2, (0.1, 0.9))),
        ("lightgbm", {"objective": "ovr"}, {"classes": 3}, Classification(3, True)),
        ("catboost", {"loss_function": "MultiRMSE"}, {"outputs": 3}, MultiOutput(3)),
        ("catboost", {"loss_function": "Cox"}, {}, Survival()),
    ],
)
def test_an_objective_tells_the_task(library, params, target, task):
    assert objective_of(library, params).task(**target) == task


@pytest.mark.parametrize(
    ("library", "objective"),
    [("xgboost", "custom"), ("lightgbm", "xentlambda"), ("catboost", "Expectile:alpha=0.9")],
)
def test_an_objective_without_a_metric_is_never_given_another(library, objective):
    with pytest.raises(Unscorable, match="has no metric for"):
        objective_of(library, {"objective": objective})


def test_every_objective_of_xgboost_is_listed():
    import xgboost

    with pytest.raises(ValueError) as refusal:
        xgboost.train({"objective": "unknown"}, xgboost.DMatrix([[0]], [0]))
    offered = set(re.findall(r"Objective candidate: (\S+)", str(refusal.value)))
    assert offered - {"reg:expectileerror"} == set(OBJECTIVES["xgboost"])
