import io

import numpy as np
import pandas as pd

from boostdrift.data.table import Column, Schema, Table
from boostdrift.study.models.encoding import Encoding, InputSupport

SCHEMA = Schema([Column("a b"), Column("column_0", "category", ["x", "y", "z"])], "t")
TABLE = Table.of(SCHEMA, [np.array([1, 3, np.nan, 100.0]), np.array([2, 0, -1, 1])], np.zeros(4))
TRAIN, EVERY = np.arange(3), np.arange(4)


def encoded(diet, categories=None):
    return Encoding.learn(TABLE, TRAIN, diet, categories).features(TABLE, EVERY)


def test_a_level_that_training_lacks_is_a_gap():
    column = encoded(InputSupport())["column_0"]
    assert list(column.cat.categories) == ["x", "z"]
    assert column.cat.codes.tolist() == [1, 0, -1, -1]


def test_gaps_are_filled_from_training_rows_alone():
    features = encoded(InputSupport(categories="codes", numeric_gaps=False))
    assert features.to_numpy().T.tolist() == [[1, 3, 2, 100], [1, 0, -1, -1]]


def test_a_safe_name_never_takes_another_columns():
    assert list(encoded(InputSupport())) == ["column_0_", "column_0"]
    assert list(encoded(InputSupport(any_name=True))) == ["a b", "column_0"]


def test_onehot_columns_belong_to_their_column():
    encoding = Encoding.learn(TABLE, TRAIN, InputSupport(), "onehot")
    assert encoding.features(TABLE, EVERY).to_numpy()[:, 1:].tolist() == [
        [0, 1],
        [1, 0],
        [0, 0],
        [0, 0],
    ]
    assert encoding.owners().tolist() == [0, 1, 1]


def test_text_has_the_type_that_pandas_gives_a_file():
    read = pd.read_csv(io.StringIO("column_0,n\nz,1\nx,1\n,1\ny,1\n"))
    pd.testing.assert_series_equal(
        encoded(InputSupport(categories="text"))["column_0"], read["column_0"]
    )
