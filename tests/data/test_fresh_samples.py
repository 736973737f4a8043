import numpy as np
import pytest

from boostdrift.data.generators import fresh_sample, generate
from boostdrift.settings.datasets import Generated

RANDOM = ["savanna", "savanna_words", "categorical"]


def test_the_studys_tables_keep_their_digests():
    seeds = {"savanna": 42, "savanna_words": 42, "categorical": 0, "lions": 0}
    tables = [generate(Generated(generator=name, seed=seed)) for name, seed in seeds.items()]
    assert [table.digest[:7] for table in tables] == ["0635ec5", "16c1849", "74ab173", "53ea146"]


@pytest.mark.parametrize("generator", RANDOM)
def test_each_seed_gives_new_rows_of_the_asked_number(generator):
    settings = Generated(generator=generator)
    (table, rows), again, other = (fresh_sample(settings, seed, 481) for seed in (0, 0, 1))
    assert (len(rows.kept), len(rows.held), len({*rows.kept, *rows.held})) == (481, 3000, 3481)
    assert table.digest == again[0].digest
    assert table.schema == generate(settings).schema
    for stranger in (other[0], generate(settings)):
        assert not np.isin(table.feature(2), stranger.feature(2)).any()


def test_a_few_training_rows_hold_every_species():
    table, rows = fresh_sample(Generated(generator="savanna"), 5, 6)
    assert np.bincount(table.target[rows.kept]).tolist() == [2, 2, 2]


def test_levels_keep_the_effects_of_the_declared_seed():
    def effects(table):
        return np.bincount(table.feature(0), table.target) / np.bincount(table.feature(0))

    settings = Generated(generator="categorical", seed=3)
    fresh = fresh_sample(settings, 9, 6000)[0]
    assert np.corrcoef(effects(fresh), effects(generate(settings)))[0, 1] > 0.85


def test_a_fixed_list_of_rows_has_no_population():
    assert fresh_sample(Generated(generator="lions"), 0, 6) is None
