import numpy as np
import pytest

from boostdrift.settings.cases import Dimension, Recipe, Search
from boostdrift.study.fitting.check import check_recipe
from boostdrift.study.fitting.messages import CheckJob
from tests.tables import learnable


def refusal(model, params, search=None):
    job = CheckJob(
        table="", recipe=Recipe(model=model, params=params, search=search), rows=np.arange(99)
    )
    return check_recipe(job, learnable("regression"), None)


@pytest.mark.parametrize(
    ("model", "name", "value", "hint"),
    [
        ("xgboost", "max_detph", 3, "'max_depth'"),
        ("lightgbm", "num_leafs", 3, "'num_leaves'"),
        ("catboost", "dpeth", 3, "'depth'"),
        ("hist", "max_itre", 3, "'max_iter'"),
        ("mlp", "hidden_layers", [3], "'hidden_layer_sizes'"),
        ("xgboost", "objective", "reg:absoluteeror", "Did you mean 'reg:absoluteerror'"),
        ("xgboost", "tree_method", "hsit", "Did you mean 'hist'"),
        ("lightgbm", "objective", "poison", "Did you mean 'poisson'"),
        ("catboost", "grow_policy", "Lossgide", "Did you mean 'Lossguide'"),
        ("catboost", "loss_function", "RSME", "Did you mean 'RMSE'"),
        ("hist", "loss", "absolute_eror", "Did you mean 'absolute_error'"),
        ("xgboost", "subsample", 2, "2 is refused"),
        ("xgboost", "n_estimators", -5, "-5 is refused"),
        ("lightgbm", "learning_rate", -1, "-1 is refused"),
        ("lightgbm", "n_estimators", "many", "'many' is refused"),
        ("scratch", "max_depth", 0, "0 is refused"),
    ],
)
def test_the_setting_at_fault_is_named(model, name, value, hint):
    found = refusal(model, {"random_state": 0, name: value})
    assert found.setting == name
    assert hint in found.message


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("xgboost", {"eta": 0.1, "objective": "reg:quantileerror", "quantile_alpha": 0.3}),
        (
            "lightgbm",
            {"min_data_in_leaf": 3, "feature_fraction": 0.5, "lambda_l1": 1, "max_bin": 9},
        ),
        ("catboost", {"n_estimators": 500, "verbose": 0}),
        ("mlp", {"scale_target": False}),
    ],
)
def test_native_names_and_aliases_pass(model, params):
    assert refusal(model, params) is None


def test_both_ends_of_a_range_are_checked():
    search = Search("random", {"subsample": Dimension(low=0.5, high=1.5)})
    assert refusal("xgboost", {}, search).message.startswith("1.5 is refused")
