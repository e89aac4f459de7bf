"""The conjugate prior for an unknown mean and precision."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lib import _checks as check
from lib._distances import sum_of_squares
from lib._linalg import Array, bartlett, gram, invert, log_det, multiply, solve
from lib._special import LOG_PI, log_gamma_ratio
from lib.gaussian import centre
from lib.wishart import update_scale


class NormalWishart(NamedTuple):
    """Λ ~ W(df, scale) and μ | Λ ~ N(mean, (kappa Λ)⁻¹), with `mean` (D,) and `scale` (D, D)."""

    mean: Array
    kappa: float
    df: float
    scale: Array


def normal_wishart_posterior(X: ArrayLike, prior: NormalWishart) -> NormalWishart:
    """Update `prior` with the rows of X, (N, D)."""
    mean, kappa, df, factor = _unpack("prior", prior)
    X = check.finite("X", X, "N", len(mean))
    shift, rows = _innovation(X - mean, kappa)
    return NormalWishart(mean + shift, kappa + len(X), df + len(X), update_scale(rows, factor)[0])


def log_evidence(X: ArrayLike, prior: NormalWishart) -> float:
    """Return log p(X), the joint density of all rows, (N, D), with μ and Λ integrated out."""
    mean, kappa, df, factor = _unpack("prior", prior)
    X = check.finite("X", X, "N", len(mean))
    n, dim = X.shape
    if not n:
        return 0.0
    _, log_shrinkage = update_scale(_innovation(X - mean, kappa)[1], factor)
    gammas = log_gamma_ratio((df - np.arange(dim)) / 2, n / 2).sum()
    determinants = n * log_det(factor) - (df + n) * log_shrinkage
    return float(gammas + (determinants - dim * (n * LOG_PI + math.log1p(n / kappa))) / 2)


def predictive_log_p(X: ArrayLike, belief: NormalWishart) -> Array:
    """Return the log-density of each row as the next observation: (N, D) to (N,).

    This is a Student t with df − D + 1 degrees of freedom. `belief` is a prior or a posterior.
    """
    mean, kappa, df, factor = _unpack("belief", belief)
    dim = len(mean)
    factor = factor * math.sqrt(kappa / (kappa + 1))
    X = check.real("X", X, "N", dim)
    q = sum_of_squares("X", X, mean, lambda A: A @ factor, np.ones(dim))
    constant = log_gamma_ratio((df - dim + 1) / 2, dim / 2) + (log_det(factor) - dim * LOG_PI) / 2
    return constant - (df + 1) / 2 * np.log1p(q)


def sample_normal_wishart(
    n: int, belief: NormalWishart, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Draw n pairs from a prior or posterior: means (n, D) and precisions (n, D, D)."""
    mean, kappa, df, factor = _unpack("belief", belief)
    dim = len(mean)
    T = bartlett(check.count("n", n), df - np.arange(dim)[::-1], check.generator(rng))
    # Λ = L TᵀT Lᵀ, so L⁻ᵀT⁻¹z has covariance Λ⁻¹.
    noise = np.einsum("nik,ij->nj", solve(T, rng.standard_normal((n, dim, 1))), invert(factor))
    return mean + noise / math.sqrt(kappa), gram(multiply(factor, T))


def _innovation(A: Array, kappa: float) -> tuple[Array, Array]:
    """From A = X − μ₀, return μ_N − μ₀, and rows whose scatter is S_N⁻¹ − S₀⁻¹."""
    n = len(A)
    if not n:
        return np.zeros(A.shape[1]), A
    offset, centred = centre(A)
    weight = n / (kappa + n)
    return weight * offset, np.vstack([math.sqrt(kappa * weight) * offset, centred])


def _unpack(name: str, record: NormalWishart) -> tuple[Array, float, float, Array]:
    """Check a record, and return its fields with the Cholesky factor in place of the scale."""
    try:
        mean, kappa, df, scale = record
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a NormalWishart(mean, kappa, df, scale)") from None
    df, factor = check.wishart(df, scale, prefix=f"{name}.")
    mean = check.finite(f"{name}.mean", mean, len(factor))
    return mean, check.number(f"{name}.kappa", kappa, above=0), df, factor
