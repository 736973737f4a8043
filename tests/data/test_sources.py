import joblib
import numpy as np
import pytest

from boostdrift.data import california, generators
from boostdrift.data.table import Table
from boostdrift.settings.datasets import Generated
from boostdrift.support.errors import UserError


@pytest.fixture
def fill_scikit_learns_cache(tmp_path, monkeypatch):
    def fill(change=0):
        counts = np.loadtxt(california.SNAPSHOT, delimiter=",", skiprows=1)
        counts[0, 3] += change
        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        joblib.dump(counts[:, [8, 7, 2, 3, 4, 5, 6, 1, 0]], tmp_path / "cal_housing_py3.pkz")

    return fill


def test_both_sources_give_the_same_table(fill_scikit_learns_cache):
    fill_scikit_learns_cache()
    snapshot = california.fetch("snapshot")
    assert (len(snapshot), snapshot.feature(0)[0], snapshot.target[0]) == (20_640, 8.3252, 4.526)
    assert california.fetch("scikit-learn").digest == snapshot.digest


def test_one_wrong_value_stops_the_fetch(fill_scikit_learns_cache):
    fill_scikit_learns_cache(change=1)
    with pytest.raises(UserError, match="not 9b9082ab86651a01"):
        california.fetch("scikit-learn")


def test_savanna_is_the_published_one():
    table = generators.generate(Generated(generator="savanna_words", seed=42))
    assert round(table.feature(0)[0], 6) == 207.368874
    assert np.bincount(table.target).tolist() == [200, 200, 200]
    assert np.array_equal(table.feature(6) == 1, table.target == 2)


def test_a_digest_follows_values_and_survives_the_disk(tmp_path):
    table = generators.categorical(0)
    table.save(tmp_path / "table.npz")
    loaded = Table.load(tmp_path / "table.npz")
    features = [loaded.feature(position) for position in range(3)]
    assert Table.of(loaded.schema, features, loaded.target).digest == table.digest
    features[2][-1] += 1e-12
    assert Table.of(loaded.schema, features, loaded.target).digest != table.digest
