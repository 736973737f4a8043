import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from boostdrift.check.explanation.causes import differing_settings, find_cause
from boostdrift.running.fits import Fit

NAMES = tuple("abcdefg")
OLD, NEW = Fit(predictions=np.zeros(3)), Fit(predictions=np.ones(3))


def answer(restores, hints=()):
    def refit(sets):
        return [OLD if restores(set(values)) else NEW for values in sets]

    found = find_cause(OLD, {name: [0, 1] for name in NAMES}, refit, hints).restored_by
    return found and set(found)


@given(st.sets(st.sampled_from(NAMES), min_size=1))
def test_the_smallest_restoring_set_is_found(needed):
    assert answer(lambda names: needed <= names, hints=[("a", "b", "c")]) == needed


def test_an_old_value_that_is_now_refused_hides_nothing():
    assert answer(lambda names: {"a", "c"} <= names and "g" not in names) == {"a", "c"}


def test_nothing_is_blamed_where_nothing_restores():
    assert answer(lambda names: False) is None


def test_a_whole_number_is_another_setting_than_the_same_fraction():
    old, new = (Fit(predictions=np.zeros(3), settings={"a": x, "b": 2}) for x in (1.0, 1))
    assert list(differing_settings(old, new, ())) == ["a"]
