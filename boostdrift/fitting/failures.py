"""Reading details from a fitted model, where a new release may have moved them."""

import warnings
from collections.abc import Callable
from typing import TypeVar

from boostdrift.worker.failures import last_line

T = TypeVar("T")


def if_readable(what: str, read: Callable[[], T], otherwise: T) -> T:
    """A release that moves what we read from a model has not broken the model."""
    try:
        return read()
    except Exception as error:
        warnings.warn(f"boostdrift cannot read {what}: {last_line(error)}", stacklevel=1)
        return otherwise
