"""What every adapter must do, for every task."""

from dataclasses import replace

import numpy as np
import pytest

from boostdrift.data.table import Table
from boostdrift.settings.cases import Dimension, EarlyStopping, Recipe, Search
from boostdrift.study.fitting.fit import run_load
from boostdrift.study.fitting.messages import LoadJob
from boostdrift.study.models import MODELS, storage
from tests.tables import CLASSES, fit, job_for, learnable

LEARNERS = [name for name in MODELS if name != "baseline"]
STOPPERS = [name for name, adapter in MODELS.items() if adapter.stops_early]
EXTRA = {
    "mlp": {"hidden_layer_sizes": [16], "learning_rate_init": 0.03},
    "scratch": {"learning_rate": 0.8},
    "gradient_boosting": {"learning_rate": 0.8},
    "tree": {"max_depth": 4},
    "catboost": {"learning_rate": 0.3, "depth": 3},
}
every_task = pytest.mark.parametrize("task", CLASSES)


def recipe_for(model, rounds=30, **options):
    sized = {} if model in ("tree", "baseline") else MODELS[model].with_rounds({}, rounds)
    return Recipe(model=model, params=sized | EXTRA.get(model, {}), **options)


def loss(table, job):
    predicted = fit(table, job).predictions
    return table.schema.task.metric().score(table.truth.take(job.sample.test), predicted)


@every_task
@pytest.mark.parametrize("model", LEARNERS)
def test_it_learns_through_gaps_categories_and_odd_names(model, task):
    table = learnable(task)
    # A lone tree's hard probabilities have no useful log loss.
    recipe = recipe_for(model)
    recipe.params.update({"min_samples_leaf": 20} if model == "tree" else {})
    job = job_for(table, recipe)
    trivial = loss(table, job_for(table, recipe_for("baseline")))
    predicted = fit(table, job).predictions
    if task == "regression":
        assert loss(table, job) < 0.5 * trivial
    else:
        assert np.allclose(predicted.sum(axis=1), 1, atol=1e-6)
        assert (predicted.argmax(axis=1) == table.target[job.sample.test]).mean() > 0.75


@every_task
@pytest.mark.parametrize("model", MODELS)
def test_it_repeats_itself_and_survives_saving(model, task):
    table = learnable(task)
    formats = [storage.own_format(MODELS[model]), storage.PICKLE]
    job = job_for(table, recipe_for(model, 5), formats=formats, describe=True)
    first, second = fit(table, job), fit(table, job)
    assert first.files[formats[0]] == second.files[formats[0]]
    assert first.unknown_settings == []
    for suffix, saved in first.files.items():
        load = LoadJob(
            table="",
            model=model,
            saved=saved,
            suffix=suffix,
            encoding=first.encoding,
            sample=job.sample,
        )
        assert np.array_equal(run_load(load, table, None).predictions, second.predictions)


@every_task
@pytest.mark.parametrize("model", STOPPERS)
def test_it_stops_at_its_best_round_and_refits_with_that_many(model, task):
    table = learnable(task, weights=np.linspace(0.5, 2, 300))
    recipe = recipe_for(model, 400, early_stopping=EarlyStopping(patience=3))
    job = job_for(table, recipe, describe=True)
    found = fit(table, job)
    stop = found.stop
    assert stop.rounds == stop.validation_curve.argmin() + 1
    assert len(stop.train_curve) == len(stop.validation_curve) == stop.rounds + 3
    params = MODELS[model].with_rounds(recipe.params | stop.derived, stop.rounds)
    plain = replace(job, recipe=Recipe(model=model, params=params))
    assert np.array_equal(found.predictions, fit(table, plain).predictions)
    assert not np.array_equal(found.predictions, found.stopped_predictions)
    held = job.sample.train[job.sample.validation.held]
    score = table.schema.task.metric().score(table.truth.take(held), found.validation_predictions)
    # Two libraries watch the squared error, or half of it; some keep it in single precision.
    squared = {"lightgbm": score**2, "hist": score**2 / 2} if task == "regression" else {}
    assert squared.get(model, score) == pytest.approx(stop.validation_curve.min(), rel=1e-4)
    unrefitted = replace(recipe, early_stopping=EarlyStopping(3, refit=False))
    assert np.allclose(
        fit(table, replace(job, recipe=unrefitted)).predictions, found.stopped_predictions
    )


@pytest.mark.parametrize("model", [*STOPPERS, "dart"])
def test_drawing_the_training_curve_changes_nothing(model):
    table, stopping = learnable("multiclass"), EarlyStopping(patience=2, refit=False)
    recipe = recipe_for("xgboost" if model == "dart" else model, 15, early_stopping=stopping)
    recipe.params.update({"booster": "dart", "rate_drop": 0.3} if model == "dart" else {})
    traced, plain = (fit(table, job_for(table, recipe, describe=x)) for x in (True, False))
    assert np.array_equal(traced.predictions, plain.predictions)
    assert np.array_equal(traced.stop.validation_curve, plain.stop.validation_curve)


