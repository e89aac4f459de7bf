"""The log-density of the multivariate normal."""

import numpy as np
from numpy.typing import ArrayLike

from lib import _checks as check
from lib._checks import Array
from lib._linalg import invert, log_det
from lib._special import LOG_2PI


def log_normalizer(sigma: ArrayLike) -> float:
    """Return c = −(D log 2π + log|Σ|)/2, the log-density at the mean, for `sigma` (D, D)."""
    factor = check.cholesky("sigma", sigma)
    return float(-(len(factor) * LOG_2PI + log_det(factor)) / 2)


def compute_log_p(X: ArrayLike, mean: ArrayLike, sigma: ArrayLike) -> Array:
    """Return log N(x | mean, sigma) for each row: (N, D), (D,), (D, D) to (N,)."""
    factor = check.cholesky("sigma", sigma)
    A = check.finite("X", X, "N", len(factor)) - check.finite("mean", mean, len(factor))
    return log_normalizer(sigma) - ((A @ invert(factor).T) ** 2).sum(1) / 2


def compute_log_p_diag(X: ArrayLike, mean: ArrayLike, variances: ArrayLike) -> Array:
    """Return log N(x | mean, diag(variances)) for each row: (N, D), (D,), (D,) to (N,)."""
    variances = check.positive("variances", variances, "D")
    A = check.finite("X", X, "N", len(variances)) - check.finite("mean", mean, len(variances))
    return -(A**2 @ (1 / variances) + (LOG_2PI + np.log(variances)).sum()) / 2


def standard_normal_log_p(Z: ArrayLike) -> Array:
    """Return log N(z | 0, I) for each row: (N, D) to (N,)."""
    Z = check.finite("Z", Z, "N", "D")
    return -(Z.shape[1] * LOG_2PI + np.vecdot(Z, Z)) / 2
