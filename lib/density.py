"""The log-density of the multivariate normal."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lib import _checks as check
from lib._distances import sum_of_squares, whitener
from lib._linalg import Array
from lib._special import LOG_2PI


def log_normalizer(sigma: ArrayLike) -> float:
    """Return c = −(D log 2π + log|Σ|)/2, the log-density at the mean, for `sigma` (D, D)."""
    return _log_normalizer(check.cholesky("sigma", sigma).diagonal())


def compute_log_p(X: ArrayLike, mean: ArrayLike, sigma: ArrayLike) -> Array:
    """Return log N(x | mean, sigma) for each row: (N, D), (D,), (D, D) to (N,).

        log N(x | μ, Σ) = −(D log 2π + log|Σ| + (x − μ)ᵀ Σ⁻¹ (x − μ)) / 2

    With the Cholesky factor Σ = LLᵀ, log|Σ| is 2 Σᵢ log Lᵢᵢ and the last term is ‖L⁻¹(x − μ)‖².
    """
    sigma = check.real("sigma", sigma, "D", "D")
    dim = len(sigma)
    if np.count_nonzero(sigma) == dim == np.count_nonzero(sigma.diagonal() > 0):
        return compute_log_p_diag(X, mean, check.finite("sigma", sigma.diagonal()))
    X, mean = check.real("X", X, "N", dim), check.finite("mean", mean, dim)
    factor = check.cholesky("sigma", sigma, dim, in_scipy=len(X) < dim)  # As `whitener` will be.
    c = _log_normalizer(factor.diagonal())
    return sum_of_squares("X", X, mean, whitener(factor, len(X)), np.array([-0.5] * dim), c)


def compute_log_p_diag(X: ArrayLike, mean: ArrayLike, variances: ArrayLike) -> Array:
    """Return log N(x | mean, diag(variances)) for each row: (N, D), (D,), (D,) to (N,)."""
    variances = check.positive("variances", variances, "D")
    dim = len(variances)
    X, mean = check.real("X", X, "N", dim), check.finite("mean", mean, dim)
    c = _log_normalizer(np.sqrt(variances))
    return sum_of_squares("X", X, mean, lambda A: A, -0.5 / variances, c)


def standard_normal_log_p(Z: ArrayLike) -> Array:
    """Return log N(z | 0, I) for each row: (N, D) to (N,)."""
    Z = check.real("Z", Z, "N", "D")
    dim = Z.shape[1]
    c = -dim * LOG_2PI / 2
    return sum_of_squares("Z", Z, np.zeros(dim), lambda A: A, np.array([-0.5] * dim), c)


def _log_normalizer(diagonal: Array) -> float:
    """Return c from the diagonal of Σ's Cholesky factor, whose product is √|Σ|."""
    return -len(diagonal) * LOG_2PI / 2 - sum(map(math.log, diagonal.tolist()))
