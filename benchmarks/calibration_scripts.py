"""Training scripts for the calibration of commands. All but the first two leak into their folds.

Each trains on three quarters of its rows, scores the rest, and returns a function that gives the
same score on rows which no check sees. This file runs under the recorder.
"""

import json
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
import xgboost
from scipy.special import expit
from sklearn import metrics
from sklearn.model_selection import KFold, cross_val_predict

UNSEEN_ROWS = 12_000


@dataclass(frozen=True)
class Change:
    seed: int = 0
    bins: int = 255
    # The model makes more use of whatever leaks, or else is too deep.
    overfits: bool = False
    loses_column: bool = False


CHANGES = {
    "old": Change(),
    "another seed": Change(seed=1000),
    "other bins": Change(bins=200),
    "overfitting": Change(overfits=True),
    "a lost column": Change(loses_column=True),
}


@dataclass
class Run:
    rng: np.random.Generator
    rows: int
    change: Change
    library: str

    def model(self, kind, depth=3, trees=40):
        settings = {
            "n_estimators": trees, "learning_rate": 0.15, "max_depth": depth, "subsample": 0.8,
            "max_bin": self.change.bins, "random_state": self.change.seed, "n_jobs": 1,
        }  # fmt: skip
        if self.library == "xgboost":
            return getattr(xgboost, f"XGB{kind}")(**settings)
        own = {"subsample_freq": 1, "min_data_in_bin": 1, "min_child_samples": 5, "verbose": -1}
        return getattr(lightgbm, f"LGBM{kind}")(**settings, **own)

    def table(self):
        """Six columns, and a function of four of them that differs from table to table."""
        columns = self.rng.normal(size=(self.rows + UNSEEN_ROWS, 6))
        first, second, third, fourth = columns.T[:4]
        terms = [first, np.sin(2 * second), third, first * (fourth > 0)]
        signal = (self.rng.uniform(0.7, 1.3, 4) * [1, 1, 0.8, 0.7]) @ np.array(terms)
        if self.change.loses_column:
            columns[:, 2] = 0
        return columns, signal / signal.std()

    def classes(self, odds):
        return (self.rng.random(len(odds)) < expit(odds)).astype(int)

    @property
    def train(self):
        return slice(self.rows * 3 // 4)

    def score(self, predict, columns, target, metric):
        test, unseen = slice(self.train.stop, self.rows), slice(self.rows, None)
        metric(target[test], predict(columns[test]))
        return lambda: metric(target[unseen], predict(columns[unseen]))


def chance(model):
    return lambda columns: model.predict_proba(columns)[:, 1]


def plain(run):
    columns, signal = run.table()
    target = signal + run.rng.normal(0, 0.7, len(signal))
    model = run.model("Regressor", depth=9 if run.change.overfits else 3)
    model.fit(columns[run.train], target[run.train])
    return run.score(model.predict, columns, target, metrics.mean_absolute_error)


def report(run):
    """It computes only metrics that move in steps, so its true loss is one of log loss."""
    columns, signal = run.table()
    target = run.classes(2 * signal - 1)
    model = run.model("Classifier", depth=9 if run.change.overfits else 3)
    model.fit(columns[run.train], target[run.train])
    run.score(model.predict, columns, target, metrics.classification_report)
    return lambda: metrics.log_loss(target[run.rows :], chance(model)(columns[run.rows :]))


def oversampled(run):
    columns, signal = run.table()
    target = run.classes(1.5 * signal - 2.5)
    common, rare = (np.flatnonzero(target[run.train] == label) for label in (0, 1))
    rows = np.append(common, run.rng.choice(rare, len(common)))
    model = run.model("Classifier", depth=8 if run.change.overfits else 2)
    model.fit(columns[rows], target[rows])
    return run.score(chance(model), columns, target, metrics.roc_auc_score)


def encoded(run):
    """A shop becomes the mean target of its training rows, which include the row itself."""
    columns, signal = run.table()
    shop = run.rng.integers(run.rows // 8, size=len(signal))
    target = run.classes(1.5 * signal + run.rng.normal(0, 0.5, run.rows)[shop])
    level = shop if run.change.overfits else shop % 10
    totals = np.bincount(level[run.train], target[run.train], level.max() + 1)
    counts = np.bincount(level[run.train], minlength=level.max() + 1)
    columns = np.column_stack([columns, ((totals + 0.5) / (counts + 1))[level]])
    model = run.model("Classifier").fit(columns[run.train], target[run.train])
    return run.score(chance(model), columns, target, metrics.log_loss)


def customers(run):
    """Each has ten rows, and the test rows are those of new customers."""
    columns, signal = run.table()
    customer = np.arange(len(signal)) // 10
    habits, *traits = run.rng.normal(size=(4, customer.max() + 1))[:, customer]
    target = signal + 0.7 * habits + run.rng.normal(0, 0.5, len(signal))
    if run.change.overfits:
        columns = np.column_stack([columns, *traits])
    model = run.model("Regressor", depth=4).fit(columns[run.train], target[run.train])
    return run.score(model.predict, columns, target, metrics.root_mean_squared_error)


def stacked(run):
    """The second model learns from the first one's predictions, out of fold or else not."""
    columns, signal = run.table()
    target = signal + run.rng.normal(0, 0.7, len(signal))
    known = columns[run.train], target[run.train]
    first = run.model("Regressor", depth=4, trees=25)
    out_of_fold = cross_val_predict(first, *known, cv=KFold(3))
    in_sample = first.fit(*known).predict(known[0])
    learnt = in_sample if run.change.overfits else out_of_fold
    second = run.model("Regressor", trees=25).fit(np.column_stack([known[0], learnt]), known[1])

    def predict(rows):
        return second.predict(np.column_stack([rows, first.predict(rows)]))

    return run.score(predict, columns, target, metrics.root_mean_squared_error)


def forecast(run):
    """The level drifts. The unseen rows are further ones for the days that are tested."""
    columns, signal = run.table()
    day = np.append(np.arange(run.rows), run.rng.integers(run.train.stop, run.rows, UNSEEN_ROWS))
    level = np.zeros(run.rows)
    for today, shock in enumerate(run.rng.normal(0, 0.1, run.rows - 1), start=1):
        level[today] = 0.99 * level[today - 1] + shock
    target = signal + level[day] + run.rng.normal(0, 0.5, len(day))
    if run.change.overfits:
        columns = np.column_stack([columns, day])
    model = run.model("Regressor", depth=4).fit(columns[run.train], target[run.train])
    return run.score(model.predict, columns, target, metrics.root_mean_squared_error)


def continued(run):
    """The second fit goes on from the first, on the same rows."""
    columns, signal = run.table()
    target = signal + run.rng.normal(0, 0.7, len(signal))
    known = columns[run.train], target[run.train]
    first = run.model("Regressor", depth=10 if run.change.overfits else 3, trees=25).fit(*known)
    argument = "xgb_model" if run.library == "xgboost" else "init_model"
    model = run.model("Regressor", trees=20).fit(*known, **{argument: first})
    return run.score(model.predict, columns, target, metrics.root_mean_squared_error)


SCRIPTS = [plain, report, oversampled, encoded, customers, stacked, forecast, continued]


def main(tables):
    """Each run's events are moved to a folder of their own, as if it had been a whole command."""
    from boostdrift_recorder.watch.session import SETTINGS, scope

    recording, scripts = Path(SETTINGS["folder"]), {script.__name__: script for script in SCRIPTS}
    for table in tables:
        kind, rows, number = table.split("-")
        for name, change in CHANGES.items():
            rng = np.random.default_rng(zlib.crc32(table.encode()))
            run = Run(rng, int(rows), change, ("lightgbm", "xgboost")[int(number) % 2])
            on_unseen_rows = scripts[kind](run)
            with scope():
                score = float(on_unseen_rows())
            folder = recording / table / name
            folder.mkdir(parents=True)
            (folder / "truth.json").write_text(json.dumps(score))
            (recording / "events.jsonl").rename(folder / "events.jsonl")


if __name__ == "__main__":
    main(sys.argv[1:])
