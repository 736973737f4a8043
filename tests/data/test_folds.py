import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boostdrift.data.folds import Folds
from boostdrift.support.errors import UserError

seeds, numbers = st.integers(0, 10**6), st.integers(0, 40)


def a_round(folds, first=0):
    return [folds.split(number) for number in range(first, first + 5)]


@given(seeds, st.integers(5, 200), st.integers(0, 7))
def test_a_round_tests_each_row_once_and_trains_on_the_others(seed, count, round_):
    splits = a_round(Folds(count, seed=seed), 5 * round_)
    assert sorted(np.concatenate([x.held for x in splits])) == list(range(count))
    assert all(sorted([*x.kept, *x.held]) == list(range(count)) for x in splits)
    assert np.ptp([len(x.held) for x in splits]) <= 1


def test_a_split_depends_on_its_number_and_the_seed_alone():
    in_order = Folds(100)
    tests = [tuple(in_order.split(number).held) for number in range(20)]
    assert len(set(tests)) == 20
    assert tuple(Folds(100).split(17).held) == tests[17] != tuple(Folds(100, seed=1).split(17).held)


@given(seeds, numbers, st.lists(st.integers(3, 40), min_size=2, max_size=8))
def test_each_fold_has_a_fifth_of_each_class(seed, number, sizes):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    held = Folds(len(strata), strata=strata, seed=seed).split(number).held
    assert (abs(np.bincount(strata[held], minlength=len(sizes)) - np.array(sizes) / 5) < 1).all()


def test_a_class_of_one_or_two_rows_is_trained_on_and_never_tested():
    strata = np.array(["one", "two", "two"] + ["three"] * 3 + ["many"] * 50)
    splits = a_round(Folds(len(strata), strata=strata))
    assert sorted(np.concatenate([x.held for x in splits])) == list(range(3, len(strata)))


@given(seeds, numbers, st.sampled_from([3, 12, 80]), st.booleans(), st.booleans())
def test_every_class_is_trained_on_and_nothing_leaks(seed, number, keys, grouped, timed):
    rng = np.random.default_rng(seed)
    strata, key = (rng.random(400) < 0.01) + 2 * (rng.random(400) < 0.5), rng.integers(0, keys, 400)
    strata[key == key.max()] = strata[key.argmin()]
    groups, times = key if grouped else None, key * 0.5 if timed else None
    split = Folds(400, strata=strata, groups=groups, times=times, seed=seed).split(number)
    assert len(split.held) and not set(split.kept) & set(split.held)
    assert set(strata[split.kept]) == set(strata)
    if grouped:
        assert not set(key[split.kept]) & set(key[split.held])
    if timed:
        assert key[split.kept].max() < key[split.held].min()
        assert set(np.flatnonzero(key == key.max())) <= set(split.held)


@given(seeds, st.integers(2, 120))
def test_no_verdict_comes_before_each_group_has_been_tested(seed, count):
    folds = Folds(300, groups=np.arange(300) % count, seed=seed)
    tested = np.bincount(np.concatenate([folds.split(n).held for n in range(folds.fewest_splits)]))
    assert len(tested) == 300 and tested.min() >= (2 if count < 50 else 1)


def test_a_group_that_spans_the_cut_in_time_is_not_trained_on():
    groups = np.arange(300) // 3
    groups[[0, 299]] = -1
    assert all(0 not in x.kept for x in a_round(Folds(300, groups=groups, times=np.arange(300))))


@pytest.mark.parametrize(
    ("kind", "keys", "size"),
    [("groups", 200, 5), ("groups", 5, 1), ("times", 1000, 5), ("times", 5, 1)],
)
def test_a_group_or_a_block_of_time_is_one_unit_unless_there_are_few(kind, keys, size):
    folds = Folds(1000, **{kind: np.arange(1000) % keys})
    assert set(np.bincount(folds.units)) == {size}
    assert folds.recurring == (size == 1)


@pytest.mark.parametrize(("kind", "keys"), [("groups", 3), ("times", 3), ("times", 300)])
def test_recurring_test_sets_get_new_training_rows(kind, keys):
    folds = Folds(300, **{kind: np.arange(300) % keys})
    assert len({tuple(folds.split(number).kept) for number in range(20)}) == 20


def test_dates_are_times():
    days = np.datetime64("2024-12-31") - np.arange(100)
    assert Folds(100, times=days).split(0).held.tolist() == list(range(20))


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (1, {}, "1 row"),
        (4, {"groups": np.zeros(4)}, "too few groups"),
        (4, {"strata": np.arange(4)}, "too few rows"),
        (4, {"strata": np.arange(4) // 2, "groups": np.arange(4) // 2}, "too few groups"),
        (4, {"times": np.zeros(4)}, "by time"),
        (4, {"times": np.arange(4), "strata": np.arange(4) == 3}, "every class"),
    ],
)
def test_rows_that_cannot_be_split_are_refused(count, options, cause):
    with pytest.raises(UserError, match=cause):
        Folds(count, **options)


def test_declared_test_rows_are_the_first_fold_if_they_are_a_fifth():
    declared = np.arange(3, 100, 5)
    folds = Folds(100, strata=np.arange(100) % 2, declared=declared)
    tests = [folds.split(number).held for number in range(6)]
    assert folds.starts_with_declared
    assert tests[0].tolist() == declared.tolist() != tests[5].tolist()
    assert sorted(np.concatenate(tests[:5])) == list(range(100))
    assert not Folds(100, declared=declared[:10]).starts_with_declared
    assert not Folds(100, groups=np.arange(100) // 2, declared=declared).starts_with_declared
