"""A refit on some rows gets those rows' arguments, and no test row in a validation set."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold

from boostdrift_recorder.data.hashes import row_hashes
from boostdrift_recorder.data.matrices import Matrix
from boostdrift_recorder.data.rows import take_arguments
from boostdrift_recorder.data.tables import length, recombined
from boostdrift_recorder.models.calls import Call
from boostdrift_recorder.models.changes import prepare
from boostdrift_recorder.models.slicing import keep_rows

# The first column is the row's number.
X = pd.DataFrame({"row": np.arange(100), "other": np.arange(100) % 7})
CLASSES, VALUES = np.arange(100) * 7 % 3, np.sqrt(np.arange(100))
tests = st.sets(st.integers(0, 79), min_size=1, max_size=30).map(
    lambda rows: np.array(sorted(rows))
)


def narrowed(test, **arguments):
    call = Call(None, arguments, [], next(iter(arguments)), "y")
    keep_rows(call, np.setdiff1d(np.arange(80), test), test)
    return call.arguments


@given(tests, st.sampled_from([CLASSES, VALUES]))
def test_validation_sets_lose_the_test_rows_and_no_others(test, y):
    parts = [slice(80), slice(60, 100), slice(80, 100)]
    found = narrowed(
        test,
        X=X[:80],
        y=y[:80],
        eval_set=[(X[part].to_numpy(), y[part]) for part in parts],
        sample_weight_eval_set=[X.row[part] for part in parts],
        X_val=X[60:],
        y_val=y[60:],
    )
    for part, (table, target), weights in zip(
        parts, found["eval_set"], found["sample_weight_eval_set"], strict=True
    ):
        expected = np.setdiff1d(np.arange(100)[part], test).tolist()
        assert table[:, 0].tolist() == weights.tolist() == expected
        assert target.tolist() == y[expected].tolist()
    assert found["X_val"].row.tolist() == np.setdiff1d(np.arange(60, 100), test).tolist()


@pytest.mark.parametrize("y", [CLASSES, VALUES])
def test_training_rows_that_a_pipeline_changed_are_recognised(y):
    found = narrowed(np.arange(10), X=X[:80], y=y[:80], model__eval_set=[(-X[:80], y[:80])])
    assert (-found["model__eval_set"][0][0].row).tolist() == list(range(10, 80))


def test_a_validation_matrix_loses_the_test_rows():
    train, held = (
        Matrix("xgboost", "DMatrix", {"data": X[part], "label": CLASSES[part]}, key)
        for key, part in enumerate([slice(80), slice(70, 90)])
    )
    found = narrowed(np.arange(60, 75), dtrain=train, evals=[(held, "held")])
    assert found["evals"][0][0].arguments["data"].row.tolist() == list(range(75, 90))


def test_a_separate_validation_set_of_common_values_is_not_emptied():
    table = X[["other"]] % 2
    found = narrowed(
        np.arange(16), X=table[:80], y=CLASSES[:80], eval_set=(table[30:], CLASSES[30:])
    )
    assert 50 <= len(found["eval_set"][0][0]) < 70


def test_queries_pairs_and_offsets_follow_the_rows():
    arguments = {
        "data": X[:6], "group": [1, 3, 2], "weight": [10, 20, 30], "feature_name": list("abcdef"),
        "pairs": [(1, 2), (4, 5)], "pairs_weight": [7, 8], "init_score": np.arange(12),
    }  # fmt: skip
    found = take_arguments(arguments, "data", np.array([4, 5, 0]))
    assert {name: np.asarray(found[name]).tolist() for name in list(found)[1:]} == {
        "group": [2, 1], "weight": [30, 10], "feature_name": list("abcdef"),
        "pairs": [[0, 1]], "pairs_weight": [8], "init_score": [4, 5, 0, 10, 11, 6],
    }  # fmt: skip


def test_every_seed_is_shifted_and_every_fit_has_one_thread():
    light, forest = LGBMRegressor(bagging_seed=5), RandomForestRegressor(random_state=7, n_jobs=-1)
    lasso = LassoCV(cv=KFold(shuffle=True, random_state=2**31 - 2))
    model = VotingRegressor([("a", light), ("b", forest), ("c", lasso)], n_jobs=2)
    prepare(Call(model, {}, [], "X", "y"), replicate=3)
    seeds = light.get_params()["bagging_seed"], light.random_state, forest.random_state
    assert (*seeds, lasso.cv.random_state) == (8, 3, 10, 2)
    assert model.n_jobs == light.n_jobs == forest.n_jobs == 1


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x,
        lambda x: x.to_numpy(),
        lambda x: x.to_dict("records"),
        lambda x: scipy.sparse.csr_matrix(x.to_numpy()),
    ],
)
def test_recombined_rows_are_new_and_leave_the_table_as_it_was(form):
    frame = pd.DataFrame({"a": np.arange(9.0), "b": np.arange(9.0) + 1}, index=range(9, 0, -1))
    table = form(frame.copy())
    rows = recombined(table)
    assert type(rows) is type(table) and length(rows) == 9
    assert np.array_equal(row_hashes(table), row_hashes(form(frame)))
    assert not np.array_equal(np.sort(row_hashes(rows)), np.sort(row_hashes(table)))
