"""Reading details from a fitted model, where a new release may have moved them."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from boostdrift.running.fits import Fit, Params
from boostdrift.running.worker.failures import last_line
from boostdrift.study.fitting.training import Training
from boostdrift.study.models import storage
from boostdrift.study.models.adapter import Adapter
from boostdrift.study.models.encoding import Encoding
from boostdrift.support.archive import Array

T = TypeVar("T")


def described(fit: Fit, training: Training, estimator: Any, params: Params) -> Fit:
    assert fit.measured
    adapter, saved = training.adapter, next(iter(fit.files.values()), b"")
    size = len(saved) or _if_readable("the size", lambda: storage.pickled_size(estimator), None)
    return replace(
        fit,
        measured=replace(fit.measured, size=size),
        tree_count=_if_readable("the tree count", lambda: adapter.tree_count(estimator), None),
        settings=settings_of(adapter, estimator),
        unknown_settings=_if_readable(
            "names", lambda: adapter.unknown_settings(estimator, params), []
        ),
    )


def own_importances(adapter: Adapter, encoding: Encoding, estimator: Any) -> dict[str, Array]:
    def read() -> dict[str, Array]:
        return {kind: encoding.by_column(x) for kind, x in adapter.importances(estimator).items()}

    return _if_readable("importances", read, {})


def settings_of(adapter: Adapter, estimator: Any) -> Params:
    return _if_readable("settings", lambda: adapter.effective_settings(estimator), {})


def _if_readable(what: str, read: Callable[[], T], otherwise: T) -> T:
    """A release that moves what we read from a model has not broken the model."""
    try:
        return read()
    except Exception as error:
        warnings.warn(f"boostdrift cannot read {what}: {last_line(error)}", stacklevel=1)
        return otherwise
