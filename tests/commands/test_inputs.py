"""Changes in what reaches a model, found from the summaries that the recorder makes."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from boostdrift.commands.findings import InputChanges
from boostdrift.commands.recording.inputs import (
    input_changes,
    prediction_inputs_changed,
)
from boostdrift.commands.recording.models import Column, PredictCall
from boostdrift.commands.recording.row_pairs import pair_rows
from boostdrift_recorder.data.summaries import segments, summarise

ROWS = 200
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "size": rng.normal(size=ROWS),
        "count": rng.integers(0, 4, ROWS),
        "town": pd.Series(rng.choice(["x", "y", None], ROWS), dtype=object),
        "day": pd.date_range("2020-01-01", periods=ROWS, unit="ns"),
    }
)
TARGET = rng.integers(0, 2, ROWS)
SAME = {"rows": (ROWS, ROWS), "columns": (4, 4)}


def inputs(table):
    found = summarise(table, for_pairing=True)
    return SimpleNamespace(
        rows=found.rows,
        width=found.width,
        columns=tuple(Column(*column) for column in found.columns),
        row_hashes=found.arrays.get("row_hashes"),
        labels=found.arrays.get("labels"),
        keys=dict(zip(found.key_columns, found.arrays.get("keys", ()), strict=True)),
    )


def fitted(table=TABLE, target=TARGET, asked=(), **others):
    calls = [PredictCall("predict", inputs(rows), "") for rows in asked]
    fields = {"classes": None, "weights": None, "queries": None} | others
    return SimpleNamespace(inputs=inputs(table), target=target, calls=calls, **fields)


def test_equal_tables_have_no_changes():
    assert input_changes(fitted(), fitted(TABLE.copy())) is None


def test_another_type_with_equal_values_changes_only_the_type():
    types = {"town": "string", "count": "Float64", "day": "datetime64[us]"}
    changes = input_changes(fitted(), fitted(TABLE.astype(types)))
    expected = {name: (str(TABLE[name].dtype), new) for name, new in types.items()}
    assert changes == InputChanges(**SAME, types=expected)
    assert input_changes(fitted(), fitted(TABLE.astype({"town": "category"}))).values == []


def test_lost_new_and_moved_columns_gaps_and_values_are_named():
    new = TABLE[["town", "size", "day"]].fillna({"town": "nan"}).assign(extra=1)
    new.loc[7, "size"] = np.nextafter(new.loc[7, "size"], 9)
    assert input_changes(fitted(), fitted(new, weights=np.ones(ROWS))) == InputChanges(
        **SAME,
        lost=["count"],
        gained=["extra"],
        reordered=True,
        gaps={"town": (TABLE.town.isna().sum(), 0)},
        values=["size", "town"],
        others=["weights"],
    )


@given(st.permutations(range(ROWS)), st.booleans(), st.sampled_from(["", "count", "size"]))
def test_rows_are_paired_in_any_order_even_if_a_column_changed(order, keeps_labels, changed):
    order = np.array(order)
    new = TABLE.take(order) if keeps_labels else TABLE.take(order).reset_index(drop=True)
    if changed:
        new = new.assign(**{changed: new[changed] + 1}).drop(columns="town")
    queries = np.arange(ROWS) // 10
    sides = fitted(queries=queries), fitted(new, TARGET[order], queries=50 - queries[order])
    assert order[pair_rows(*sides)].tolist() == list(range(ROWS))
    changes = input_changes(*sides) or InputChanges(**SAME)
    assert changes.values == [changed] * bool(changed)
    assert changes.others == ["row order"] * bool((np.diff(order) < 0).any())


def test_labels_or_a_shuffled_target_pair_rows_whose_every_value_changed():
    numbers, order = TABLE[["size"]].set_axis(np.arange(ROWS) + 5), rng.permutation(ROWS)
    pairs = pair_rows(fitted(numbers), fitted(numbers.take(order) * 2, TARGET[order]))
    assert order[pairs].tolist() == list(range(ROWS))
    array = numbers.to_numpy()
    assert pair_rows(fitted(array), fitted(array * 2)).tolist() == list(range(ROWS))
    assert pair_rows(fitted(array), fitted(array[order] * 2, TARGET[order])) is None


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray, scipy.sparse.csr_matrix])
def test_other_rows_are_not_paired(form):
    first, second = (form(rng.normal(size=(ROWS, 600))) for _ in range(2))
    by_class = np.sort(TARGET)
    assert pair_rows(fitted(first, by_class), fitted(second, by_class)) is None
    assert pair_rows(fitted(first), fitted(second, TARGET[::-1])) is None
    assert pair_rows(fitted(first), fitted(first[1:], TARGET[1:])) is None
    assert pair_rows(fitted(first), fitted(first[::-1], TARGET[::-1]))[0] == ROWS - 1


def test_a_changed_target_keeps_its_rows():
    sides = fitted(), fitted(target=1 - TARGET)
    assert pair_rows(*sides).tolist() == list(range(ROWS))
    assert input_changes(*sides).others == ["target"]


def test_a_target_that_no_longer_follows_its_rows_is_a_change_of_the_target():
    sides = fitted(), fitted(target=TARGET[::-1])
    assert pair_rows(*sides).tolist() == list(range(ROWS))
    assert input_changes(*sides).others == ["target"]


def test_only_a_change_that_training_does_not_share_is_one_of_the_predicted_rows():
    old, fewer = fitted(asked=[TABLE[:50]]), TABLE.drop(columns="town")
    assert prediction_inputs_changed(old, fitted(fewer, asked=[fewer[:50]])) is None
    assert (
        prediction_inputs_changed(old, fitted(asked=[TABLE[:50].astype({"town": "string"})]))
        is None
    )
    zeroed = fitted(fewer, asked=[fewer[:50].assign(count=0)])
    assert prediction_inputs_changed(old, zeroed).endswith("does not: values (count).")
    assert "number of rows" in prediction_inputs_changed(old, fitted(asked=[TABLE[:49]]))
    assert prediction_inputs_changed(old, fitted(asked=[TABLE[50:100], TABLE[:50]])) is None
    assert "different" in prediction_inputs_changed(old, fitted(asked=[TABLE[:9], TABLE[:8]]))


def test_a_segment_is_recovered_from_its_one_hot_columns():
    table = pd.get_dummies(
        pd.DataFrame({"town": [*"xyzx"], "town_size": [3, 1, 0, 3]}), drop_first=True
    )
    levels, places = segments(table, ["town", "absent"])["town"]
    assert [levels[place] for place in places] == ["(other)", "y", "z", "(other)"]


def test_a_column_that_no_longer_follows_its_rows_has_changed_values():
    sides = fitted(), fitted(TABLE.assign(count=TABLE["count"].to_numpy()[::-1]))
    assert pair_rows(*sides).tolist() == list(range(ROWS))
    assert input_changes(*sides) == InputChanges(**SAME, values=["count"])
