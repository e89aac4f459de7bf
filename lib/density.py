"""The log-density of the multivariate normal."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from lib import _checks as check
from lib._checks import Array

LOG_2PI = math.log(2 * math.pi)


def log_normalizer(sigma: ArrayLike) -> float:
    """Return c = −(D log 2π + log|Σ|)/2, the log-density at the mean, for `sigma` (D, D)."""
    factor = check.cholesky("sigma", sigma)
    return float(-len(factor) * LOG_2PI / 2 - np.log(factor.diagonal()).sum())


def compute_log_p(X: ArrayLike, mean: ArrayLike, sigma: ArrayLike) -> Array:
    """Return log N(x | mean, sigma) for each row: (N, D), (D,), (D, D) to (N,)."""
    factor = check.cholesky("sigma", sigma)
    A = check.finite("X", X, "N", len(factor)) - check.finite("mean", mean, len(factor))
    return log_normalizer(sigma) - (solve_triangular(factor, A.T, lower=True) ** 2).sum(0) / 2


def compute_log_p_diag(X: ArrayLike, mean: ArrayLike, variances: ArrayLike) -> Array:
    """Return log N(x | mean, diag(variances)) for each row: (N, D), (D,), (D,) to (N,)."""
    variances = check.positive("variances", variances, "D")
    A = check.finite("X", X, "N", len(variances)) - check.finite("mean", mean, len(variances))
    return -(A**2 @ (1 / variances) + (LOG_2PI + np.log(variances)).sum()) / 2


def assign(log_p: ArrayLike) -> np.ndarray:
    """Return the most probable class of each row, the first in a tie: (N, K) to (N,)."""
    return check.shaped("log_p", log_p, "N", "K").argmax(axis=1)
