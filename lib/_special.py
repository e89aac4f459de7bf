"""Constants and special functions that several densities share."""

import math

import numpy as np
from scipy.special import gammaln

from lib._linalg import Array

LOG_2 = math.log(2)
LOG_PI = math.log(math.pi)
LOG_2PI = math.log(2 * math.pi)


def log_gamma_ratio(start: float | Array, step: float | Array) -> Array:
    """Return log Γ(start + step) − log Γ(start).

    At a large start the two nearly cancel, so there their Stirling series are subtracted by hand.
    """
    end = start + step
    growth = step / start
    stirling = (start - 0.5) * np.log1p(growth) + step * (np.log(end) - 1) - growth / (12 * end)
    return np.where(start < 1000, gammaln(end) - gammaln(start), stirling)
