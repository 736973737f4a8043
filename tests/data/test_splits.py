import subprocess
import sys
from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from boostdrift.data.folds import Folds
from boostdrift.data.splits import Draw, draw_sample, sample_of, split_rows
from boostdrift.data.table import Column, Schema, Table
from boostdrift.settings.datasets import Split
from boostdrift.support.errors import UserError
from tests.tables import learnable

seeds, replicates = st.integers(0, 10**6), st.integers(0, 40)
tasks, sizes = st.sampled_from(["regression", "binary"]), st.sampled_from([None, 150])


def boundaries(method, task, seed, replicate, train_rows):
    """Each pair of fitted rows and rows held out from them."""
    keys = np.random.default_rng(seed).integers(0, 60 if seed % 2 else 15, 400)
    table = learnable(task, 400, seed, keys=keys)
    rule = Split(method, "key" if method in ("grouped", "time") else None, seed=seed)
    sample = draw_sample(table, rule, Draw(train_rows, 0, True, 3), replicate)
    inner = [
        (sample.train[x.kept], sample.train[x.held]) for x in (sample.validation, *sample.folds)
    ]
    return keys, [(sample.train, sample.test), *inner]


@given(st.sampled_from(["auto", "random", "grouped", "time"]), tasks, seeds, replicates, sizes)
def test_no_row_is_on_both_sides(method, task, seed, replicate, train_rows):
    for kept, held in boundaries(method, task, seed, replicate, train_rows)[1]:
        assert len(kept) and len(held)
        assert len({*kept, *held}) == len(kept) + len(held)


@given(tasks, seeds, replicates, sizes)
def test_no_group_is_on_both_sides(task, seed, replicate, train_rows):
    keys, parts = boundaries("grouped", task, seed, replicate, train_rows)
    assert not any(set(keys[kept]) & set(keys[held]) for kept, held in parts)


@given(tasks, seeds, replicates, sizes)
def test_no_fit_sees_the_future(task, seed, replicate, train_rows):
    keys, parts = boundaries("time", task, seed, replicate, train_rows)
    assert all(keys[kept].max() < keys[held].min() for kept, held in parts)


@given(seeds, replicates)
def test_classes_keep_their_shares(seed, replicate):
    table = learnable("multiclass")
    held = split_rows(table, Split(seed=seed), replicate).held
    assert np.bincount(table.target[held]).tolist() == [20, 20, 20]


@pytest.mark.parametrize("rule", [Split(), Split("grouped", "key"), Split("time", "key")])
def test_replicates_have_other_test_rows(rule):
    table = learnable("regression", keys=np.arange(300) // 2)
    assert len({tuple(split_rows(table, rule, replicate).held) for replicate in range(4)}) == 4


@given(tasks, seeds, st.integers(40, 400), st.floats(0.05, 0.9))
def test_replicate_0_is_scikit_learns_own_split(task, seed, rows, share):
    table = learnable(task, rows)
    labels = table.target if task == "binary" else None
    expected = train_test_split(range(rows), test_size=share, random_state=seed, stratify=labels)
    found = split_rows(table, Split(seed=seed, test=share))
    assert [found.kept.tolist(), found.held.tolist()] == expected


def test_a_share_that_takes_every_row_is_refused():
    with pytest.raises(UserError, match="takes all 20"):
        split_rows(learnable("regression", 20), Split(test=0.99))


def test_a_random_split_does_not_wait_for_scikit_learn():
    script = """
import sys
from boostdrift.data import generators, sources, splits
from boostdrift.settings.datasets import Split
splits.draw_sample(generators.categorical(0), Split(), splits.Draw(validation=True))
print(sorted({"sklearn", "scipy", "pandas"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("method", ["grouped", "time"])
def test_few_keys_still_give_each_replicate_its_own_training_rows(method):
    table = learnable("regression", keys=np.arange(300) % 3)
    assert len({tuple(split_rows(table, Split(method, "key"), n).kept) for n in range(20)}) == 20


@given(seeds, replicates, st.floats(0.05, 0.9))
def test_every_replicate_in_time_tests_the_newest_rows(seed, replicate, share):
    table = learnable("regression", keys=np.arange(300))
    assert 299 in split_rows(table, Split("time", "key", test=share, seed=seed), replicate).held


def test_a_class_that_only_the_future_has_is_named():
    table = learnable("multiclass")
    table = Table.of(
        table.schema, [table.feature(n) for n in range(4)], table.target, keys=table.target
    )
    with pytest.raises(UserError, match="the class 'c' is too rare to split"):
        split_rows(table, Split("time", "key"))


@given(seeds, st.integers(3, 120), st.floats(0.05, 0.5))
def test_groups_take_turns_until_each_has_been_tested(seed, groups, share):
    table = learnable("regression", keys=np.arange(300) % groups)
    rule = Split("grouped", "key", test=share, seed=seed)
    turns = ceil(groups / ceil(groups * share))
    tested = [split_rows(table, rule, n).held for n in range(turns)]
    assert set(np.concatenate(tested)) == set(range(300))


@pytest.mark.parametrize(("two_classes", "tested"), [(False, 5), (True, 4)])
def test_a_site_with_one_class_takes_its_turn_where_it_can_be_scored(two_classes, tested):
    target = learnable("binary").target
    sites = np.where(target == 0, np.arange(300) % 5, 1 + np.arange(300) % 4)
    table, draw = learnable("binary", keys=sites), Draw(two_classes=two_classes)
    samples = [draw_sample(table, Split("grouped", "key"), draw, n) for n in range(5)]
    assert len({sites[sample.test[0]] for sample in samples}) == tested


@given(tasks, seeds, replicates, st.sampled_from([None, 100, 290]))
def test_a_case_takes_its_rows_from_inside_a_fold(task, seed, replicate, train_rows):
    table = learnable(task)
    outer = Folds(len(table), seed=seed).split(replicate)
    sample = sample_of(table, Split(), Draw(train_rows, 2, validation=True), outer, replicate)
    assert sample.test.tolist() == outer.held.tolist()
    assert set(sample.train) <= set(outer.kept)
    assert len(sample.train) == min(train_rows or 240, 240)
    assert len(sample.validation.held) == len(sample.train) // 5
    assert sample.noise.shape == (300, 2) and sample.noise.all()


@pytest.mark.parametrize(("classes", "size"), [(1000, 4), (1000, 3), (2, 3), (7, 3)])
def test_the_smallest_classes_that_a_table_may_have_can_be_split(classes, size):
    target = np.arange(classes * size) % classes
    table = Table.of(Schema([Column("x")], "y", list(range(classes))), [target], target)
    draw, fold = Draw(validation=True), Folds(len(table), strata=target).split(0)
    for sample in draw_sample(table, Split(), draw), sample_of(table, Split(), draw, fold, 1):
        assert len(sample.test) == ceil(len(table) / 5)
        assert sorted([*sample.train, *sample.test]) == list(range(len(table)))
        assert len(set(target[sample.train[sample.validation.kept]])) == classes
