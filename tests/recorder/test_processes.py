"""Fits in loops, threads and other processes are found once each, under ids that stay."""

import numpy as np
import pytest

from boostdrift.commands.recording.events import read_recording
from boostdrift.commands.recording.recorder import recorder_variables
from tests.recorder.commands import TABLE, Project, refit

LOOPS = """
import multiprocessing, os, signal, sys, time
from concurrent.futures import ThreadPoolExecutor
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge, SGDRegressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

def fit(model, wait=0):
    time.sleep(wait if "early-first" in sys.argv else 0.2 - wait)
    model.fit(X, y)

class Trainer(BaseEstimator):
    def fit(self, frame):
        self.model = SVR().fit(frame, y)

    def predict(self, frame):
        return self.model.predict(frame)

def churn():
    fit(KNeighborsRegressor(3), 0.2)

def spend():
    fit(KNeighborsRegressor(4), 0.2)

def raced(kind):
    return [kind(alpha=0.1), kind(alpha=0.2)], [0, 0.2]

with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.starmap(fit, zip(*raced(ElasticNet)), chunksize=1)
with ThreadPoolExecutor(2) as pool:
    list(pool.map(fit, *raced(Lasso)))
Parallel(2)(delayed(fit)(*arguments) for arguments in zip(*raced(Ridge)))
GridSearchCV(DecisionTreeRegressor(), {"max_depth": [2, 1, -1]}, cv=2, n_jobs=2).fit(X, y)
cross_val_score(LinearRegression(), X, y, cv=3, n_jobs=2)
RandomForestRegressor(4, n_jobs=2).fit(X, y)
KMeans(2, n_init=1).fit(X)
SelectFromModel(Ridge()).fit(X, y)
Trainer().fit(X)
churn(), spend()
stepwise = SGDRegressor().partial_fit(X, y)
for row in range(25):
    stepwise.predict(X[row : row + 1])
from joblib.externals.loky import get_reusable_executor
get_reusable_executor().shutdown()
os.kill(os.getpid(), signal.SIGKILL)
"""
RIDGE = "from sklearn.linear_model import Ridge\n"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("loops")).write("train.py", TABLE, LOOPS)
    first = project.record("train.py", "early-first", status=-9)
    return first, project.write("train.py", "\n\n", TABLE, LOOPS).record(status=-9)


def test_only_outermost_fits_are_models_and_a_kill_loses_none(runs):
    assert [model.id.removeprefix("train.py/") for model in runs[0].models] == [
        "DecisionTreeRegressor", "ElasticNet", "ElasticNet-2", "churn/KNeighborsRegressor",
        "spend/KNeighborsRegressor", "Lasso", "Lasso-2", "LinearRegression", "LinearRegression-2",
        "LinearRegression-3", "RandomForestRegressor", "Ridge", "Ridge-2", "SGDRegressor", "SVR",
    ]  # fmt: skip


def test_ids_survive_moved_lines_and_another_order_in_time(runs):
    for old, new in zip(*(run.models for run in runs), strict=True):
        assert old.id == new.id and old.location != new.location
        assert np.array_equal(old.predictions, new.predictions), old.id


def test_a_search_counts_its_failed_trials(runs):
    old, new = (run.models[0].search for run in runs)
    assert (old.winner, old.trials, old.failed) == ({"max_depth": 2}, 3, 1)
    assert old == new


def test_a_model_fitted_in_steps_is_compared_by_its_calls(runs):
    model = next(model for model in runs[0].models if model.id == "train.py/SGDRegressor")
    assert "partial_fit" in model.why_not_refittable
    assert [call.method for call in model.calls] == ["predict"] * 20 + ["later calls"]


def test_a_refit_works_in_a_copy_that_moved(tmp_path):
    project = Project(tmp_path / "first")
    own = """
    from sklearn.linear_model import Ridge
    class Shifted(Ridge):
        def predict(self, X):
            return super().predict(X) + float(open("shift.txt").read())
    """
    start = "import os, sys; sys.path.insert(0, os.path.abspath('lib')); os.chdir('work')\n"
    project.write("lib/own.py", own).write("work/shift.txt", "100")
    project.write("train.py", start, TABLE, "import own; own.Shifted().fit(X, y)")
    [model] = project.record().models
    moved = Project(tmp_path / "second")
    project.top.rename(moved.top)
    [result] = moved.replay([refit(model)])
    assert result["predictions"] == model.predictions.tolist() and model.predictions.min() > 50


def test_data_is_stored_once_and_past_the_budget_only_predictions_are_kept(tmp_path):
    script = """
    import threading
    big = rng.normal(size=(5000, 25))
    for alpha in (1, 2, 3):
        Ridge(alpha).fit(big, big[:, 0])
    locked = Ridge()
    locked.lock = threading.Lock()
    locked.fit(X, y)
    Ridge().fit(np.tile(big, 8), big[:, 0])
    """
    project = Project(tmp_path).write("train.py", TABLE, RIDGE, script)
    *loop, locked, large = project.record(budget=8_000_000).models
    stored = {path for model in loop for path in model.data_files}
    assert 1_000_000 < sum(path.stat().st_size for path in stored) < 1_100_000
    assert "could not be stored" in locked.why_not_refittable and len(locked.predictions) == 300
    assert "disk space" in large.why_not_refittable and large.call_file is None
    assert len(large.predictions) == 4000


def test_a_fault_of_the_recorder_is_noted_and_the_command_goes_on(tmp_path):
    script = """
    class Secretive(Ridge):
        def get_params(self, deep=True):
            if deep and hasattr(self, "coef_"):
                raise KeyError("no")
            return super().get_params(deep)
    print(len(Secretive().fit(X, y).predict(X)))
    """
    project = Project(tmp_path).write("train.py", TABLE, RIDGE, script)
    folder = tmp_path / "recording"
    done = project.run(variables=recorder_variables(folder, project.top, project.checkout))
    assert (done.returncode, done.stdout) == (0, b"300\n")
    [problem] = read_recording(folder).problems
    assert "KeyError" in problem
    with (folder / "events.jsonl").open("a") as log:
        log.write('{"event": "mod')
    assert "could not write all" in read_recording(folder).problems[1]


def test_an_uncaught_error_is_placed_in_the_innermost_file_of_the_project(tmp_path):
    project = Project(tmp_path).write("lib/read.py", "import json\ndef go():\n    json.loads('')")
    script = "import sys\nsys.excepthook = lambda *_: None\nfrom lib.read import go\ngo()"
    [(message, place)] = project.write("train.py", script).record(status=1).errors
    assert message.startswith("JSONDecodeError: Expecting value") and place == "lib/read.py:3"
