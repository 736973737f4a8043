"""Choosing settings by cross-validation on the training rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.data.holdouts import Holdout
from boostdrift.data.table import EVERY_ROW
from boostdrift.running.fits import Searched, Trial
from boostdrift.settings.cases import Dimension, Search
from boostdrift.study.fitting.messages import FitJob
from boostdrift.study.fitting.training import Training
from boostdrift.study.fitting.tuning import cross_validate, tune
from boostdrift.tasks.metrics import Metric
from boostdrift.tasks.truth import Truth


def search(
    training: Training, job: FitJob, truth: Truth, cores: int, journal: Path | None
) -> Searched | None:
    settings = training.recipe.search
    if settings is None:
        return None
    folds, name = job.sample.folds, settings.scoring or job.metric
    scoring = training.task.any_metric(name, truth.take(job.sample.train), job.threshold)
    if settings.method == "optuna":
        trials = list(tune(training, settings, folds, scoring, cores, journal))
    elif truth.queries is not None:
        trials = _by_queries(training, settings, folds, scoring)
    else:
        trials = _with_scikit_learn(training, settings, folds, scoring, cores)
    if not any(trial.can_win for trial in trials):
        raise ValueError("no trial of the search gave predictions that can be scored")
    # Rounding lets equal scores tie, whatever order their folds were added in. The first wins.
    winner = min(
        (trial for trial in trials if trial.can_win),
        key=lambda trial: float(f"{scoring.sign * trial.score:.12g}"),
    )
    return Searched(scoring.name, trials, winner, scoring.higher_is_better)


def _with_scikit_learn(
    training: Training, settings: Search, folds: list[Holdout], metric: Metric, cores: int
) -> list[Trial]:
    from joblib import parallel_backend
    from sklearn.model_selection import GridSearchCV, RandomizedSearchCV

    adapter, estimator, rows = training.adapter, training.build({}), training.rows(EVERY_ROW)
    paths = {name: adapter.setting_path(estimator, name) for name in settings.space}
    space = {paths[name]: _distribution(dimension) for name, dimension in settings.space.items()}

    def scorer(fitted: Any, features: Any, target: Any, sample_weight: Any = None) -> float:
        # Only newer releases pass weights; the index gives them in all.
        predicted = adapter.predict(fitted, features, training.task)
        return training.score(metric, rows.truth.take(features.index), predicted)

    arguments = adapter.fit_arguments(estimator, rows)
    common = {
        "cv": [(fold.kept, fold.held) for fold in folds],
        "scoring": scorer,
        "refit": False,
        "error_score": "raise",
        "n_jobs": cores,
    }
    if settings.method == "grid":
        searcher = GridSearchCV(estimator, space, **common)
    else:
        draws = {"n_iter": settings.trials, "random_state": training.recipe.seed}
        searcher = RandomizedSearchCV(estimator, space, **draws, **common)
    with parallel_backend("threading"):
        found = searcher.fit(rows.features, rows.target, **arguments).cv_results_
    scores = np.transpose([found[f"split{number}_test_score"] for number in range(len(folds))])
    return [
        Trial({name: candidate[path] for name, path in paths.items()}, fold_scores.tolist())
        for candidate, fold_scores in zip(found["params"], scores, strict=True)
    ]


def _by_queries(
    training: Training, settings: Search, folds: list[Holdout], metric: Metric
) -> list[Trial]:
    """scikit-learn's searches cannot give each fold its own queries, so only their draws serve."""
    from sklearn.model_selection import ParameterGrid, ParameterSampler

    space = {name: _distribution(dimension) for name, dimension in settings.space.items()}
    if settings.method == "grid":
        candidates = ParameterGrid(space)
    else:
        candidates = ParameterSampler(space, settings.trials, random_state=training.recipe.seed)
    training = replace(training, recipe=replace(training.recipe, early_stopping=None))
    cutoffs = [np.inf] * len(folds)
    return [cross_validate(training, params, folds, metric, cutoffs) for params in candidates]


def _distribution(dimension: Dimension) -> Any:
    from scipy import stats

    low, high = dimension.low, dimension.high
    if low is None or high is None:
        return dimension.choices
    if dimension.whole:
        return _LogWhole(low, high) if dimension.log else stats.randint(low, high + 1)
    # SciPy's uniform takes a start and a width.
    return stats.loguniform(low, high) if dimension.log else stats.uniform(low, high - low)


class _LogWhole:
    def __init__(self, low: float, high: float) -> None:
        self.span = np.log([low, high + 1])

    def rvs(self, random_state: Any) -> int:
        return int(np.exp(random_state.uniform(*self.span)) + 1e-9)
