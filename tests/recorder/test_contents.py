"""The lines that stand for what a pickle holds."""

import argparse
import gzip
import pickle
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from boostdrift_recorder.data.checksums import checksum
from boostdrift_recorder.models import saved
from boostdrift_recorder.models.contents import value_lines


@dataclass
class Bundle:
    model: object
    options: object


class OwnRidge(Ridge):
    pass


def lines(value):
    return list(value_lines(value, str(Path(__file__).parent)))


def test_plain_values_are_listed_and_the_attributes_of_libraries_are_not():
    options = argparse.Namespace(cut=np.float32(0.5), labels={1: "b", np.int64(0): "a"})
    ranks = pd.Series([2.0], index=["age"])
    assert lines((Bundle(Ridge(), options), OwnRidge(), {"y", "x"}, ranks, len)) == [
        "[0].options.cut = 0.5", "[0].options.labels[0] = 'a'", "[0].options.labels[1] = 'b'",
        "[2][0] = 'x'", "[2][1] = 'y'", "[3].index[0] = 'age'", "[3][0] = 2",
    ]  # fmt: skip


@pytest.mark.parametrize("rows", [2, 500])
def test_a_table_is_described_by_its_values_whatever_its_types(rows):
    days = pd.date_range("2020-01-01", periods=rows)
    old = pd.DataFrame({"n": [np.nan, *range(1, rows)], "town": "x", "day": days})
    old = old.astype({"town": object, "day": "M8[ns]"})
    new = old.astype({"n": "Int64", "town": "category", "day": "M8[us]"})
    assert lines(old) == lines(new) and lines(old.n) == lines(new.n)
    for column, value in {"n": 7, "town": "y", "day": days[0]}.items():
        changed = old.copy()
        changed.loc[1, column] = value
        assert lines(changed) != lines(old)


def test_a_long_mapping_changes_with_its_keys_and_values_and_not_with_its_order():
    codes = {f"town {n}": n for n in range(500)}
    assert lines(codes) == lines(dict(reversed(codes.items())))
    assert lines(codes) != lines(codes | {"town 1": 2, "town 2": 1})
    assert lines(codes) != lines({name.upper(): code for name, code in codes.items()})


def test_a_long_list_leaves_out_the_objects_of_libraries_too():
    first, second = ([{"model": Ridge(alpha), "fold": n} for n in range(300)] for alpha in (1, 2))
    assert lines(first) == lines(second) != lines(second[::-1])
    assert len(lines(first)) == 2


def test_every_kind_of_value_of_numpy_and_pandas_can_be_read():
    frame = pd.DataFrame({"a": [1.5, 2], "day": pd.date_range("2020", periods=2, tz="UTC")})
    values = [
        frame.dtypes, np.dtype(float), np.array(3.0), np.ma.masked_invalid([np.nan]), pd.NaT,
        np.zeros(2, [("a", float), ("b", "U1")]), frame.set_index(["a", "day"]), frame.groupby("a"),
        pd.cut(frame.a, 2), frame.day.dt.tz_localize(None).dt.to_period("D"), frame.a.array,
        frame.day - frame.day, frame[:0], np.random.default_rng(0), scipy.sparse.eye(3), b"raw",
        np.array([[1], [2, 3]], dtype=object), np.array([1j]), pd.Interval(0, 1), range(3),
    ]  # fmt: skip
    found = lines([*values, 7])
    assert {"[2] = 3", f"[{len(values)}] = 7"} <= set(found)
    assert checksum({"when": frame.day[0], "values": frame.a}) > 0


def test_a_value_that_holds_itself_has_an_end():
    loop = {"n": 1}
    loop["again"] = loop
    assert "['again']['n'] = 1" in lines(loop)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-50, 50), min_size=2, max_size=50, unique=True))
def test_a_checksum_follows_the_order_of_values_and_not_their_rounding(numbers):
    values = np.array(numbers) / 7
    assert checksum(values.astype(np.float32)) == pytest.approx(checksum(values), rel=1e-6)
    swapped = [values[1], values[0], *values[2:]]
    assert checksum(swapped) != pytest.approx(checksum(values), rel=1e-6)


@pytest.mark.parametrize("opener", [open, gzip.open])
@pytest.mark.parametrize("dump", [pickle.dump, joblib.dump])
def test_values_that_are_dumped_one_after_another_are_all_loaded(tmp_path, opener, dump):
    with opener(tmp_path / "both", "wb") as file:
        dump(np.arange(3), file), dump("second", file)
    first, second = saved.load(str(tmp_path / "both"), "pickle")
    assert (first.tolist(), second) == ([0, 1, 2], "second")


@pytest.mark.parametrize("codec", ["zlib", "gzip", "bz2", "xz", "lzma"])
def test_each_compression_of_joblib_is_read(tmp_path, codec):
    joblib.dump({"a": np.arange(9000)}, tmp_path / "model", compress=codec)
    assert saved.load(str(tmp_path / "model"), "pickle")["a"].tolist() == list(range(9000))
