"""Student's t distribution. SciPy has it too, but would double the size of an installation."""

from functools import cache
from math import copysign, cos, exp, lgamma, pi, sqrt, tan

import numpy as np

NODES, WEIGHTS = np.polynomial.legendre.leggauss(64)
MOST_STEPS = 100


@cache
def t_quantile(freedom: float, probability: float) -> float:
    """With t = sqrt(freedom) * tan(angle), the angle's density is a power of its cosine."""
    scale = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(pi)
    wanted, angle = abs(probability - 0.5), 0.0
    # The density only falls, so Newton's steps from zero never overshoot.
    for _ in range(MOST_STEPS):
        densities = np.cos(angle * (NODES + 1) / 2) ** (freedom - 1)
        lacking = wanted - scale * angle / 2 * float(WEIGHTS @ densities)
        if lacking < 1e-15:
            break
        angle += lacking / (scale * cos(angle) ** (freedom - 1))
    return copysign(sqrt(freedom) * tan(angle), probability - 0.5)
