"""How soon Optuna reaches the best score of a 40-draw RandomizedSearchCV.

    python benchmarks/search.py [california] [categorical]

Both get the same LightGBM space, the same three folds and every core.
"""

import os
import statistics
import sys
import time
import warnings
from dataclasses import replace

os.environ["OMP_NUM_THREADS"] = "1"

from boostdrift.data import california, generators
from boostdrift.data.splits import Draw, draw_sample
from boostdrift.settings.cases import Dimension, EarlyStopping, Recipe, Search
from boostdrift.settings.datasets import Split
from boostdrift.study.fitting.fit import prepare
from boostdrift.study.fitting.search import search
from boostdrift.study.fitting.tuning import tune
from boostdrift.study.models import MODELS
from boostdrift.tasks.kinds import Regression

TABLES = {
    "california": lambda: california.fetch("snapshot"),
    "categorical": lambda: generators.categorical(0),
}
SPACE = {**MODELS["lightgbm"].default_space, "n_estimators": Dimension(low=100, high=1000)}
CORES = os.cpu_count()
SEEDS = range(5)


def race(table, seed):
    """Optuna's time as a share of the random search's; infinite if it takes longer."""
    sample = draw_sample(table, Split(), Draw(folds=3))
    recipe = Recipe(model="lightgbm", seed=seed, search=Search("random", SPACE, trials=40))
    started = time.perf_counter()
    training = prepare(recipe, table, sample.train, threads=1)[0]
    target = search(training, sample.folds, "rmse", CORES, None).winner.score
    allowed = time.perf_counter() - started

    started, share = time.perf_counter(), float("inf")
    training = replace(training, recipe=replace(recipe, early_stopping=EarlyStopping()))
    for trial in tune(
        training, Search("optuna", SPACE, 1000), sample.folds, Regression().metric(), CORES
    ):
        spent = time.perf_counter() - started
        if spent > allowed:
            break
        if not trial.pruned and trial.score <= target:
            share = spent / allowed
            break
    print(f"  seed {seed}: random search {target:.4f} in {allowed:.1f} s; Optuna {share:.2f} of it")
    return share


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or TABLES:
        table = TABLES[name]()
        print(f"{name}: median {statistics.median(race(table, seed) for seed in SEEDS):.2f}")
