"""Tables for the calibration, each with further rows that no check ever sees."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from scipy.special import expit

from boostdrift.data import california
from boostdrift.tasks.kinds import Classification, Ranking, Regression, Task
from boostdrift.tasks.truth import Truth

UNSEEN_ROWS = 12_000
REGION_SHARES = [0.3, 0.2, 0.15, 0.1, 0.1, 0.05, 0.04, 0.03, 0.02, 0.01]
# Where a column is lost in one region alone, it is in this one, which has a tenth of the rows.
HARMED_REGION = 3


@dataclass(frozen=True)
class Problem:
    """The rows of the table come first, and the unseen rows after them."""

    features: np.ndarray
    truth: Truth
    task: Task
    objective: str
    # None stands for the task's usual metric.
    metrics: tuple[str | None, ...] = (None,)
    # A team would give a weak signal smaller trees and steps.
    is_weak: bool = False
    # `groups` or `times`, for Folds.
    keys: dict[str, np.ndarray] = field(default_factory=dict)
    # Whether the unseen rows are from the table's own groups or times, and not from new ones.
    shares_keys: bool = False
    segments: dict[str, np.ndarray] = field(default_factory=dict)
    useful_column: int = 2


def signal(rng, count):
    """Eight columns, and a function of five of them that differs from table to table."""
    x = rng.normal(size=(count, 8))
    terms = [x[:, 0], np.sin(2 * x[:, 1]), x[:, 2], x[:, 0] * (x[:, 3] > 0), abs(x[:, 4])]
    total = (rng.uniform(0.7, 1.3, 5) * [1, 1, 0.6, 0.7, 0.6]) @ np.array(terms)
    return x, (total - total.mean()) / total.std()


@cache
def all_houses():
    table = california.fetch("snapshot")
    return np.column_stack([table.feature(n) for n in range(8)]), table.target


def houses(rng, count):
    features, target = all_houses()
    rows = rng.permutation(len(target))[:count]
    return Problem(features[rows], Truth(target[rows]), Regression(), "squares", useful_column=5)


def classifier(rng, count, strength):
    x, total = signal(rng, count)
    target = (rng.random(count) < expit(strength * (total - 0.5))).astype(int)
    return Problem(x, Truth(target), Classification(2), "binary", is_weak=strength < 1)


def weak(rng, count):
    return replace(classifier(rng, count, 0.85), useful_column=0)


def strong(rng, count):
    return classifier(rng, count, 9)


def claims(rng, count):
    x, total = signal(rng, count)
    amounts = rng.gamma(2 * rng.poisson(0.2 * np.exp(0.7 * total)), 0.5)
    return Problem(
        x, Truth(amounts), Regression(), "tweedie", ("tweedie1.5",), True, useful_column=0
    )


def keyed(rng, count, kind, keys, shares_keys):
    """Each group or time shifts the target and the slope of one column."""
    x, total = signal(rng, count)
    key = keys(np.arange(count))
    effects = rng.normal(0, 0.25, (2, key.max() + 1))
    if kind == "times":
        effects = effects.cumsum(axis=1) / np.sqrt(key.max() + 1)
    target = total + effects[0, key] + effects[1, key] * x[:, 2] + rng.normal(0, 0.6, count)
    return Problem(
        x, Truth(target), Regression(), "squares", keys={kind: key}, shares_keys=shares_keys
    )


def groups(rng, count):
    return keyed(rng, count, "groups", lambda rows: rows // 10, shares_keys=False)


def sites(rng, count):
    return keyed(rng, count, "groups", lambda rows: rows % 5, shares_keys=True)


def days(rng, count):
    return keyed(rng, count, "times", lambda rows: rows % 400, shares_keys=True)


def years(rng, count):
    return keyed(rng, count, "times", lambda rows: rows % 5, shares_keys=True)


def queries(rng, count):
    x, total = signal(rng, count)
    relevance = np.digitize(total + rng.normal(0, 0.6, count), [0.3, 1, 1.7]).astype(float)
    query = np.arange(count) // 10
    truth = Truth(relevance, queries=query)
    return Problem(x, truth, Ranking(), "ranking", keys={"groups": query}, useful_column=0)


def regions(rng, count):
    region = rng.choice(len(REGION_SHARES), count, p=REGION_SHARES)
    problem = classifier(rng, count, 3)
    return replace(problem, metrics=("log_loss", "auc", "brier"), segments={"region": region})
