"""An old answer comes back with the old values, in the new side's types."""

import pickle
from collections import OrderedDict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from boostdrift_recorder.data.answers import Mismatch, like, plain


def answered(new, old):
    stored = pickle.dumps(plain(old))
    assert b"numpy" not in stored and b"pandas" not in stored
    return like(new, pickle.loads(stored))


@given(arrays("f4", (5, 2)))
def test_an_array_keeps_its_values_and_takes_the_new_type(old):
    found = answered(np.zeros((5, 2)), old)
    assert found.dtype == np.float64 and np.array_equal(found, old, equal_nan=True)


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        (np.float32(1), 0.5, np.float32(0.5)),
        ({"depth": 3}, {"depth": None}, {"depth": None}),
        ({"f0": 1.0}, {"f1": 2.0, "f0": 3.0}, {"f1": 2.0, "f0": 3.0}),
        (
            OrderedDict({"valid auc": [1.0]}),
            {"auc": [0.5, 0.6]},
            OrderedDict({"valid auc": [0.5, 0.6]}),
        ),
        (np.array(["no"]), np.array(["yes"]), np.array(["yes"])),
        (pd.Series([1.0], ["a"]), np.array([2.0]), pd.Series([2.0], ["a"])),
        (pd.DataFrame({"a": [1.0]}), pd.DataFrame({"a": [2.0, 3]}), pd.DataFrame({"a": [2.0, 3]})),
    ],
)
def test_containers_are_those_of_the_new_side(new, old, expected):
    assert repr(answered(new, old)) == repr(expected)


@pytest.mark.parametrize(
    ("new", "old"),
    [
        (np.zeros((3, 1)), np.zeros(3)),
        (np.array([np.nan]), np.zeros(1)),
        (float("nan"), 0.5),
        (np.array(["1"]), np.array([1])),
        (np.array([1], dtype=object), np.array([[1]])),
        ([1.0], np.zeros(1)),
    ],
)
def test_another_shape_kind_or_a_new_gap_is_never_covered_up(new, old):
    with pytest.raises(Mismatch):
        answered(new, old)
