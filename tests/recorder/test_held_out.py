"""Finding a model's test rows and their labels in a real recording."""

import json
import re

import numpy as np
import pytest

from boostdrift.commands.paired_tests import PairedTests
from tests.recorder.commands import TABLE, Project, refit

START = """
import copy, joblib
import lightgbm as lgb, xgboost as xgb
from catboost import CatBoostRegressor, Pool
from sklearn import metrics, model_selection as selection
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

A = X.to_numpy()
train, test = slice(200), slice(200, None)
def ridge(target=y, rows=None):
    return Ridge().fit((A if rows is None else rows)[train], target[train])
def logistic(target=binary): return LogisticRegression().fit(A[train], target[train])
np.savez("truth.npz", y=y, binary=binary, three=three)
"""
# Each function gets its own copy of the table, so that no two models answer alike.
SCORED = """
def column():
    metrics.roc_auc_score(binary[test], logistic().predict_proba(A[test])[:, 1])
def first_column():
    names = np.array(["bad", "good"])[binary]
    risk = logistic(names).predict_proba(A[test])[:, 0]
    metrics.average_precision_score(names[test] == "bad", risk)
def threshold():
    metrics.f1_score(binary[test], logistic().predict_proba(A[test])[:, 1] > 0.2)
def decoded():
    names = np.array(["low", "middle", "high"])
    metrics.accuracy_score(names[three[test]], names[logistic(three).predict(A[test])])
def probabilities():
    metrics.log_loss(three[test], logistic(three).predict_proba(A[test]))
def swapped():
    metrics.mean_absolute_error(ridge().predict(A[test]), y[test])
def score():
    ridge().score(A[test], y[test])
def pipeline_score():
    make_pipeline(StandardScaler(), Ridge()).fit(A[train], y[train]).score(A[test], y[test])
def catboost_score():
    model = CatBoostRegressor(5, verbose=0, allow_writing_files=False).fit(A[train], y[train])
    model.score(A[test], y[test])
def all_rows():
    metrics.mean_absolute_error(y, ridge(rows=pd.DataFrame(A)).predict(A))
def sorted_rows():
    found = ridge().predict(A[test])
    metrics.mean_pinball_loss(y[test][found.argsort()], np.sort(found), alpha=0.9)
def shuffled_afterwards():
    model = ridge()
    metrics.mean_absolute_error(y[test], model.predict(A[test]))
    permutation_importance(model, A[test], y[test], n_repeats=2)
def by_index():
    frame = pd.DataFrame(A).assign(price=y)
    ridge(frame.price, frame.iloc[:, :4]).predict(frame.iloc[test, :4])
def eval_set():
    model = xgb.XGBClassifier(n_estimators=3, eval_metric="auc")
    sets = [(A[train], binary[train]), (A[test], binary[test])]
    model.fit(A[train], binary[train], eval_set=sets, verbose=False)
def valid_sets():
    rows = lgb.Dataset(A[train], y[train])
    lgb.train({"metric": "mae", "verbose": -1}, rows, 3, [rows.create_valid(A[test], y[test])])
def pool():
    model = CatBoostRegressor(5, verbose=0, allow_writing_files=False)
    model.fit(A[train], y[train], eval_set=Pool(A[test], y[test]))
def dmatrix():
    xgb.train({}, xgb.DMatrix(A[train], y[train]), 3).predict(xgb.DMatrix(A[test], y[test]))
def saved_predictions():
    pd.DataFrame({"y": y[test], "guess": ridge().predict(A[test])}).to_csv("guesses.csv")
def saved_model():
    joblib.dump(ridge(), "model.joblib")
    np.save("rows.npy", A)
def logged():
    metrics.mean_absolute_error(np.expm1(y[test]), np.expm1(ridge().predict(A[test])))
"""
UNSCORED = """
def by_hand():
    abs(ridge().predict(A[test]) - y[test]).mean()
def on_training_rows():
    metrics.r2_score(y[train], ridge().predict(A[train]))
def on_resampled_rows():
    rows = rng.choice(200, 400)
    model = Ridge().fit(A[rows], y[rows])
    metrics.r2_score(y[np.unique(rows)], model.predict(A[np.unique(rows)]))
def against_its_export():
    found = ridge().predict(A[test])
    metrics.mean_squared_error(found, found.astype("f4"))
def with_an_offset():
    metrics.r2_score(y[test] + w[test], ridge().predict(A[test]) + w[test])
def awaiting_labels():
    frame = pd.DataFrame(A).assign(price=np.where(np.arange(300) < 200, y, 0))
    ridge(frame.price, frame.iloc[:, :4]).predict(frame.iloc[test, :4])
def with_a_new_index():
    frame = pd.DataFrame(A).assign(price=y)
    ridge(frame.price, frame.iloc[:, :4]).predict(frame.iloc[test, :4].reset_index(drop=True))
"""
OTHERS = """
def scorer():
    selection.cross_val_score(Ridge(), A, y, cv=3, scoring="neg_mean_absolute_error")
def fold_labels():
    selection.cross_val_predict(LogisticRegression(), A, binary, cv=selection.KFold(3))
def out_of_fold():
    found = np.zeros(300)
    for kept, held in selection.KFold(3, shuffle=True, random_state=0).split(A):
        found[held] = Ridge().fit(A[kept], y[kept]).predict(A[held])
    metrics.mean_absolute_error(y, found)
def logged_out_of_fold():
    found = np.zeros(300)
    for kept, held in selection.KFold(3, shuffle=True, random_state=0).split(A):
        found[held] = xgb.XGBRegressor(n_estimators=9).fit(A[kept], y[kept]).predict(A[held])
    metrics.mean_absolute_error(y, np.expm1(found))
def few_values():
    rows = (A[:, :2] > 0) * 1.0
    metrics.mean_absolute_error(y[test], ridge(rows=rows).predict(rows[test]))
def search():
    options = {"cv": selection.TimeSeriesSplit(2), "scoring": "neg_mean_absolute_error"}
    selection.GridSearchCV(Ridge(), {"alpha": [1]}, **options).fit(A, y)
def copied_dataset():
    rows = lgb.Dataset(A, y)
    for _ in range(2):
        lgb.train({"verbose": -1}, copy.copy(rows), 3)
def in_a_step():
    class Scores(TransformerMixin, BaseEstimator):
        def fit(self, rows, target=None): return self
        def transform(self, rows): return Ridge().fit(rows, y).predict(rows)[:, None]
    make_pipeline(StandardScaler(), Scores()).fit_transform(A)
def with_callbacks():
    import optuna
    from tracker import Tracker
    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(upper=0.5))
    trial = study.ask()
    def prune(state):
        trial.report(state.model.train_set.num_data() < 300, state.iteration)
        if trial.should_prune():
            raise optuna.TrialPruned
    lgb.train({"verbose": -1}, lgb.Dataset(A, y), 3, callbacks=[prune, Tracker().log])
    xgb.XGBRegressor(n_estimators=3, callbacks=[Tracker()]).fit(A, y)
"""
CALLS = """
for name, function in list(globals().items()):
    if getattr(function, "__module__", "") == "__main__" and name not in ("ridge", "logistic"):
        A = A + rng.normal(size=A.shape) / 50
        function()
"""
EVALUATE = """
import joblib, numpy as np, pandas as pd
from sklearn.metrics import mean_absolute_error, mean_absolute_percentage_error
guesses = pd.read_csv("guesses.csv")
mean_absolute_error(guesses.y, guesses.guess)
found = joblib.load("model.joblib").predict(np.load("rows.npy")[200:])
mean_absolute_percentage_error(guesses.y, found)
"""
TRACKER = """
import threading, xgboost
class Tracker(xgboost.callback.TrainingCallback):
    def __init__(self):
        self.connection = threading.Lock()
    def log(self, state):
        pass
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("held_out"))
    project.write("site-packages/tracker.py", TRACKER).write("evaluate.py", EVALUATE)
    ending = "import subprocess, sys\nsubprocess.run([sys.executable, 'evaluate.py'], check=True)"
    path = "import sys\nsys.path.append('site-packages')\n"
    project.write("train.py", path, TABLE, START, SCORED, UNSCORED, OTHERS, CALLS, ending)
    project.recording = project.record()
    return project


def models_of(project, function):
    """Those whose fits the function led to."""
    lines = (project.folder / "recording1/events.jsonl").read_text().splitlines()
    events = [event for event in map(json.loads, lines) if event["event"] == "model"]
    calls = {e["call"] for e in events if "call" in e and function in [c[2] for c in e["callers"]]}
    found = [m for m in project.recording.models if m.call_file and m.call_file.name in calls]
    assert found
    return found


@pytest.mark.parametrize(
    ("function", "target", "metrics"),
    [
        ("column", "binary", "auc"),
        ("first_column", "binary", "average_precision"),
        ("threshold", "binary", "f1"),
        ("decoded", "three", "accuracy"),
        ("probabilities", "three", "log_loss"),
        ("swapped", "y", "mae"),
        ("score", "y", "rmse"),
        ("pipeline_score", "y", "rmse"),
        ("catboost_score", "y", "rmse"),
        ("all_rows", "y", "mae"),
        ("sorted_rows", "y", "q0.9"),
        ("shuffled_afterwards", "y", "mae rmse"),
        ("by_index", "y", ""),
        ("eval_set", "binary", "auc"),
        ("valid_sets", "y", "mae"),
        ("pool", "y", ""),
        ("dmatrix", "y", ""),
        ("saved_predictions", "y", "mae"),
        ("saved_model", "y", "mape"),
        ("few_values", "y", "mae"),
    ],
)
def test_the_labels_of_the_test_rows_are_found(project, function, target, metrics):
    (model,) = models_of(project, function)
    (found,) = model.test_sets()
    assert found.truth.target == pytest.approx(np.load(project.top / "truth.npz")[target][200:])
    assert " ".join(found.metrics) == metrics and found.scale is None
    expected = pytest.approx(0.2, abs=0.06) if function == "threshold" else None
    assert found.threshold == expected


@pytest.mark.parametrize("function", re.findall(r"^def (\w+)", UNSCORED, re.M))
def test_labels_are_not_guessed(project, function):
    assert [model.test_sets() for model in models_of(project, function)] == [[]]


def test_a_refit_predicts_the_test_rows_on_the_scale_that_was_scored(project):
    (model,) = models_of(project, "logged")
    tests = PairedTests.of(model, model)
    asked = [(tests.sets[0][0].asked, tests.sets[0][0].rows.tolist())]
    _, job, files = refit(model, train=np.arange(150), test=[], asked=asked)
    files |= {path.name: path for path in asked[0][0].files}
    (result,) = project.replay([("refit", job, files)])
    predicted = np.array(result["asked"][0])
    assert tests.as_scored(0, [predicted]) == pytest.approx(np.expm1(predicted), rel=0.1, abs=0.02)


@pytest.mark.parametrize("function", ["scorer", "fold_labels", "out_of_fold", "logged_out_of_fold"])
def test_the_folds_of_a_cross_validation_are_its_test_rows(project, function):
    labels = [model.test_sets()[0].truth.target for model in models_of(project, function)]
    target = np.load(project.top / "truth.npz")["binary" if function == "fold_labels" else "y"]
    assert list(map(len, labels)) == [100] * 3
    assert np.sort(np.concatenate(labels)) == pytest.approx(np.sort(target))


def test_a_search_keeps_its_own_folds_and_metric(project):
    (model,) = models_of(project, "search")
    assert model.search.metrics == ["mae"]
    assert model.search_folds[:, ::100].tolist() == [[-1, 1, 0], [-1, -1, 1]]


def test_copied_datasets_steps_and_callbacks_do_not_keep_a_model_from_being_refitted(project):
    functions = "copied_dataset", "in_a_step", "with_callbacks"
    models = [model for function in functions for model in models_of(project, function)]
    assert [model.why_not_refittable for model in models] == [None] * 5
    results = project.replay([refit(model, train=np.arange(200)) for model in models], ["optuna"])
    assert [result.get("error") for result in results] == [None] * 5
