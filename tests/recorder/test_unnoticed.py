"""A recorded command does what it would have done anyway."""

import pytest

from tests.recorder.commands import TABLE, Project

SCRIPT = """
import hashlib, inspect, pickle, random, warnings
import boostdrift_cloudpickle, lightgbm as lgb, xgboost as xgb
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.validation import has_fit_parameter

np.random.seed(1), random.seed(1)

class Restless(RegressorMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        warnings.warn("blames the caller", DeprecationWarning, stacklevel=2)
        self.calls_ = 0
        return self

    def predict(self, X):
        print("predicting")
        warnings.warn("shown once")
        self.calls_ += 1
        X["a"] = 0.0
        return np.random.normal(size=len(X)) + random.random()

models = [Restless(), RandomForestRegressor(3), KNeighborsRegressor()]
models += [xgb.XGBRegressor(n_estimators=3), lgb.LGBMRegressor(n_estimators=3, verbose=-1)]
for model in models:
    model.fit(X, y)
models += [xgb.train({}, xgb.DMatrix(X, y), 2), lgb.train({"verbose": -1}, lgb.Dataset(X, y), 2)]
for model in models:
    print(hashlib.sha1(pickle.dumps(model)).hexdigest())
for model in [*models[:5], models[0]]:
    print(model.predict(X.copy())[:2], inspect.signature(model.fit), model.fit.__name__)
    print(has_fit_parameter(model, "sample_weight"), inspect.ismethod(model.fit))
print(b"recorder" in boostdrift_cloudpickle.dumps((models[0], xgb.train)))
print(hasattr(make_pipeline(SVC()), "predict_proba"), inspect.signature(xgb.train))
print(len(pickle.dumps(models[1].predict)), X.a.sum(), np.random.random(), random.random())
LogisticRegression(max_iter=1).fit(X, binary)
import sklearn
if "enable_metadata_routing" in sklearn.get_config():
    sklearn.set_config(enable_metadata_routing=True)
    inner = LogisticRegression().set_fit_request(sample_weight=True)
    search = GridSearchCV(inner.set_score_request(sample_weight=False), {"C": [1]}, cv=2)
    print(search.fit(X, binary, sample_weight=w).best_estimator_.coef_)
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_results_pickles_signatures_and_warnings_stay_the_same(project):
    plain = project.write("train.py", TABLE, SCRIPT).run()
    assert plain.returncode == 0, plain.stderr.decode()
    assert b"blames the caller" in plain.stderr
    models = {model.estimator_name: model for model in project.record().models}
    assert project.last.stdout.decode() == plain.stdout.decode()
    assert project.last.stderr.decode() == plain.stderr.decode()
    assert all(model.predictions is not None for model in models.values())
    assert models["Restless"].warnings == ["DeprecationWarning: blames the caller"]


def test_nothing_is_loaded_without_the_variables_and_no_library_with_them(project):
    project.write("train.py", "import sys; print(*sys.modules)")
    assert b"boostdrift" not in project.run().stdout
    assert project.record().models == []
    assert not {b"numpy", b"boostdrift_cloudpickle"} & set(project.last.stdout.split())


def test_a_shadowed_sitecustomize_runs_and_the_site_folder_is_added(project):
    project.write("other/sitecustomize.py", "MARK = 'theirs'").write("src/mine.py", "")
    project.write("site/project.pth", str(project.top / "src"))
    project.write("train.py", "import sitecustomize, mine; print(sitecustomize.MARK)")
    path = {"PYTHONPATH": f"{project.folder / 'code'}:{project.top / 'other'}"}
    project.record(variables=path, site=project.top / "site")
    assert project.last.stdout == b"theirs\n"


def test_each_process_and_task_gets_its_own_stream_and_the_same_one_in_every_run(project):
    script = """
    import os, random, subprocess, sys
    import numpy as np
    def draw():
        return f"{random.random()} {np.random.random()}"
    print(draw(), flush=True)
    if len(sys.argv) == 1:
        for _ in range(2):
            subprocess.run([sys.executable, "train.py", "child"], check=True)
            if not os.fork():
                print(random.random(), flush=True)
                os._exit(0)
            os.wait()
        from joblib import Parallel, delayed
        print(*Parallel(2)(delayed(draw)() for _ in range(4)))
    """
    project.write("train.py", script).record()
    first = project.last.stdout.split()
    project.record()
    assert project.last.stdout.split() == first
    assert len(set(first)) == len(first) == 16


def test_what_a_model_sets_up_when_it_first_predicts_goes_on_working(project):
    script = """
    import logging, warnings
    from sklearn.linear_model import Ridge
    class Talkative(Ridge):
        def predict(self, X):
            logging.basicConfig(format="%(message)s")
            warnings.filterwarnings("ignore", "something else")
            logging.warning("predicting")
            return super().predict(X)
    Talkative().fit(X, y).predict(X)
    warnings.warn("still shown")
    """
    plain = project.write("train.py", TABLE, script).run()
    assert b"predicting" in plain.stderr and b"still shown" in plain.stderr
    project.record()
    assert project.last.stderr.decode() == plain.stderr.decode()
