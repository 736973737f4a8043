"""One table's fits under the old settings and under each change, and the check of a change."""

import zlib
from dataclasses import dataclass, replace
from functools import cache

import lightgbm
import numpy as np
import xgboost
from calibration_tables import HARMED_REGION, UNSEEN_ROWS

from boostdrift.check.decision.rule import judge, looks
from boostdrift.check.evidence.scores import ScoreSheet
from boostdrift.data.folds import FOLDS, Folds
from boostdrift.settings.options import CompareOptions

OPTIONS = CompareOptions()
OBJECTIVES = {
    "squares": ("regression", "reg:squarederror"),
    "binary": ("binary", "binary:logistic"),
    "tweedie": ("tweedie", "reg:tweedie"),
    "ranking": ("lambdarank", "rank:ndcg"),
}


@dataclass(frozen=True)
class Settings:
    trees: int = 60
    # Multiplies the learning rate.
    rate: float = 1
    bins: int = 255
    seed: int = 0
    # "column" loses a useful column, and "region" loses it in one region alone.
    lost: str = ""


OLD = Settings()
HARMLESS = {"another seed": Settings(seed=1000), "other bins": Settings(bins=200)}
HARMS = {
    "a lost column": Settings(lost="column"),
    "too few trees": Settings(trees=20),
    "too high a rate": Settings(rate=5),
}
LOCAL_HARM = {"a column lost in one region": Settings(lost="region")}


def fit_lightgbm(x, truth, objective, depth, settings, rate):
    params = {
        "objective": OBJECTIVES[objective][0], "learning_rate": rate, "max_depth": depth,
        "max_bin": settings.bins, "min_data_in_bin": 1, "subsample": 0.8, "subsample_freq": 1,
        "seed": settings.seed, "num_threads": 1, "force_col_wise": True, "verbose": -1,
    }  # fmt: skip
    sizes = None if truth.queries is None else np.unique(truth.queries, return_counts=True)[1]
    data = lightgbm.Dataset(x, truth.target, group=sizes)
    model = lightgbm.train(params, data, settings.trees, keep_training_booster=True)
    return lambda rows: model.predict(rows, num_threads=1)


def fit_xgboost(x, truth, objective, depth, settings, rate):
    params = {
        "objective": OBJECTIVES[objective][1], "eta": rate, "max_depth": depth, "subsample": 0.8,
        "max_bin": settings.bins, "seed": settings.seed, "nthread": 1,
    }  # fmt: skip
    data = xgboost.DMatrix(x, truth.target, qid=truth.queries, nthread=1)
    return xgboost.train(params, data, settings.trees).inplace_predict


class Trial:
    """Fits are made when a check first asks for them, and their predictions are kept on disk."""

    def __init__(self, make, rows, number, folder):
        name = f"{make.__name__}-{rows}-{number}"
        seed = zlib.crc32(name.encode())
        self.problem = problem = make(np.random.default_rng(seed), rows + UNSEEN_ROWS)
        self.rows, self.folder = rows, folder / name
        self.fit = (fit_lightgbm, fit_xgboost)[number % 2]
        self.metrics = [problem.task.metric(name) for name in problem.metrics]
        strata = problem.task.strata(problem.truth.take(slice(rows)))
        self.folds = Folds(rows, strata=strata, seed=seed, **self._of_table(problem.keys))
        self.predictions = cache(self._predictions)

    def check(self, settings, cap, moved=1):
        segments = self._of_table(self.problem.segments)
        sheet, done = ScoreSheet(self.problem.task, self.metrics, self.folds, segments), 0
        for look in looks(cap):
            for split in range(done, look):
                rows = self.folds.split(split).held
                old, new = (self.predictions(side, split)[: len(rows)] for side in (OLD, settings))
                sheet.add(rows, self.problem.truth.take(rows), old, new)
            done = look
            found = judge(sheet.scores(), OPTIONS.margin, cap, moved)
            if found.final:
                break
        return found

    def true_loss(self, settings):
        """In the first metric, of the first round's models on the unseen rows."""
        metric, totals = self.metrics[0], np.zeros(2)
        unseen = self.problem.truth.take(slice(self.rows, None))
        for split in range(FOLDS):
            chosen = np.ones(UNSEEN_ROWS, bool)
            if self.problem.shares_keys:
                (keys,) = self.problem.keys.values()
                chosen &= np.isin(keys[self.rows :], keys[self.folds.split(split).held])
            if settings.lost == "region":
                chosen &= self.problem.segments["region"][self.rows :] == HARMED_REGION
            sides = (self.predictions(side, split)[-UNSEEN_ROWS:] for side in (OLD, settings))
            totals += [metric.score(unseen.take(chosen), side[chosen]) for side in sides]
        return metric.sign * (totals[1] / totals[0] - 1)

    def _predictions(self, settings, split):
        """For the test rows and, in the first round, for the unseen rows after them."""
        path = self.folder / f"{'-'.join(map(str, vars(settings).values()))}-{split}.npy"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            np.save(path, self._fit_and_predict(settings, split).astype("f4"))
        predicted = np.load(path).astype(float)
        is_binary = self.problem.objective == "binary"
        return np.column_stack([1 - predicted, predicted]) if is_binary else predicted

    def _fit_and_predict(self, settings, split):
        problem, rows = self.problem, self.folds.split(split)
        x = problem.features.copy()
        if settings.lost == "column":
            x[:, problem.useful_column] = 0
        elif settings.lost == "region":
            x[problem.segments["region"] == HARMED_REGION, problem.useful_column] = np.nan
        depth, rate = (3, 0.05) if problem.is_weak else (4, 0.1)
        seeded, truth = replace(settings, seed=settings.seed + split), problem.truth.take(rows.kept)
        predict = self.fit(
            x[rows.kept], truth, problem.objective, depth, seeded, rate * settings.rate
        )
        unseen = np.arange(self.rows, len(x) if split < FOLDS else self.rows)
        return predict(x[np.append(rows.held, unseen)])

    def _of_table(self, columns):
        return {name: values[: self.rows] for name, values in columns.items()}
