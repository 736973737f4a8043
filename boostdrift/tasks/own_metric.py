"""Calling a team's own metric.

This file also runs inside the team's environment, so it needs only Python 3.8 and NumPy.
"""

from __future__ import annotations

from functools import reduce
from importlib import import_module
from typing import Any, Callable, Sequence  # noqa: UP035

import numpy as np


def load(name: str) -> Callable[..., Any]:
    module, _, path = name.partition(":")
    found: Any = reduce(getattr, path.split("."), import_module(module))
    return found  # type: ignore[no-any-return]


def evaluate(
    name: str, target: Any, predicted: Any, weights: Any, subsets: Sequence[Any]
) -> list[float]:
    """The value of `module:function` on each subset, which is an array of row numbers.

    An error on the first subset is raised. A later subset that cannot be scored gives NaN.
    """
    function, target, predicted = load(name), np.asarray(target), np.asarray(predicted)
    scores: list[float] = []
    for rows in subsets:
        extra = {} if weights is None else {"sample_weight": np.asarray(weights)[rows]}
        try:
            scores.append(float(function(target[rows], predicted[rows], **extra)))
        except (ValueError, ArithmeticError):
            if not scores:
                raise
            scores.append(float("nan"))
    return scores
