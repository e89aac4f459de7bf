"""Regression with a Gaussian process of mean zero and a squared-exponential (RBF) kernel.

The model is y = f(x) + ε, where f has the covariance `rbf_kernel`, and each ε is normal with the
standard deviation `noise`. Every product goes to scipy's BLAS, which also has the solvers.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, lapack
from scipy.spatial.distance import cdist, pdist, squareform

from lib import _checks as check
from lib._linalg import Array, log_det
from lib.density import standard_normal_log_p

# In a fit, a smaller ratio of noise to amplitude could make the covariance singular in float64.
LEAST_RATIO = 1e-6


def rbf_kernel(A: ArrayLike, B: ArrayLike, amplitude: float, lengths: ArrayLike) -> Array:
    """Return amplitude² exp(−‖(a − b) / lengths‖² / 2): (N, D), (M, D), (D,) to (N, M)."""
    A = check.finite("A", A, "N", "D")
    B = check.finite("B", B, "M", A.shape[1])
    amplitude = check.number("amplitude", amplitude, above=0)
    return _kernel(A, B, amplitude, check.positive("lengths", lengths, A.shape[1]))


def gp_posterior(
    X_new: ArrayLike, X: ArrayLike, y: ArrayLike, amplitude: float, lengths: ArrayLike, noise: float
) -> tuple[Array, Array]:
    """Return the mean and covariance of f at `X_new`, given readings y at X.

    (M, D), (N, D), (N,) to (M,), (M, M). For new readings, add noise² to the diagonal.
    """
    X, y, amplitude, lengths, noise = _problem(X, y, amplitude, lengths, noise)
    X_new = check.finite("X_new", X_new, "M", X.shape[1])
    if not len(X_new):  # BLAS refuses empty results.
        return np.empty(0), np.empty((0, 0))
    factor, whitened, _ = _observe(y, _own_kernel(X, amplitude, lengths), noise)
    # These are the formulas of `condition`, with V = Σ_ab L⁻ᵀ. That function would factorise the
    # covariance of f at X_new too, which is singular in floating point.
    cross = _kernel(X, X_new, amplitude, lengths).T
    V = blas.dtrsm(1.0, factor, cross, side=1, lower=True, trans_a=True, overwrite_b=True)
    prior = _own_kernel(X_new, amplitude, lengths)
    lower = blas.dsyrk(-1.0, V, 1.0, prior.T, lower=True, overwrite_c=True)
    return blas.dgemv(1.0, V, whitened), np.where(np.tri(len(V), dtype=bool), lower, lower.T)


def log_marginal_likelihood(
    X: ArrayLike, y: ArrayLike, amplitude: float, lengths: ArrayLike, noise: float
) -> float:
    """Return log N(y | 0, K + noise² I), where K is the kernel of X with itself: (N, D), (N,)."""
    X, y, amplitude, lengths, noise = _problem(X, y, amplitude, lengths, noise)
    return _observe(y, _own_kernel(X, amplitude, lengths), noise)[2]


def fit_kernel(
    X: ArrayLike, y: ArrayLike, amplitude: float, lengths: ArrayLike, noise: float
) -> tuple[float, Array, float]:
    """Climb from these settings to a local maximum of `log_marginal_likelihood`, and return it.

    The noise stays above 1e-6 of the amplitude, and the other settings above 1e-6 of their start.
    """
    from scipy.optimize import minimize  # It would double the time that importing lib takes.

    X, y, amplitude, lengths, noise = _problem(X, y, amplitude, lengths, noise)
    start = np.log([amplitude, *lengths, noise / amplitude])
    bounds = [(level + np.log(LEAST_RATIO), None) for level in [*start[:-1], 0.0]]
    squared_gaps = np.square(X.T[:, :, None] - X.T[:, None, :], order="C")
    result = minimize(_loss, start, (X, y, squared_gaps), "L-BFGS-B", jac=True, bounds=bounds)
    return _settings(result.x)


def _settings(logs: Array) -> tuple[float, Array, float]:
    """Return the settings from the logs of the amplitude, the lengths, and noise / amplitude."""
    values = np.exp(logs)
    return float(values[0]), values[1:-1], float(values[0] * values[-1])


def _loss(logs: Array, X: Array, y: Array, squared_gaps: Array) -> tuple[float, Array]:
    """Return −log p(y) and its gradient by the logs of `_settings`.

    With C = K + noise² I and α = C⁻¹y, a change dC adds tr((C⁻¹ − ααᵀ) dC) / 2 to the loss.
    """
    amplitude, lengths, noise = _settings(logs)
    K = _own_kernel(X, amplitude, lengths)
    factor, whitened, log_p = _observe(y, K.copy(), noise)
    alpha = blas.dtrsv(factor, whitened, lower=True, trans=True)
    inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    # One triangle, with zeros in the other: its sums count each pair of points once.
    slopes = blas.dsyr(-1.0, alpha, a=inverse, lower=True, overwrite_a=True).T
    by_noise = noise**2 * slopes.trace()
    K *= slopes
    by_lengths = np.einsum("dij,ij->d", squared_gaps, K) / lengths**2
    by_amplitude = len(y) - whitened @ whitened  # It scales all of C, so dC = 2C.
    return -log_p, np.array([by_amplitude, *by_lengths, by_noise])


def _kernel(A: Array, B: Array, amplitude: float, lengths: Array) -> Array:
    return _decay(cdist(A / lengths, B / lengths, "sqeuclidean"), amplitude)


def _own_kernel(X: Array, amplitude: float, lengths: Array) -> Array:
    """Return the kernel of X with itself, taking one exponential for each pair of points."""
    K = squareform(_decay(pdist(X / lengths, "sqeuclidean"), amplitude))
    np.fill_diagonal(K, amplitude**2)
    return K


def _decay(squared_distances: Array, amplitude: float) -> Array:
    squared_distances *= -0.5
    values = np.exp(squared_distances, out=squared_distances)
    values *= amplitude**2
    return values


def _observe(y: Array, K: Array, noise: float) -> tuple[Array, Array, float]:
    """Return the factor L of K + noise² I, which overwrites K, and then L⁻¹y and log p(y)."""
    K.flat[:: len(K) + 1] += noise**2
    factor, failed = lapack.dpotrf(K.T, lower=True, overwrite_a=True)
    if failed:
        raise ValueError("noise must be larger, as the kernel matrix is singular in float64")
    whitened = blas.dtrsv(factor, y, lower=True)
    return factor, whitened, float(standard_normal_log_p(whitened[None])[0] - log_det(factor) / 2)


def _problem(
    X: ArrayLike, y: ArrayLike, amplitude: float, lengths: ArrayLike, noise: float
) -> tuple[Array, Array, float, Array, float]:
    X = check.finite("X", X, "N", "D")
    if not len(X):
        raise ValueError("X must have at least one row")
    return (
        X,
        check.finite("y", y, len(X)),
        check.number("amplitude", amplitude, above=0),
        check.positive("lengths", lengths, X.shape[1]),
        check.number("noise", noise, above=0),
    )
