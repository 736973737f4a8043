import pytest

from boostdrift.settings.cases import Recipe
from boostdrift.study.probes.bank import probes_of
from boostdrift.study.probes.usage import is_used
from tests.tables import fit, job_for, learnable

BOOSTERS = ["xgboost", "lightgbm", "catboost"]


def used(library, params, task="regression", **more):
    return [x for x in probes_of(library) if is_used(x, library, params, task, **more)]


def features(*arguments, **more):
    return {probe.feature for probe in used(*arguments, **more)} - {"defaults", "small models"}


@pytest.mark.parametrize("library", BOOSTERS)
def test_a_librarys_own_defaults_turn_no_optional_feature_on(library):
    table, recipe = learnable("binary"), Recipe(model=library, params={"n_estimators": 2})
    settings = fit(table, job_for(table, recipe, describe=True)).settings
    optional = {"column sampling", "regularisation", "constraints", "dropout", "class weights"}
    assert not features(library, settings, "binary") & optional
    assert {
        x.table.task for x in used(library, settings, "binary") if x.feature == "objective"
    } == {"binary"}


@pytest.mark.parametrize(
    ("library", "params", "feature"),
    [
        ("xgboost", {"subsample": 0.8}, "row sampling"),
        ("xgboost", {"booster": "dart"}, "dropout"),
        ("xgboost", {"lambda": 5}, "regularisation"),
        ("xgboost", {"enable_categorical": True}, "categories"),
        ("lightgbm", {"bagging_fraction": "0.8"}, "row sampling"),
        ("lightgbm", {"monotone_constraints": [1, 0]}, "constraints"),
        ("catboost", {"colsample_bylevel": 0.3}, "column sampling"),
        ("scikit-learn", {"monotonic_cst": [1]}, "constraints"),
    ],
)
def test_a_setting_marks_its_feature_under_any_name(library, params, feature):
    assert feature in features(library, params, "binary") - features(library, {}, "binary")


def test_only_the_models_own_objective_is_marked():
    def objectives(library, params):
        return {x.variant for x in used(library, params) if x.feature == "objective"}

    assert objectives("xgboost", {}) == {"squared error"}
    assert objectives("xgboost", {"objective": "reg:absoluteerror"}) == {"MAE"}
    assert objectives("catboost", {"loss_function": "Quantile:alpha=0.1"}) == {"quantile"}


def test_what_settings_cannot_show_comes_from_the_caller():
    assert "early stopping" not in features("lightgbm", {})
    assert "early stopping" in features("lightgbm", {}, fitted_with=["early stopping"])
    assert {x.recipe.model for x in used("scikit-learn", {}, model="hist")} == {"hist"}
    assert not is_used(probes_of("xgboost")[0], "lightgbm", {}, "regression")
