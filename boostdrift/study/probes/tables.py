"""The probes' tables. No upgrade can alter them.

They come from `random.random`, whose sequence Python guarantees, and from + - * / alone.
"""

from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from boostdrift.data.holdouts import Holdout
from boostdrift.data.splits import Sample
from boostdrift.data.table import MISSING_CODE, Column, Schema, Table
from boostdrift.support.archive import Array

# More training rows than any library has bins, so that binning has choices to make.
ROWS, TEST_ROWS, NUMBERS, GROUPS = 800, 200, 4, 40
# scikit-learn stops early by itself above 10,000 rows.
LONG_ROWS = 12_000
LEVELS: dict[str, list[str] | list[int]] = {
    "few categories": list(range(3)),
    "many categories": list(range(60)),
    "text categories": ["ant", "bee", "cat", "dog", "elk", "fox", "gnu", "hen"],
    "accented categories": ["ant", "zèbre", "élan"],
}


class Kind(NamedTuple):
    task: str
    shape: str
    weighted: bool


class ProbeTables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, kind: Kind) -> Path:
        path = self.folder / f"probe-{make(kind).digest[:16]}.npz"
        if not path.exists():
            make(kind).save(path)
        return path


@cache
def sample(kind: Kind) -> Sample:
    rows = np.arange(len(make(kind)), dtype="<i4")
    train = rows[:-TEST_ROWS]
    folds = [Holdout(train[train % 3 != part], train[train % 3 == part]) for part in range(3)]
    return Sample(train, rows[-TEST_ROWS:], folds[0], folds)


@cache
def make(kind: Kind) -> Table:
    rows = LONG_ROWS if kind.shape == "many rows" else ROWS
    a, b, c, d, noise, luck, heft, group = _uniforms(rows)
    signal = 3 * a + 4 * (b - 0.5) * (b - 0.5) + 2 * c * d + noise * noise * 2
    features = [a, b * b * b, c - 0.5, d * 100]
    columns = [Column(f"x{number}") for number in range(NUMBERS)]
    if kind.shape == "gaps":
        features[0], features[2] = np.where(luck < 0.2, np.nan, a), np.where(d > 0.7, np.nan, c)
    elif kind.shape == "ties":
        features = [np.floor(a * 5), np.floor(b * 12), np.where(c < 0.8, 0, c), np.floor(a * 5)]
        signal = np.floor(signal)
    elif kind.shape == "few values":
        # The target keeps its fractions, so the order in which tied rows are added up matters.
        features = [np.floor(a * 30), np.floor(b * 12), np.floor(c * 8), np.floor(a * 30)]
    elif kind.shape == "constant columns":
        features[1:] = [np.ones(rows), np.where(c < 0.5, np.nan, 1), 1 + d * 1e-7]
    elif kind.shape == "an empty column":
        features[1] = np.full(rows, np.nan)
    elif levels := LEVELS.get(kind.shape):
        codes = (luck * luck * len(levels)).astype(int)
        signal = signal + codes * 7 % 5 / 2
        features.append(np.where(group < 0.05, MISSING_CODE, codes))
        columns.append(Column("kind", "category", list(levels)))
    ranks = np.argsort(np.argsort(signal + noise / 1000, kind="stable"), kind="stable") / rows
    targets: dict[str, tuple[Array, list[int] | None]] = {
        "regression": (signal * signal / 2 + 0.5, None),
        "share": (ranks, None),
        "ranking": (np.floor(ranks * ranks * 4), None),
        "binary": (ranks > 0.7, [0, 1]),
        "multiclass": ((ranks > 0.5) * 1 + (ranks > 0.8), [0, 1, 2]),
    }
    target, classes = targets[kind.task]
    heaviness = np.floor(heft * 3) if kind.shape == "zero weights" else 0.1 + 3 * heft * heft
    weights = heaviness if kind.weighted else None
    schema = Schema(columns, "y", classes, ranking=kind.task == "ranking")
    return Table.of(schema, features, target, weights, np.floor(group * GROUPS))


@cache
def _uniforms(rows: int) -> Array:
    source = Random(0)
    return np.array([[source.random() for _ in range(rows)] for _ in range(8)])
