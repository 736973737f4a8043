import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from boostdrift.models import MODELS
from boostdrift.models.metrics import metric_named
from boostdrift.support.errors import UserError

ORACLES = {
    "rmse": oracle.root_mean_squared_error,
    "mae": oracle.mean_absolute_error,
    "mape": oracle.mean_absolute_percentage_error,
    "q0.8": lambda y, p, **w: oracle.mean_pinball_loss(y, p, alpha=0.8, **w),
    "log_loss": oracle.log_loss,
    "accuracy": lambda y, p, **w: oracle.accuracy_score(y, p.argmax(axis=1), **w),
    "auc": lambda y, p, **w: oracle.roc_auc_score(y, p[:, 1], **w),
}


def draw(name, rng, rows):
    if name in ("log_loss", "accuracy", "auc"):
        truth = np.arange(rows) % 2
        chance = (0.2 * truth + rng.uniform(0.1, 0.7, rows)).round(1)
        return metric_named(name, "binary"), truth, np.column_stack([1 - chance, chance])
    truth = rng.uniform(1, 9, rows)
    return metric_named(name, "regression"), truth, truth + rng.normal(size=rows)


@pytest.mark.parametrize("name", ORACLES)
@given(seed=st.integers(0, 999))
def test_scores_match_scikit_learn(name, seed):
    rng = np.random.default_rng(seed)
    metric, truth, predicted = draw(name, rng, 50)
    weights = rng.uniform(0.1, 2, 50)
    expected = ORACLES[name](truth, predicted, sample_weight=weights)
    assert metric.score(truth, predicted, weights) == pytest.approx(expected)


@pytest.mark.parametrize("name", ORACLES)
def test_a_rows_pull_is_what_more_weight_on_it_does(name):
    metric, truth, predicted = draw(name, np.random.default_rng(0), 30)
    score, pull = metric.explain(truth, predicted, None)
    nudged = [metric.score(truth, predicted, 1 + 1e-6 * row) for row in np.eye(30)]
    assert (np.array(nudged) - score) / 1e-6 == pytest.approx(pull, abs=1e-6)


@pytest.mark.parametrize(
    ("model", "params", "metric"),
    [
        ("xgboost", {"objective": "reg:absoluteerror"}, "mae"),
        ("xgboost", {"objective": "reg:quantileerror", "quantile_alpha": 0.2}, "q0.2"),
        ("lightgbm", {"objective": "l1"}, "mae"),
        ("lightgbm", {"objective": "quantile"}, "q0.9"),
        ("catboost", {"loss_function": "Quantile:alpha=0.75"}, "q0.75"),
        ("hist", {"loss": "quantile", "quantile": 0.3}, "q0.3"),
        ("hist", {}, None),
    ],
)
def test_an_objective_brings_its_own_metric(model, params, metric):
    assert MODELS[model].objective_metric(params) == metric


def test_a_metric_must_suit_the_task():
    with pytest.raises(UserError, match="'auc' is not a metric for a multiclass target"):
        metric_named("auc", "multiclass")