@pytest.mark.parametrize("model", MODELS)
def test_weights_reach_the_fit(model):
    plain = learnable("regression")
    weighted = learnable("regression", weights=np.where(plain.target > 0, 20.0, 0.05))
    means = [fit(t, job_for(t, recipe_for(model, 3))).predictions.mean() for t in (plain, weighted)]
    assert means[1] > means[0]


@pytest.mark.parametrize("model", [name for name in LEARNERS if name != "mlp"])
def test_importances_rank_the_deciding_column_first(model):
    table = learnable("regression")
    shap = ["shap"] if model in ("xgboost", "lightgbm", "catboost") else []
    job = job_for(table, recipe_for(model), describe=True, explain=["permutation", *shap])
    importances = fit(table, job).importances
    assert {"gain", "permutation", *shap} <= importances.keys()
    assert ("splits" in importances) == (model != "catboost")
    assert all(importances[kind].argmax() == 0 for kind in ("gain", "permutation", *shap))


@pytest.mark.parametrize("method", [None, "grid", "random", "optuna"])
@pytest.mark.parametrize("model", LEARNERS)
def test_test_rows_never_reach_the_model(model, method):
    table = learnable("binary", rows=120)
    space = {"alpha" if model == "mlp" else "max_depth": Dimension(choices=[2, 3])}
    recipe = recipe_for(
        model,
        4,
        early_stopping=EarlyStopping(2) if model in STOPPERS else None,
        search=method and Search(method, space, trials=2, folds=2),
    )
    for name in ("depth", "max_depth"):
        recipe.params.pop(name, None)
    job = job_for(table, recipe, formats=[storage.own_format(MODELS[model])])
    features, target = [table.feature(n).copy() for n in range(4)], table.target.copy()
    for values in features[:3]:
        values[job.sample.test] = 1e6
    features[3][job.sample.test] = 0
    target[job.sample.test] ^= 1
    poisoned = Table.of(table.schema, features, target)
    assert fit(poisoned, job).files == fit(table, job).files


def test_the_scratch_booster_agrees_with_scikit_learn():
    table = learnable("regression")
    scratch, library = (
        fit(table, job_for(table, recipe_for(model), train_step=1)).train_predictions
        for model in ("scratch", "gradient_boosting")
    )
    # Ties between splits can part them on unseen rows, but not on the training rows.
    assert np.allclose(scratch, library, atol=1e-9)


@pytest.mark.parametrize(
    ("model", "name"), [("lightgbm", "class_weight"), ("catboost", "class_weights")]
)
def test_class_weights_go_by_label(model, name):
    table = learnable("binary")
    recipes = [recipe_for(model, 5) for _ in range(2)]
    recipes[1].params[name] = {"yes": 20, "no": 1}
    plain, heavy = (fit(table, job_for(table, x)).predictions[:, 1].mean() for x in recipes)
    assert heavy > plain + 0.05


@pytest.mark.parametrize(
    "part", ["importances", "effective_settings", "tree_count", "setting_names"]
)
def test_a_description_that_cannot_be_read_does_not_break_the_fit(part, monkeypatch):
    table = learnable("regression")
    job = job_for(table, recipe_for("xgboost", 2), describe=True)
    whole = fit(table, job)
    monkeypatch.setattr(type(MODELS["xgboost"]), part, None)
    found = fit(table, job)
    assert np.array_equal(found.predictions, whole.predictions)
    assert whole.measured.warnings == []
    assert "boostdrift cannot read" in found.measured.warnings[0]


def test_catboosts_refit_keeps_what_it_chose_for_the_stopped_model():
    table, stopping = learnable("binary"), EarlyStopping(patience=3)
    recipes = [
        recipe_for("catboost", 3000, early_stopping=replace(stopping, refit=x))
        for x in (False, True)
    ]
    stopped, refit = (fit(table, job_for(table, x, describe=True)) for x in recipes)
    assert refit.stop.rounds < 200  # Below this, CatBoost has other defaults.
    shared = stopped.settings.keys() & refit.settings.keys()
    differing = {name for name in shared if stopped.settings[name] != refit.settings[name]}
    assert differing == {"iterations", "use_best_model"}


def test_weights_reach_a_teams_model_through_a_search_over_a_pipeline():
    plain = learnable("regression")
    weighted = learnable("regression", weights=np.where(plain.target > 0, 20.0, 0.05))
    recipe = Recipe(model="tests.estimators:searched")
    means = [fit(table, job_for(table, recipe)).predictions.mean() for table in (plain, weighted)]
    assert means[1] > means[0] + 1
