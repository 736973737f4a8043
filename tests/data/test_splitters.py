"""Our splitters choose the very rows that scikit-learn's do, or both refuse."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import model_selection

from boostdrift.data import splitters

LABELS = st.lists(st.integers(0, 5), min_size=2, max_size=80).map(np.array)
SHARES = st.sampled_from([0.1, 0.2, 0.25, 0.5, 0.9])
SEEDS = st.integers(0, 1000)


def outcome(split):
    try:
        return [list(map(int, rows)) for rows in split()]
    except ValueError:
        return None


@settings(max_examples=200)
@given(LABELS, SHARES, SEEDS)
def test_a_split_by_class(labels, share, seed):
    labels = np.concatenate([labels, np.unique(labels), labels[::2], labels[::3]])
    sizes = np.unique(labels, return_counts=True)[1]
    assume(np.ceil(len(labels) * share) >= len(sizes))
    theirs = model_selection.StratifiedShuffleSplit(1, test_size=share, random_state=seed)
    expected = outcome(lambda: next(theirs.split(labels, labels)))
    assert outcome(lambda: splitters.split_by_class(labels, share, seed)) == expected


@given(LABELS, SHARES, SEEDS)
def test_a_split_by_group(groups, share, seed):
    theirs = model_selection.GroupShuffleSplit(1, test_size=share, random_state=seed)
    expected = outcome(lambda: next(theirs.split(groups, groups=groups)))
    assert outcome(lambda: splitters.split_by_group(groups, share, seed)) == expected


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("KFold", lambda labels, count: splitters.folds_in_order(len(labels), count)),
        ("StratifiedKFold", splitters.folds_by_class),
        ("GroupKFold", splitters.folds_by_group),
    ],
)
@settings(max_examples=100)
@given(labels=LABELS, count=st.integers(2, 6))
def test_folds(name, ours, labels, count):
    theirs = getattr(model_selection, name)(count)
    expected = outcome(lambda: [held for _, held in theirs.split(labels, labels, labels)])
    found = outcome(lambda: [np.flatnonzero(ours(labels, count) == n) for n in range(count)])
    assert found == expected
