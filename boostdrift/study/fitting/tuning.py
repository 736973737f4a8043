"""Optuna's TPE search, with the same trials on any number of cores and after an interrupt."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from boostdrift.data.holdouts import Holdout
from boostdrift.data.table import EVERY_ROW
from boostdrift.running.fits import Params, Trial
from boostdrift.settings.cases import Dimension, Search
from boostdrift.study.fitting.training import Training
from boostdrift.support import archive
from boostdrift.tasks.metrics import Metric

# A trial is proposed from all but the last few, however many cores there are to run those.
IN_FLIGHT = 4
RANDOM_TRIALS = 6
# A trial goes on to its next fold only while it is among this share of the best so far.
SURVIVING_SHARE = 0.25
FEWEST_TO_PRUNE = 2


def tune(
    training: Training,
    settings: Search,
    folds: list[Holdout],
    metric: Metric,
    cores: int,
    journal: Path | None = None,
) -> Iterator[Trial]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=training.recipe.seed, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(sampler=sampler)
    training = replace(training, rows=training.rows(EVERY_ROW).take)
    space = _space(training, settings)
    done: list[Trial] = []
    running: deque[tuple[Any, Future[Trial]]] = deque()

    def run(number: int, params: Params, cutoffs: list[float]) -> Trial:
        # Another check that finishes the same search may remove the journal at any moment.
        with suppress(FileNotFoundError):
            if journal:
                return cast(Trial, archive.load(journal / f"{number}.npz"))
        trial = cross_validate(training, params, folds, metric, cutoffs)
        with suppress(FileNotFoundError):
            if journal:
                archive.save(journal / f"{number}.npz", trial)
        return trial

    pool = ThreadPoolExecutor(cores)
    try:
        while len(done) < settings.trials:
            while len(running) < min(IN_FLIGHT, settings.trials - len(done)):
                asked = study.ask()
                params = {name: _suggest(asked, name, x) for name, x in space.items()}
                cutoffs = _cutoffs(done, metric, len(folds))
                running.append((asked, pool.submit(run, asked.number, params, cutoffs)))
            asked, future = running.popleft()
            done.append(future.result())
            study.tell(asked, metric.sign * _expected_score(done[-1], done))
            yield done[-1]
    finally:
        pool.shutdown(cancel_futures=True)


def _space(training: Training, settings: Search) -> dict[str, Dimension]:
    """Early stopping finds the number of rounds, so only the top of its range is of use."""
    limits = training.adapter.rounds_names if training.recipe.early_stopping else ()
    return {
        name: Dimension(choices=[max(dimension.extremes)]) if name in limits else dimension
        for name, dimension in settings.space.items()
    }


def cross_validate(
    training: Training, params: Params, folds: list[Holdout], metric: Metric, cutoffs: list[float]
) -> Trial:
    scores: list[float] = []
    for fold in folds:
        if scores and metric.sign * np.mean(scores) > cutoffs[len(scores) - 1]:
            return Trial(params, scores, pruned=True)
        held = training.rows(fold.held)
        if training.recipe.early_stopping:
            predicted = training.stop_early(params, fold)[2]
        else:
            estimator = training.fit(params, fold.kept)
            predicted = training.adapter.predict(estimator, held.features, training.task)
        scores.append(training.score(metric, held.truth, predicted))
    return Trial(params, scores)


def _cutoffs(done: list[Trial], metric: Metric, folds: int) -> list[float]:
    """After each fold, the mean loss that a trial must match to go on."""
    cutoffs = []
    for count in range(1, folds):
        reached = [trial.fold_scores[:count] for trial in done if len(trial.fold_scores) >= count]
        reached = [scores for scores in reached if np.isfinite(scores).all()]
        if len(reached) < FEWEST_TO_PRUNE:
            cutoffs.append(np.inf)
        else:
            cutoffs.append(float(np.quantile(metric.sign * np.mean(reached, 1), SURVIVING_SHARE)))
    return cutoffs


def _expected_score(trial: Trial, done: list[Trial]) -> float:
    """Folds differ in difficulty, so a pruned trial's mean is shifted to stand for all of them."""
    whole = np.array([other.fold_scores for other in done if other.can_win])
    if not len(whole):
        return trial.score
    return trial.score + float(whole.mean() - whole[:, : len(trial.fold_scores)].mean())


def _suggest(asked: Any, name: str, dimension: Dimension) -> Any:
    if dimension.choices:
        # By position, since Optuna does not take lists or mappings as choices.
        return dimension.choices[asked.suggest_categorical(name, range(len(dimension.choices)))]
    suggest = asked.suggest_int if dimension.whole else asked.suggest_float
    return suggest(name, dimension.low, dimension.high, log=dimension.log)
