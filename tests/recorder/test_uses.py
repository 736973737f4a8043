"""Predictions that are made apart from the fit: by other threads, by copies, after more steps."""

import pytest

from tests.recorder.commands import TABLE, Project

pytestmark = pytest.mark.slow

SCRIPT = """
import copy, multiprocessing, sys, time
from concurrent.futures import ThreadPoolExecutor
import lightgbm as lgb
from joblib import Parallel, delayed
from sklearn.ensemble import IsolationForest, RandomForestRegressor
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVR

second = "second" in sys.argv
shared = Ridge().fit(X, y)
def score(start):
    return shared.predict(X[start : start + 10])
starts = range(0, 300, 10)[:: -1 if second else 1]
with ThreadPoolExecutor(2) as pool:
    list(pool.map(score, starts))
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(score, starts)
shared.predict(X)

Pipeline([("fitted", SVR().fit(X, y))]).predict(X)
forest = copy.deepcopy(RandomForestRegressor(3).fit(X, y))
forest.predict(X + second)
Parallel(2)(delayed(score)(start) for start in starts)
IsolationForest(n_estimators=3).fit_predict(X)

continued = SGDRegressor().fit(X, y)
for _ in range(2):
    continued.partial_fit(X, -y).predict(X)

class Wordy(Ridge):
    def predict(self, X, form=None):
        values = super().predict(X)
        return {"dict": {"values": values}, "pair": (values, 0.5), None: values}[form]
wordy = Wordy().fit(X, y)
for form in ("dict", "pair"):
    wordy.predict(pd.concat([X, X, X + second, X]), form)

params = {"verbose": -1, "num_threads": 1}
folds = lgb.cv(params, lgb.Dataset(X, y), 2, nfold=2, stratified=False, return_cvbooster=True)
folds["cvbooster"].predict(X)
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("uses")).write("train.py", TABLE, SCRIPT)
    return project.record(), project.record("train.py", "second")


def named(recording, name):
    return [model for model in recording.models if model.class_name == name]


def test_the_order_in_which_threads_and_forks_predict_plays_no_part(runs):
    first, second = ([(x.method, x.digest) for x in named(run, "Ridge")[0].calls] for run in runs)
    assert first == second
    assert [method for method, _ in first] == ["predict", "later calls"]


def test_a_model_that_is_fitted_further_is_another_model(runs):
    fitted, continued = named(runs[0], "SGDRegressor")
    assert (fitted.why_not_refittable, fitted.calls) == (None, [])
    assert "partial_fit" in continued.why_not_refittable and len(continued.calls) == 2


def test_all_of_an_answer_counts_whatever_its_form(runs):
    first, second = (named(run, "Wordy")[0].calls for run in runs)
    assert [x.digest != y.digest for x, y in zip(first, second, strict=True)] == [True, True]


def test_the_folds_of_cv_are_models_once_they_predict(runs):
    assert ["`cv`" in x.why_not_refittable for x in named(runs[0], "Booster")] == [True, True]


def test_predictions_of_no_recorded_model_leave_a_checksum(runs):
    first, second = (run.other_predictions for run in runs)
    assert sorted(first) == [
        "IsolationForest.fit_predict", "Pipeline(SVR).predict", "RandomForestRegressor.predict",
        "Ridge.predict",
    ]  # fmt: skip
    moved = [name for name in first if first[name] != pytest.approx(second[name], rel=1e-9)]
    assert moved == ["RandomForestRegressor.predict"]
    assert len(named(runs[0], "SVR")[0].calls) == 1
