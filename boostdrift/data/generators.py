"""The study's synthetic tables. The order of the draws is part of their definition."""

from dataclasses import replace
from math import ceil

import numpy as np
from numpy.random import Generator, default_rng

from boostdrift.data.holdouts import Holdout
from boostdrift.data.table import Column, Schema, Table
from boostdrift.settings.datasets import Generated

HERD = 200
SPECIES_MEANS = {
    "lion": (190, 58, 85, 650),
    "cheetah": (55, 110, 75, 475),
    "hyena": (60, 65, 30, 1100),
}
RELATIVE_SPREAD = {"weight": 0.30, "speed": 0.25, "tail_length": 0.30, "bite_force": 0.35}
WORDS_SEED = 7
CATEGORICAL_ROWS, LEVELS = 7500, 200


def savanna(rng: Generator, herd: int = HERD) -> Table:
    herds = []
    for means in SPECIES_MEANS.values():
        spreads = zip(means, RELATIVE_SPREAD.values(), strict=True)
        traits = [rng.normal(mean, mean * share, herd) for mean, share in spreads]
        herds.append([*traits, rng.uniform(5, 19, herd)])
    columns = [Column(name) for name in (*RELATIVE_SPREAD, "hour_of_sighting")]
    schema = Schema(columns, "species", list(SPECIES_MEANS))
    return Table.of(schema, list(np.hstack(herds)), np.repeat(range(len(herds)), herd))


def with_words(animals: Table, rng: Generator) -> Table:
    species = animals.target
    at_home = rng.random(len(species)) < 0.7
    habitat = np.where(at_home, species, rng.integers(0, 3, len(species)))
    words = [
        Column("habitat", "category", ["savanna", "bush", "river"]),
        Column("diet", "category", ["meat", "carrion"]),
    ]
    numbers = [animals.feature(position) for position in range(len(animals.schema.columns))]
    schema = replace(animals.schema, columns=animals.schema.columns + words)
    return Table.of(schema, [*numbers, habitat, species == 2], species)


def categorical(seed: int, fresh: Generator | None = None, rows: int = CATEGORICAL_ROWS) -> Table:
    """The seed decides each level's effect. It also draws the rows, unless `fresh` does."""
    rng = default_rng(seed)
    level, effect = rng.integers(0, LEVELS, CATEGORICAL_ROWS), rng.normal(size=LEVELS)
    if fresh:
        rng, level = fresh, fresh.integers(0, LEVELS, rows)
    first, second = rng.normal(size=(2, rows))
    target = effect[level] + 1.5 * first + np.sin(2 * second) + rng.normal(0, 0.5, rows)
    first[rng.random(rows) < 0.2] = np.nan
    columns = [Column("cat", "category", list(range(LEVELS))), Column("num1"), Column("num2")]
    return Table.of(Schema(columns, "y"), [level, first, second], target)


def lions() -> Table:
    weights = np.array([40, 70, 100, 150, 170, 190])
    return Table.of(Schema([Column("age")], "weight"), [np.arange(1, 7)], weights)


def generate(settings: Generated) -> Table:
    if settings.generator == "lions":
        return lions()
    if settings.generator == "categorical":
        return categorical(settings.seed)
    return _animals(settings, default_rng(settings.seed), default_rng(WORDS_SEED), HERD)


def fresh_sample(
    settings: Generated, seed: int, train_rows: int, test_rows: int = 3000
) -> tuple[Table, Holdout] | None:
    """New training and test rows from the same population, unless the table is a fixed list."""
    if settings.generator == "lions":
        return None
    # The last number keeps these draws apart from the declared table's, whatever the seeds.
    rng, rows = default_rng([settings.seed, seed, 1]), train_rows + test_rows
    if settings.generator == "categorical":
        table, order = categorical(settings.seed, rng, rows), np.arange(rows)
    else:
        herd = ceil(rows / len(SPECIES_MEANS))
        table = _animals(settings, rng, rng, herd)
        # The species take turns, so that both parts hold them equally, as a stratified split does.
        order = np.arange(len(table)).reshape(-1, herd).T.ravel()
    return table, Holdout.of(rng.permutation(order[:train_rows]), order[train_rows:rows])


def _animals(settings: Generated, traits: Generator, words: Generator, herd: int) -> Table:
    animals = savanna(traits, herd)
    return with_words(animals, words) if settings.generator == "savanna_words" else animals
