"""The Wishart W(df, scale), a distribution over precision matrices with mean df · scale."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import multigammaln

from lib import _checks as check
from lib._linalg import Array, bartlett, gram, invert, log_det, multiply
from lib._special import LOG_2


def sample_wishart(n: int, df: float, scale: ArrayLike, rng: np.random.Generator) -> Array:
    """Draw from W(df, scale) by Bartlett's construction: (D, D) to (n, D, D)."""
    df, factor = check.wishart(df, scale)
    dfs = df - np.arange(len(factor))[::-1]
    T = bartlett(check.count("n", n), dfs, check.generator(rng))
    return gram(multiply(factor, T))  # L TᵀT Lᵀ


def wishart_log_p(precision: ArrayLike, df: float, scale: ArrayLike) -> Array:
    """Return log W(precision | df, scale): (..., D, D), (D, D) to (...)."""
    df, factor = check.wishart(df, scale)
    dim = len(factor)
    precision = check.matrices("precision", precision, dim)
    log_dets = check.each_cholesky("precision", precision)
    inverse = invert(factor)
    trace = np.einsum("...ij,ij->...", precision, inverse.T @ inverse)
    constant = df * (dim * LOG_2 + log_det(factor)) / 2 + multigammaln(df / 2, dim)
    return ((df - dim - 1) * log_dets - trace) / 2 - constant


def precision_posterior(
    X: ArrayLike, mean: ArrayLike, df: float, scale: ArrayLike
) -> tuple[float, Array]:
    """Update a W(df, scale) prior on the precision of rows X, (N, D), with a known `mean`, (D,).

    Return df + N and (scale⁻¹ + scatter)⁻¹, (D, D).
    """
    df, factor = check.wishart(df, scale)
    A = check.finite("X", X, "N", len(factor)) - check.finite("mean", mean, len(factor))
    return df + len(A), update_scale(A, factor)[0]


def update_scale(A: Array, factor: Array) -> tuple[Array, float]:
    """Return S′ = (S⁻¹ + AᵀA)⁻¹ and log(|S| / |S′|), where S = LLᵀ for the factor L.

    S′ = L(RᵀR)⁻¹Lᵀ with RᵀR = I + (AL)ᵀAL. Taking R from a QR decomposition never forms AᵀA,
    in which one far row would round all the others away.
    """
    R = np.asarray(np.linalg.qr(np.vstack([A @ factor, np.eye(len(factor))]), mode="r"))
    root = factor @ np.linalg.inv(R)  # numpy throughout: scipy's BLAS threads would fight its own.
    return root @ root.T, float(log_det(abs(R)))
