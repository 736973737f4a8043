import numpy as np
import pytest

from boostdrift.check.decision.decide import verdict_of
from boostdrift.check.evidence.closeness import closeness, compare_fits
from boostdrift.running.fits import Fit
from boostdrift.running.worker.failures import Failure

VALUES = np.random.default_rng(0).uniform(size=100)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (VALUES, VALUES.copy(), "same"),
        (VALUES, VALUES + 2e-16, "rounding"),
        (VALUES, VALUES.astype(np.float32), "rounding"),
        (VALUES, VALUES + 1e-5 * (VALUES > 0.9), "different"),
        (VALUES * 1e-9, VALUES * 2e-9, "different"),
        (VALUES + 1e9, VALUES + 1e9 + 0.01, "different"),
        (VALUES, np.where(VALUES > 0.9, np.nan, VALUES), "different"),
        ((2 * VALUES + 1e6).astype(np.float32), np.full(100, 1e6 + 1, np.float32), "different"),
        (VALUES, VALUES[:, None], "different"),
    ],
)
def test_rounding_is_judged_at_the_predictions_own_scale(old, new, verdict):
    assert closeness(old, new) == verdict


@pytest.mark.parametrize(
    ("kind", "verdict"),
    [("error", "fixed"), ("crash", "fixed"), ("timeout", "not-comparable")],
)
def test_an_old_side_that_ran_out_of_time_was_not_fixed(kind, verdict):
    assert verdict_of(compare_fits(Failure("", kind), Fit(predictions=VALUES))) == verdict
