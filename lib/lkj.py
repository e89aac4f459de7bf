"""The LKJ distribution over correlation matrices, p(R) ∝ |R|^(eta − 1).

It is the distribution of the correlations of a W(2 eta + D − 1, I) matrix, which gives both its
sampler and its normaliser.
"""

import numpy as np
from numpy.typing import ArrayLike

from lib import _checks as check
from lib._checks import TOLERANCE
from lib._linalg import Array, bartlett
from lib._special import LOG_PI, log_gamma_ratio


def cov_from_scales(scales: ArrayLike, corr: ArrayLike) -> Array:
    """Return diag(scales) corr diag(scales): (..., D), (..., D, D) to (..., D, D)."""
    corr = _correlations(corr)
    check.each_cholesky("corr", corr)
    scales = check.positive("scales", scales, *corr.shape[:-1])
    return scales[..., :, None] * scales[..., None, :] * corr


def sample_lkj_cholesky(n: int, dim: int, eta: float, rng: np.random.Generator) -> Array:
    """Draw lower Cholesky factors L, (n, dim, dim), such that LLᵀ is LKJ(eta)."""
    dim, eta = check.count("dim", dim, least=1), check.number("eta", eta, above=0)
    triangles = bartlett(check.count("n", n), 2 * eta + np.arange(dim)[::-1], check.generator(rng))
    triangles /= np.sqrt(_squared_lengths(triangles))[..., None]
    return np.ascontiguousarray(triangles)


def lkj_log_p(corr: ArrayLike, eta: float) -> Array:
    """Return the normalised log-density over the entries of R below its diagonal.

    `corr` is R, (..., D, D), and the result has shape (...).
    """
    eta = check.number("eta", eta, above=0)
    corr = _correlations(corr)
    return (eta - 1) * check.each_cholesky("corr", corr) + _log_normalizer(corr.shape[-1], eta)


def lkj_cholesky_log_p(factor: ArrayLike, eta: float, *, validate: bool = True) -> Array:
    """Return the normalised log-density over the entries of R's factor L below its diagonal.

    `factor` is L, (..., D, D), and the result has shape (...). It is `lkj_log_p` at LLᵀ plus the
    log-Jacobian Σᵢ (D − i) log Lᵢᵢ, with i from 1, as in torch's `LKJCholesky` and in Stan.
    Only the diagonal enters it, so `validate=False` saves reading the rest of a trusted factor.
    """
    eta = check.number("eta", eta, above=0)
    factor = check.matrices("factor", factor)
    dim, diagonal = factor.shape[-1], factor.diagonal(0, -2, -1)
    if validate:
        if not (abs(_squared_lengths(factor) - 1) <= TOLERANCE).all():
            raise ValueError("factor must be finite, with rows of length 1")
        if factor[..., *np.triu_indices(dim, 1)].any() or (diagonal <= 0).any():
            raise ValueError("factor must be lower triangular, with a positive diagonal")
    # The first entry is always 1. Copied together, the rest get numpy's vectorised logarithm.
    logs = np.log(diagonal[..., 1:].copy(order="F"))
    return logs.dot(2 * (eta - 1) + np.arange(dim - 1)[::-1]) + _log_normalizer(dim, eta)


def _log_normalizer(dim: int, eta: float) -> float:
    """Return log[Γ(ν/2)^D / Γ_D(ν/2)] at ν = 2 eta + D − 1."""
    steps = np.arange(1, dim) / 2
    return float((log_gamma_ratio(eta + ((dim - 1) / 2 - steps), steps) - steps * LOG_PI).sum())


def _squared_lengths(factors: Array) -> Array:
    return np.einsum("...j,...j->...", factors, factors)


def _correlations(corr: ArrayLike) -> Array:
    corr = check.matrices("corr", corr)
    if (abs(corr.diagonal(0, -2, -1) - 1) > TOLERANCE).any():
        raise ValueError("corr must have ones on its diagonal")
    return corr
