"""Sample, fit, marginalise and condition a multivariate normal."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve_triangular

from lib import _checks as check
from lib._linalg import Array, multiply

FIT_ENTRIES = 20_000  # A block of this size stays in the processor's cache.


def sample_mvn(n: int, mean: ArrayLike, cov: ArrayLike, rng: np.random.Generator) -> Array:
    """Draw from N(mean, cov): (D,), (D, D) to (n, D)."""
    factor = check.cholesky("cov", cov, in_scipy=True)
    mean = check.finite("mean", mean, len(factor))
    noise = check.generator(rng).standard_normal((check.count("n", n), len(factor)))
    draws = multiply(factor, noise)
    draws += mean
    return draws


def scatter_matrix(X: ArrayLike, mean: ArrayLike) -> Array:
    """Return Σₙ (xₙ − mean)(xₙ − mean)ᵀ: (N, D), (D,) to (D, D)."""
    X = check.finite("X", X, "N", "D")
    A = X - check.finite("mean", mean, X.shape[1])
    return A.T @ A


def fit_gaussian(X: ArrayLike) -> tuple[Array, Array]:
    """Return the maximum-likelihood mean and covariance: (N, D) to (D,), (D, D).

    The covariance divides by N, and is singular unless N > D.
    """
    X = check.real("X", X, "N", "D")
    if not len(X):
        raise ValueError("X must have at least one row")
    # Sums about a point near the mean lose nothing to cancellation, and need one pass over X.
    origin, _ = centre(check.finite("X", X[:64]))
    n, dim = X.shape
    step = min(max(FIT_ENTRIES // dim, 8 * dim), n)
    origins, ones = np.tile(origin, (step, 1)), np.ones(step)
    total, scatter = np.zeros(dim), np.zeros((dim, dim))
    with np.errstate(invalid="ignore"):
        for start in range(0, n, step):
            A = X[start : start + step] - origins[: n - start]
            total += ones[: len(A)].dot(A)
            scatter += A.T.dot(A)
    if not np.isfinite(total).all():  # A NaN or an infinity in any row reaches the total.
        check.finite("X", X)
    shift = total / n
    return origin + shift, scatter / n - np.outer(shift, shift)


def centre(X: Array) -> tuple[Array, Array]:
    """Return the mean row of X, and X less that row."""
    A = X - X[0]  # Measured from a data point, a large offset stays out of the sum.
    shift = np.einsum("nd->d", A) / len(A)
    A -= shift
    return X[0] + shift, A


def marginal(indices: ArrayLike, mean: ArrayLike, cov: ArrayLike) -> tuple[Array, Array]:
    """Return the mean and covariance of x[indices]: (K,), (D,), (D, D) to (K,), (K, K)."""
    indices, mean, cov = _partition(indices, mean, cov)
    return mean[indices], cov[np.ix_(indices, indices)]


def condition(
    values: ArrayLike, indices: ArrayLike, mean: ArrayLike, cov: ArrayLike
) -> tuple[Array, Array]:
    """Return the mean and covariance of the other coordinates, given x[indices] = values.

    (K,), (K,), (D,), (D, D) to (D − K,), (D − K, D − K), in the coordinates' original order.
    `values` (N, K) gives N means, (N, D − K), which share the one covariance.
    """
    indices, mean, cov = _partition(indices, mean, cov)
    k = len(indices)
    values = check.real("values", values)
    values = check.finite("values", values, *values.shape[:-1][:1], k)
    rest = np.delete(np.arange(len(mean)), indices)
    order = np.concatenate([indices, rest])
    # With the observed coordinates first, the factor's last block is that of the Schur
    # complement, which therefore stays positive definite.
    factor = check.cholesky("cov", cov[np.ix_(order, order)])
    noise = solve_triangular(factor[:k, :k], (values - mean[indices]).T, lower=True)
    return mean[rest] + (factor[k:, :k] @ noise).T, factor[k:, k:] @ factor[k:, k:].T


def _partition(
    indices: ArrayLike, mean: ArrayLike, cov: ArrayLike
) -> tuple[NDArray[np.intp], Array, Array]:
    """Check a Gaussian and a choice of its coordinates, which may count from the end."""
    dim = len(check.cholesky("cov", cov))
    chosen = check.real("indices", indices, "K")
    if chosen.size and (
        chosen.dtype.kind not in "iu" or chosen.min() < -dim or chosen.max() >= dim
    ):
        raise ValueError(f"indices must be integers from {-dim} to {dim - 1}, not {chosen}")
    chosen = chosen.astype(np.intp) % dim
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"indices must be distinct, not {chosen}")
    return chosen, check.finite("mean", mean, dim), check.finite("cov", cov)
