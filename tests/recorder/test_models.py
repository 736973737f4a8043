"""Each way to fit a model is recorded once, and can be fitted again."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.recorder.commands import Project, refit

SCRIPT = Path(__file__).with_name("every_api.py").read_text()
WAYS = re.findall(r"^def ((?:classes|values|ranks)_\w+)", SCRIPT, re.MULTILINE)
# Importing the script imports its libraries once, before the worker forks.
LIBRARIES = ("train", "boostdrift_cloudpickle")
# The test rows are whole queries, in an order of their own.
TRAIN, TEST = np.arange(60, 300), np.arange(60)[::-1]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("models")).write("train.py", SCRIPT)


@pytest.fixture(scope="module")
def models(project):
    found = project.record(segments=["town"]).models
    lines = SCRIPT.splitlines()
    above = ("\n".join(lines[: int(model.location.split(":")[1])]) for model in found)
    ways = [re.findall(r"^def (\w+)", text, re.MULTILINE)[-1] for text in above]
    assert sorted(ways) == sorted(WAYS)
    return dict(zip(ways, found, strict=True))


@pytest.fixture(scope="module")
def refits(project, models):
    jobs = {}
    for way, model in models.items():
        winner = model.search and model.search.winner
        jobs[way, "whole"] = refit(model, describe=True)
        jobs[way, "fold"] = refit(model, train=TRAIN, test=TEST, replicate=1, winner=winner)
    forest = models["classes_unseeded_forest"]
    for name, replicate in (("first", 1), ("again", 1), ("second", 2)):
        jobs["seed", name] = refit(forest, replicate=replicate)
    for way, settings in OVERRIDES.items():
        jobs[way, "changed"] = refit(models[way], settings=settings, describe=True)
    pipeline = models["classes_pipeline"]
    jobs["bare", "name"] = refit(pipeline, settings={"n_estimators": 2}, describe=True)
    jobs["class", "missing"] = refit(
        pipeline, train=np.flatnonzero(pipeline.target != 1), test=TEST
    )
    return dict(zip(jobs, project.replay(list(jobs.values()), LIBRARIES), strict=True))


def predictions(result):
    assert "error" not in result, result["error"]
    return np.array(result["predictions"])


OVERRIDES = {
    "classes_pipeline": {"lgbmclassifier__min_data_in_leaf": 70},
    "classes_lightgbm_native": {"min_data_in_leaf": 70},
    "classes_xgboost_stopped": {"max_depth": 1},
    "values_xgboost_custom": {"max_depth": 1},
    "classes_catboost": {"depth": 1},
    "values_search": {"standardscaler__with_std": False},
}


@pytest.mark.parametrize("way", WAYS)
def test_a_refit_gives_the_recorded_predictions_and_settings(models, refits, way):
    model = models[way]
    assert model.why_not_refittable is None
    assert np.array_equal(predictions(refits[way, "whole"]), model.predictions)
    assert model.inputs.rows == len(model.target) == len(model.predictions) == 300


@pytest.mark.parametrize("way", WAYS)
def test_a_refit_on_a_fold_predicts_unseen_rows_in_the_common_form(models, refits, way):
    model, predicted = models[way], predictions(refits[way, "fold"])
    truth = model.target[TEST]
    assert not np.array_equal(predicted, model.predictions[TEST])
    if way.startswith("classes"):
        assert predicted.shape == (60, len(model.classes))
        assert predicted.min() >= 0 and np.allclose(predicted.sum(axis=1), 1, atol=1e-5)
        assert (predicted.argmax(axis=1) == truth).mean() > 0.65
    else:
        assert model.classes is None
        assert np.corrcoef(predicted, truth)[0, 1] > 0.7
    if way.startswith("values"):
        assert abs(predicted.mean() - truth.mean()) < 0.5
    if way.startswith("ranks"):
        assert model.queries.tolist() == np.repeat(np.arange(30), 10).tolist()


@pytest.mark.parametrize("way", OVERRIDES)
def test_a_recorded_setting_can_be_overridden_by_its_name(models, refits, way):
    [(name, value)] = OVERRIDES[way].items()
    assert models[way].settings[name] != value
    assert not np.array_equal(predictions(refits[way, "changed"]), models[way].predictions)
    assert refits[way, "changed"]["settings"][name] == value


def test_a_setting_without_its_step_is_one_of_the_final_model(refits):
    assert refits["bare", "name"]["settings"]["lgbmclassifier__n_estimators"] == 2


def test_a_replicate_decides_the_seed(refits):
    first, again, second = (predictions(refits["seed", n]) for n in ("first", "again", "second"))
    assert np.array_equal(first, again) and not np.array_equal(first, second)


def test_a_class_that_a_fold_lacks_keeps_its_column(refits):
    predicted = predictions(refits["class", "missing"])
    assert predicted.shape == (60, 3)
    assert predicted.max(axis=0).round(1).astype(bool).tolist() == [True, False, True]


def test_a_pipeline_is_described_by_its_last_step_and_its_own_inputs(models):
    model = models["classes_pipeline"]
    assert model.id == "train.py/classes_pipeline/LGBMClassifier"
    assert (model.class_name, model.library) == ("Pipeline(LGBMClassifier)", "lightgbm")
    assert (model.kind, model.classes) == ("classifier", ["low", "mid", "top"])
    assert model.params == {"n_estimators": 8, "learning_rate": 0.4, "verbose": -1, "n_jobs": 1}
    assert [column.name for column in model.inputs.columns] == [*"abcd", "town"]
    assert set(model.segments["town"]) == {"x", "y", "z"}
    assert model.weights.min() >= 1 and model.weights.std() > 0
    [call] = model.calls
    assert (call.method, call.inputs) == ("predict", model.inputs)
    assert call.output.tolist() == np.array(model.classes)[model.predictions.argmax(1)].tolist()


def test_what_is_particular_to_some_models(models):
    search = models["values_search"]
    assert search.class_name == "GridSearchCV(Pipeline(Ridge))"
    assert (search.search.winner, search.search.trials) == ({"ridge__alpha": 1}, 2)
    assert len(set(search.groups)) == 30
    assert not models["classes_without_probabilities"].gives_probabilities
    assert models["classes_sparse"].gives_probabilities
    assert models["values_own_class"].library == "other"
    assert models["values_own_class"].id == "train.py/Shrunk"
    for way in ("values_xgboost_custom", "classes_lightgbm_custom"):
        assert models[way].params["objective"] == "custom"
    for way in ("classes_xgboost_stopped", "classes_lightgbm_native", "classes_catboost"):
        assert models[way].best_iteration > 0
    assert models["classes_xgboost_softmax"].best_iteration is None
    ranks = ("ranks_xgboost_native", "ranks_lightgbm", "ranks_catboost")
    assert [models[way].kind for way in ranks] == [None, "ranker", "ranker"]
    assert np.allclose(models[ranks[0]].weights, np.repeat(np.linspace(1, 2, 30), 10))
