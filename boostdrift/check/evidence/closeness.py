"""Whether two sets of predictions are the same."""

from collections.abc import Iterable
from typing import get_args

import numpy as np

from boostdrift.check.evidence.values import Closeness, Runs, Status
from boostdrift.running.worker.failures import Failure
from boostdrift.sides.paired_case import Outcome
from boostdrift.support.archive import Array

# Pairs of (last places, share of the predictions' spread); a difference must be within both.
TOLERANCES = (
    # This allows for a sum over hundreds of trees in another order, and single-precision gradients.
    (64, 1e-6),
    # Far from zero, 64 last places can be all the spread that there is.
    (4, 1e-3),
)


def closeness(old: Array, new: Array) -> Closeness:
    if old.shape != new.shape:
        return "different"
    if not (old.dtype.kind in "fiub" and new.dtype.kind in "fiub"):
        return "same" if np.array_equal(old, new) else "different"
    if np.array_equal(old, new, equal_nan=True):
        return "same"
    if not (old.dtype.kind == new.dtype.kind == "f"):
        return "different"
    single = np.float32 in (old.dtype, new.dtype)
    old, new = old.astype(float), new.astype(float)
    known = old[np.isfinite(old)] if np.isfinite(old).any() else np.zeros(1)
    last_place = float(np.finfo(np.float32 if single else float).eps) * abs(known).max()
    allowed = min(places * last_place + share * known.std() for places, share in TOLERANCES)
    return "rounding" if np.allclose(old, new, 0, allowed, equal_nan=True) else "different"


def relative_move(old: Array, new: Array, usual: Array | None = None) -> float:
    """The typical change of a prediction, as a share of the spread of `old` or of `usual`."""
    if old.shape != new.shape:
        return np.inf
    spread = max(np.sqrt(np.var(x, axis=0).mean()) for x in (old, usual) if x is not None)
    share = float(np.sqrt(np.mean((old - new) ** 2.0)) / (spread or 1))
    return np.inf if np.isnan(share) else share


def farthest(found: Iterable[Closeness]) -> Closeness | None:
    return min(found, key=get_args(Closeness).index, default=None)


def status_of(outcome: object) -> Status:
    if not isinstance(outcome, Failure):
        return "ran"
    return "timed out" if outcome.kind == "timeout" else "failed"


def compare_fits(old: Outcome, new: Outcome) -> Runs:
    if isinstance(old, Failure) or isinstance(new, Failure):
        return Runs(status_of(old), status_of(new))
    found = [closeness(old.predictions, new.predictions)]
    if old.train_predictions is not None and new.train_predictions is not None:
        found.append(closeness(old.train_predictions, new.train_predictions))
    return Runs("ran", "ran", farthest(found))


def message_of(outcome: object) -> str | None:
    return outcome.message if isinstance(outcome, Failure) else None
