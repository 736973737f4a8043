from dataclasses import replace

import numpy as np
import pytest

from boostdrift.settings.cases import Dimension, EarlyStopping, Recipe, Search
from boostdrift.study.fitting import tuning
from boostdrift.study.models import MODELS
from tests.tables import fit, job_for, learnable

TABLE = learnable("regression")
SPACE = {
    "num_leaves": Dimension(low=2, high=4, log=True),
    "min_child_samples": Dimension(low=5, high=7),
    "learning_rate": Dimension(low=0.01, high=0.5, log=True),
    "colsample_bytree": Dimension(low=0.7, high=0.9),
    "extra_trees": Dimension(choices=[False, True]),
}


def search_job(method, trials=20):
    search, stopping = Search(method, SPACE, trials), EarlyStopping(3)
    recipe = Recipe(
        model="lightgbm", params={"n_estimators": 15}, search=search, early_stopping=stopping
    )
    return job_for(TABLE, recipe)


@pytest.mark.parametrize("method", ["random", "optuna"])
def test_draws_span_their_ranges_and_do_not_depend_on_the_cores(method):
    found = fit(TABLE, search_job(method)).search
    assert found == fit(TABLE, search_job(method), cores=3).search
    drawn = {name: {trial.params[name] for trial in found.trials} for name in SPACE}
    assert (drawn["num_leaves"], drawn["min_child_samples"]) == ({2, 3, 4}, {5, 6, 7})
    assert 0.7 <= min(drawn["colsample_bytree"]) < max(drawn["colsample_bytree"]) <= 0.9
    assert found.winner.score == min(trial.score for trial in found.trials if not trial.pruned)


def test_weak_trials_are_pruned():
    trials = fit(TABLE, search_job("optuna")).search.trials
    assert {len(trial.fold_scores) for trial in trials if not trial.pruned} == {3}
    assert min(len(trial.fold_scores) for trial in trials) == 1


def test_an_interrupted_search_resumes(tmp_path, monkeypatch):
    whole = fit(TABLE, search_job("optuna")).search
    fit(TABLE, search_job("optuna", trials=12), journal=tmp_path)
    calls, cross_validate = [], tuning.cross_validate
    monkeypatch.setattr(tuning, "cross_validate", lambda *x: calls.append(x) or cross_validate(*x))
    assert fit(TABLE, search_job("optuna"), journal=tmp_path).search == whole
    assert len(calls) == 8


def test_a_higher_is_better_score_is_maximised_with_weights():
    table = learnable("binary", weights=np.linspace(0.1, 3, 300))
    search = Search("grid", {"min_child_weight": Dimension(choices=[1000, 1])}, scoring="auc")
    found = fit(table, job_for(table, Recipe(model="xgboost", search=search))).search
    assert found.winner.params == {"min_child_weight": 1}


@pytest.mark.parametrize("model", ["xgboost", "lightgbm", "catboost", "hist"])
def test_the_default_spaces_run(model):
    adapter, job = MODELS[model], search_job("optuna")
    search = Search("optuna", dict(adapter.default_space), trials=2)
    recipe = replace(job.recipe, model=model, params=adapter.with_rounds({}, 3), search=search)
    found = fit(TABLE, replace(job, recipe=recipe, describe=True))
    assert found.search.winner.params.keys() == adapter.default_space.keys()
    assert found.unknown_settings == []
