"""Constants and special functions that several densities share."""

import math

from numpy.typing import ArrayLike
from scipy.special import betaln, gammaln

from lib._linalg import Array

LOG_2 = math.log(2)
LOG_PI = math.log(math.pi)
LOG_2PI = math.log(2 * math.pi)


def log_gamma_ratio(start: ArrayLike, step: ArrayLike) -> Array:
    """Return log Γ(start + step) − log Γ(start), without the cancellation at a large start."""
    return gammaln(step) - betaln(start, step)
