"""A team's own estimators, some of which misbehave. Tests copy this file into a project."""

import os
import signal
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

SHRINK = 1.0
UNSAVABLE = False


class Moody(RegressorMixin, BaseEstimator):
    def __init__(self, mood="calm", marks=None, blur=0.0, random_state=None):
        self.mood, self.marks, self.blur, self.random_state = mood, marks, blur, random_state

    def fit(self, X, y):
        print("a library that prints")
        if self.marks:
            Path(self.marks, str(os.getpid())).touch()
            while Path(self.marks, "hold").exists():
                time.sleep(0.02)
        if self.mood == "raises":
            raise ValueError("first\nno <b>luck</b> | @team")
        if self.mood == "crashes":
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.mood == "hangs":
            time.sleep(600)
        if self.mood == "warns":
            warnings.warn("going away", DeprecationWarning, stacklevel=1)
        if self.mood == "greedy" and _workers() > 1:
            os.kill(os.getpid(), signal.SIGKILL)
        self.callback_ = (lambda: None) if UNSAVABLE else None
        self.slope_ = (X["num1"] * y).mean() / X["num1"].var()
        draws = {"shuffles": np.random.random, "fickle": np.random.default_rng().random}
        self.slope_ += 0.001 * draws.get(self.mood, float)()
        return self

    def predict(self, X):
        guess = SHRINK * self.slope_ * X["num1"].fillna(0).to_numpy() * (1 + self.blur)
        if self.mood == "partial":
            return guess + 10 * (X["site"] == 3).to_numpy()
        return guess * float("nan") if self.mood == "nan" else guess


def _workers():
    import psutil

    siblings = (x.info for x in psutil.process_iter(["ppid", "cmdline"]))
    return sum(x["ppid"] == os.getppid() and "-P" in (x["cmdline"] or ()) for x in siblings)


def pipeline(trees=5):
    columns = make_column_transformer(("passthrough", ["num2"]))
    return make_pipeline(columns, ExtraTreesRegressor(trees, max_depth=3))


def searched():
    columns = make_column_transformer(("passthrough", ["idle"]))
    return GridSearchCV(make_pipeline(columns, Ridge()), {"ridge__alpha": [1, 2]}, cv=2)


class SureOfAll(BaseEstimator):
    def __init__(self, chance=0.99):
        self.chance = chance

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.full((len(X), len(self.classes_)), self.chance)


def correlation(y_true, y_pred):
    return np.corrcoef(y_true, y_pred)[0, 1]


def indifferent(y_true, y_pred):
    return 1.0
