"""The inverse Wishart: Σ ~ IW(df, scale) when Σ⁻¹ ~ W(df, scale⁻¹)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import multigammaln

from lib import _checks as check
from lib._checks import Array
from lib._linalg import bartlett, gram, log_det
from lib._special import LOG_2
from lib.gaussian import scatter_matrix


def sample_inverse_wishart(n: int, df: float, scale: ArrayLike, rng: np.random.Generator) -> Array:
    """Draw from IW(df, scale): (D, D) to (n, D, D)."""
    df, factor = check.wishart(df, scale)
    # With the degrees of freedom reversed, TᵀT is W(df, I), so T⁻¹T⁻ᵀ is IW(df, I).
    dfs = df - np.arange(len(factor))[::-1]
    triangles = bartlett(check.count("n", n), dfs, check.generator(rng))
    return gram(factor @ np.linalg.inv(triangles))


def inverse_wishart_log_p(cov: ArrayLike, df: float, scale: ArrayLike) -> Array:
    """Return log IW(cov | df, scale): (..., D, D), (D, D) to (...)."""
    df, factor = check.wishart(df, scale)
    dim = len(factor)
    roots = check.choleskys("cov", cov, dim)
    trace = (np.linalg.solve(roots, factor) ** 2).sum(axis=(-2, -1))
    constant = df * (dim * LOG_2 - log_det(factor)) / 2 + multigammaln(df / 2, dim)
    return -((df + dim + 1) * log_det(roots) + trace) / 2 - constant


def inverse_log_jacobian(precision: ArrayLike) -> Array:
    """Return −(D + 1) log|Λ|, the log-Jacobian of Λ ↦ Λ⁻¹ when symmetric: (..., D, D) to (...)."""
    roots = check.choleskys("precision", precision)
    return -(roots.shape[-1] + 1) * log_det(roots)


def covariance_posterior(
    X: ArrayLike, mean: ArrayLike, df: float, scale: ArrayLike
) -> tuple[float, Array]:
    """Update an IW(df, scale) prior on the covariance of rows X, (N, D), with a known `mean`.

    Return df + N and scale + scatter, (D, D).
    """
    df, factor = check.wishart(df, scale)
    X = check.real("X", X, "N", len(factor))
    return df + len(X), check.finite("scale", scale) + scatter_matrix(X, mean)
