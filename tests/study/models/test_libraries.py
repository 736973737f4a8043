"""Places where a library does not do what its scikit-learn interface suggests."""

from dataclasses import replace

import numpy as np
import pytest

from boostdrift.data.table import Column, Schema, Table
from boostdrift.settings.cases import Dimension, EarlyStopping, Recipe, Search
from boostdrift.study.models import MODELS, storage
from boostdrift.study.models.encoding import Encoding, InputSupport
from boostdrift.tasks.kinds import Regression
from tests.tables import fit, job_for, learnable

TABLE = learnable("regression")


def fitted(model, params, table=TABLE, **options):
    return fit(table, job_for(table, Recipe(model=model, params=params, **options), describe=True))


def test_lightgbms_aliases_are_those_of_the_library():
    from lightgbm import LGBMRegressor
    from lightgbm.basic import _ConfigAliases

    adapter, groups = MODELS["lightgbm"], _ConfigAliases._get_all_param_aliases().values()
    for name in {*LGBMRegressor().get_params(), *adapter.default_space, "verbose"}:
        for group in [group for group in groups if name in group]:
            assert {adapter.usual_name(alias) for alias in group} == {name}


@pytest.mark.parametrize(
    ("model", "alias", "usual", "values"),
    [
        ("lightgbm", "eta", "learning_rate", [0.01, 0.5]),
        ("lightgbm", "max_leaves", "num_leaves", [2, 9]),
        ("xgboost", "eta", "learning_rate", [0.01, 0.5]),
        ("catboost", "max_depth", "depth", [1, 3]),
    ],
)
def test_an_alias_acts_as_its_setting_does(model, alias, usual, values):
    small = {"n_estimators": 5}
    by_alias, by_name = (fitted(model, small | {x: values[0]}) for x in (alias, usual))
    assert np.array_equal(by_alias.predictions, by_name.predictions)
    assert by_alias.unknown_settings == []
    for method in ("grid", "optuna"):
        search = Search(method, {alias: Dimension(choices=values)}, trials=4, folds=2)
        found = fitted(model, small | {usual: values[0]}, search=search).search
        assert found.winner.params == {alias: values[1]}
        assert len({trial.fold_scores[0] for trial in found.trials}) == 2


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("xgboost", {"booster": "dart", "rate_drop": 0.3}),
        ("lightgbm", {"boosting": "dart", "drop_rate": 0.3, "skip_drop": 0}),
        ("lightgbm", {"early_stopping_min_delta": 0.2}),
        ("catboost", {"use_best_model": False}),
        ("catboost", {"model_shrink_rate": 0.1}),
    ],
)
def test_a_stopped_model_is_the_model_of_its_best_round(model, params):
    params = params | {"n_estimators": 80, "learning_rate": 0.7}
    recipe = Recipe(model=model, params=params, early_stopping=EarlyStopping(3, refit=False))
    job = job_for(TABLE, recipe, describe=True)
    found = fit(TABLE, job)
    stop, held = found.stop, job.sample.train[job.sample.validation.held]
    assert len(stop.validation_curve) == stop.rounds + 3 < 80
    rmse = Regression().metric().score(TABLE.truth.take(held), found.validation_predictions)
    watched = rmse**2 if model == "lightgbm" else rmse
    assert watched == pytest.approx(stop.validation_curve[stop.rounds - 1], rel=1e-5)
    on_held = replace(job, sample=replace(job.sample, test=held), describe=False)
    assert np.array_equal(fit(TABLE, on_held).predictions, found.validation_predictions)
    assert not [text for text in found.measured.warnings if "eval_set" in text]


def test_lightgbms_least_gain_stops_it_sooner():
    rounds = [
        fitted("lightgbm", params, early_stopping=EarlyStopping(3)).stop.rounds
        for params in ({"early_stopping_min_delta": 0.3}, {})
    ]
    assert rounds[0] < rounds[1]


def test_an_xgboost_file_with_no_note_of_its_gaps_still_opens(tmp_path):
    from xgboost import XGBRegressor

    features = np.arange(20.0)[:, None] % 4
    model = XGBRegressor(n_estimators=2, n_jobs=1).fit(features, features[:, 0])
    model.save_model(tmp_path / "model.ubj")
    saved = (tmp_path / "model.ubj").read_bytes()
    loaded = storage.from_bytes(MODELS["xgboost"], saved, ".ubj", Regression())
    assert np.array_equal(loaded.predict(features), model.predict(features))


@pytest.mark.parametrize(
    ("model", "objective"), [("lightgbm", "multiclassova"), ("catboost", "MultiClassOneVsAll")]
)
def test_an_untrained_one_versus_all_model_does_not_score_best(model, objective):
    table, losses = learnable("multiclass"), []
    for rate in (1e-6, 0.2):
        params = {"objective": objective, "n_estimators": 5, "learning_rate": rate}
        job = job_for(table, Recipe(model=model, params=params))
        predicted = fit(table, job).predictions
        assert predicted.sum(axis=1) == pytest.approx(1, abs=1e-3)
        losses.append(
            table.schema.task.metric().score(table.truth.take(job.sample.test), predicted)
        )
    assert losses[1] < losses[0] == pytest.approx(np.log(3), abs=0.02)


def test_an_estimator_that_is_sure_of_every_class_is_refused():
    table = learnable("multiclass")
    with pytest.raises(ValueError, match=r"sum to 2\.97"):
        fitted("tests.estimators:SureOfAll", {}, table)


def test_a_trial_with_unusable_predictions_never_wins():
    table = learnable("binary")
    for method in ("grid", "optuna"):
        search = Search(method, {"chance": Dimension(choices=[0.99, 0.5])}, trials=8, folds=2)
        found = fitted("tests.estimators:SureOfAll", {}, table, search=search).search
        assert found.winner.params == {"chance": 0.5}
        assert any(np.isnan(trial.score) for trial in found.trials)


def test_dates_can_reach_a_teams_estimator_as_dates():
    days = np.array([19782 + 37_230.5 / 86_400, np.nan])
    table, rows = Table.of(Schema([Column("when", "date")], "y"), [days], days), np.arange(2)
    encoding = Encoding.learn(table, rows, InputSupport(), None, "datetime")
    when = encoding.features(table, rows)["when"]
    assert [str(x) for x in when] == ["2024-02-29 10:20:30.500000", "NaT"]
