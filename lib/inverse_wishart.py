"""The inverse Wishart: Σ ~ IW(df, scale) when Σ⁻¹ ~ W(df, scale⁻¹)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import multigammaln

from lib import _checks as check
from lib._linalg import Array, bartlett, gram, log_det, solve
from lib._special import LOG_2
from lib.gaussian import scatter_matrix


def sample_inverse_wishart(n: int, df: float, scale: ArrayLike, rng: np.random.Generator) -> Array:
    """Draw from IW(df, scale): (D, D) to (n, D, D)."""
    df, factor = check.wishart(df, scale)
    T = bartlett(check.count("n", n), df - np.arange(len(factor)), check.generator(rng))
    return gram(solve(T, factor.T))  # L (TTᵀ)⁻¹ Lᵀ


def inverse_wishart_log_p(cov: ArrayLike, df: float, scale: ArrayLike) -> Array:
    """Return log IW(cov | df, scale): (..., D, D), (D, D) to (...)."""
    df, factor = check.wishart(df, scale)
    dim = len(factor)

    def log_kernel(roots: Array) -> Array:
        ratio = solve(roots, factor)  # Its squares add up to tr(scale cov⁻¹).
        return -((df + dim + 1) * log_det(roots) + np.einsum("nij,nij->n", ratio, ratio)) / 2

    constant = df * (dim * LOG_2 - log_det(factor)) / 2 + multigammaln(df / 2, dim)
    return check.each_cholesky("cov", check.matrices("cov", cov, dim), log_kernel) - constant


def inverse_log_jacobian(precision: ArrayLike) -> Array:
    """Return −(D + 1) log|Λ|, the log-Jacobian of Λ ↦ Λ⁻¹ when symmetric: (..., D, D) to (...)."""
    precision = check.matrices("precision", precision)
    return -(precision.shape[-1] + 1) * check.each_cholesky("precision", precision)


def covariance_posterior(
    X: ArrayLike, mean: ArrayLike, df: float, scale: ArrayLike
) -> tuple[float, Array]:
    """Update an IW(df, scale) prior on the covariance of rows X, (N, D), with a known `mean`.

    Return df + N and scale + scatter, (D, D).
    """
    df, factor = check.wishart(df, scale)
    X = check.real("X", X, "N", len(factor))
    return df + len(X), check.finite("scale", scale) + scatter_matrix(X, mean)
