"""Whether two sets of predictions are the same."""

import numpy as np

from boostdrift.comparison.findings import BY_SEVERITY, Movement, Verdict
from boostdrift.fitting.messages import Failure, Fit
from boostdrift.support.archive import Array

Outcome = Fit | Failure
# Pairs of (last places, share of the predictions' spread); a difference must be within both.
TOLERANCES = (
    # A sum over hundreds of trees in another order; and gradients kept in single precision.
    (64, 1e-6),
    # Far from zero, 64 last places can be all the spread that there is.
    (4, 1e-3),
)


def closeness(old: Array, new: Array) -> Verdict:
    if old.shape != new.shape:
        return "changed"
    if np.array_equal(old, new, equal_nan=True):
        return "identical"
    single = np.float32 in (old.dtype, new.dtype)
    old, new = old.astype(float), new.astype(float)
    known = old[np.isfinite(old)] if np.isfinite(old).any() else np.zeros(1)
    last_place = float(np.finfo(np.float32 if single else float).eps) * abs(known).max()
    allowed = min(places * last_place + share * known.std() for places, share in TOLERANCES)
    return "rounding" if np.allclose(old, new, 0, allowed, equal_nan=True) else "changed"


def first_look(old: Outcome, new: Outcome) -> Verdict:
    """All that one pair of fits can tell."""
    if isinstance(old, Failure):
        # An old side that ran short may only have been unlucky, which would hide any change.
        unjudged = isinstance(new, Failure) or old.kind in ("starved", "overdue")
        return "not-comparable" if unjudged else "fixed"
    if isinstance(new, Failure):
        return "broken"
    verdicts = [closeness(old.predictions, new.predictions)]
    if old.train_predictions is not None and new.train_predictions is not None:
        verdicts.append(closeness(old.train_predictions, new.train_predictions))
    return min(verdicts, key=BY_SEVERITY.index)


def error_of(old: Outcome, new: Outcome) -> str | None:
    return next((x.message for x in (new, old) if isinstance(x, Failure)), None)


def movement(old: Array, new: Array) -> Movement:
    flipped = float((old.argmax(1) != new.argmax(1)).mean()) if old.ndim == 2 else None
    return Movement(float(abs(old.astype(float) - new).max()), flipped)
