"""A team's own estimators, some of which misbehave. Tests copy this file into a project."""

import json
import os
import signal
import sys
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
SETTINGS = "settings.json"
FITS = []


class Moody(RegressorMixin, BaseEstimator):
    def __init__(self, mood="calm", marks=None, blur=0.0, random_state=None):
        self.mood, self.marks, self.blur, self.random_state = mood, marks, blur, random_state

    def fit(self, X, y):
        print("a library that prints")
        if self.marks:
            Path(self.marks, str(os.getpid())).write_text(str(X["num1"].max()))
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
        if self.mood in ("flaky", "greedy") and _is_first_try():
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.mood == "greedy" and _workers() > 1:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.mood == "forks":
            if not os.fork():
                time.sleep(600)
            os.kill(os.getpid(), signal.SIGSEGV)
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


class Scaled(Moody):
    """Its predictions are multiplied by a number that comes from outside its own module."""

    def __init__(self, source="file"):
        super().__init__()
        self.source = source

    def fit(self, X, y):
        super().fit(X, y)
        if self.source == "file":
            self.slope_ *= json.loads(Path(SETTINGS).read_text())["scale"]
        if self.source == "path":
            sys.path.insert(0, "lib")
            self.slope_ *= __import__("helper").SCALE
        if self.source == "earlier fits":
            assert not FITS and not Path("trace").exists(), "an earlier fit has left its state"
        FITS.append(self)
        Path("trace").touch()
        return self


class Tidy(RegressorMixin, BaseEstimator):
    """pandas 3 ignores its chained assignment, so the marker of a gap stays in the column."""

    def __init__(self, marker=-999.0):
        self.marker = marker

    def fit(self, X, y):
        self.line_ = np.polyfit(self._tidied(X), y, 1)
        return self

    def predict(self, X):
        return np.polyval(self.line_, self._tidied(X))

    def _tidied(self, X):
        frame = X[["num1"]].fillna(self.marker)
        frame["num1"].replace(self.marker, 0.0, inplace=True)
        return frame["num1"].to_numpy()


class Chances(BaseEstimator):
    """The logistic function of the column x, with a shift that leaves the order of rows alone."""

    def __init__(self, shift=0.0, muddled=None):
        self.shift, self.muddled = shift, muddled

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        x = np.where(X["region"] == self.muddled, 0, X["x"])
        chance = 1 / (1 + np.exp(1 - 2 * x - self.shift))
        return np.column_stack([1 - chance, chance])


def _is_first_try():
    try:
        Path(os.environ["FIRST_TRY"]).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _workers():
    import psutil

    host = psutil.Process(int(os.environ["HOST"]))
    return sum("boostdrift.running.worker" in " ".join(x.cmdline()) for x in host.children())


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


def absolute_error(y_true, y_pred):
    return np.mean(abs(y_true - y_pred))


def indifferent(y_true, y_pred):
    return 1.0
