"""Turn arguments into float64 arrays, or raise a ValueError that names the argument."""

import math
from collections.abc import Callable
from functools import lru_cache
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from lib import _linalg
from lib._linalg import Array

# Loose enough for a matrix that was built in float32, and far below any slip of the pen.
TOLERANCE = 1e-5
EPSILON = math.ulp(1.0)
THREADED_CHOLESKY = 128  # OpenBLAS factorises a smaller matrix without waking its threads.


def real(name: str, value: ArrayLike, *shape: int | str) -> np.ndarray:
    """Return an array of real numbers, uncopied. In `shape`, a letter stands for any size.

    A repeated letter is one size, and D is at least 1.
    """
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype.name}")
    if shape and array.shape != shape and not _fits(array.shape, shape):
        wanted = str(shape).replace("'", "")
        raise ValueError(f"{name} must have shape {wanted}, not {array.shape}")
    return array


@lru_cache
def _fits(shape: tuple[int, ...], pattern: tuple[int | str, ...]) -> bool:
    if len(shape) != len(pattern):
        return False
    sizes: dict[int | str, int] = {}
    for size, wanted in zip(shape, pattern, strict=True):
        if size != (sizes.setdefault(wanted, size) if isinstance(wanted, str) else wanted):
            return False
    return sizes.get("D") != 0


def finite(name: str, value: ArrayLike, *shape: int | str) -> Array:
    """Return a float64 array with no NaN or infinity."""
    array = real(name, value, *shape).astype(np.float64, copy=False)
    if np.count_nonzero(np.isfinite(array)) < array.size:
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array


def positive(name: str, value: ArrayLike, *shape: int | str) -> Array:
    """Return a finite float64 array whose entries are all above zero."""
    array = finite(name, value, *shape)
    if np.count_nonzero(array <= 0):
        raise ValueError(f"{name} must be positive")
    return array


def probabilities(name: str, value: ArrayLike, *shape: int | str) -> Array:
    """Return a float64 array with no negative entry, whose last axis adds up to 1."""
    array = finite(name, value, *shape)
    if (array < 0).any() or (abs(array.sum(axis=-1) - 1) > TOLERANCE).any():
        raise ValueError(f"{name} must be probabilities that add up to 1")
    return array


def number(name: str, value: float, above: float = -math.inf) -> float:
    """Return one finite number that is greater than `above`."""
    array = finite(name, value)
    if array.ndim:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    if float(array) <= above:
        raise ValueError(f"{name} must be greater than {above}, not {value}")
    return float(array)


def count(name: str, value: int, least: int = 0) -> int:
    """Return a whole number that is at least `least`."""
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def generator(rng: np.random.Generator) -> np.random.Generator:
    """Return `rng`, which may not be a bare seed: two calls would then repeat their draws."""
    if not isinstance(rng, np.random.Generator):
        raise ValueError(f"rng must be a Generator, as from np.random.default_rng, not {rng!r}")
    return rng


def cholesky(name: str, value: ArrayLike, dim: int | str = "D", *, in_scipy: bool = False) -> Array:
    """Return the lower Cholesky factor of a symmetric positive definite matrix, (D, D).

    `in_scipy` is for callers that go on to use scipy's BLAS, whose threads would fight numpy's.
    """
    matrix = symmetric(name, finite(name, value, dim, dim))
    if in_scipy or len(matrix) < THREADED_CHOLESKY:
        factor, failed = lapack.dpotrf(matrix.T, lower=True)
    else:
        try:
            factor, failed = np.linalg.cholesky(matrix.T), False
        except np.linalg.LinAlgError:
            failed = True
    if failed or _singular(matrix, factor):
        raise ValueError(f"{name} must be positive definite, but is singular or indefinite")
    return factor


def covariance(name: str, value: ArrayLike, dim: int | str = "D") -> Array:
    """Return a symmetric positive definite matrix, (D, D)."""
    cholesky(name, value, dim)
    return symmetric(name, finite(name, value))


def semidefinite(name: str, value: ArrayLike, dim: int | str = "D") -> Array:
    """Return a covariance that may be singular, (D, D)."""
    matrix = symmetric(name, finite(name, value, dim, dim))
    scales = np.sqrt(abs(matrix.diagonal()))
    scales[scales == 0] = 1
    if np.linalg.eigvalsh(matrix / np.outer(scales, scales))[0] < -TOLERANCE:
        raise ValueError(f"{name} must be positive semidefinite")
    return matrix


def _singular(matrix: Array, factor: Array) -> bool:
    """Catch a singular matrix that factorised, with rounding error in place of a zero pivot."""
    for i in range(1, len(matrix)):
        if factor.item(i, i) ** 2 < 1e-6 * matrix.item(i, i):  # Only then is a closer look needed.
            scales = np.sqrt(matrix.diagonal())
            least = np.linalg.eigvalsh(matrix / np.outer(scales, scales))[0]
            return least < 4 * len(matrix) * EPSILON
    return False


def symmetric(name: str, batch: Array) -> Array:
    """Return the symmetric part of matrices, (..., D, D), if the rest can be rounding error."""
    if not np.count_nonzero(batch != batch.mT):
        return batch
    root = np.sqrt(abs(batch.diagonal(0, -2, -1)))
    if (abs(batch - batch.mT) > TOLERANCE * root[..., None] * root[..., None, :]).any():
        raise ValueError(f"{name} must be symmetric")
    # One triangle alone of a computed inverse can be indefinite.
    return (batch + batch.mT) / 2


def matrices(name: str, value: ArrayLike, dim: int | str = "D") -> Array:
    """Return one float64 square matrix or a batch of them, (..., D, D)."""
    array = real(name, value)
    return real(name, array, *array.shape[:-2], dim, dim).astype(np.float64, copy=False)


def each_cholesky(
    name: str, batch: Array, statistic: Callable[[Array], Array] = _linalg.log_det
) -> Array:
    """Check and factorise matrices, (..., D, D), and return a number for each factor, (...).

    `statistic` maps factors (n, D, D) to (n,). It gets a block at a time.
    """
    flat = batch.reshape(-1, *batch.shape[-2:])
    # Small matrices are worked all at once and want long loops. Large ones want to stay in cache.
    entries = 500_000 if batch.shape[-1] <= _linalg.SMALL else 100_000
    step = max(entries // batch.shape[-1] ** 2, 1)
    results = np.empty(len(flat))
    for start in range(0, len(flat), step):
        block = flat[start : start + step]
        if _linalg.many_small(block.shape):
            block = np.asfortranarray(block)
        try:
            factors = _linalg.cholesky(symmetric(name, finite(name, block)))
        except np.linalg.LinAlgError:
            raise ValueError(f"{name} must be positive definite") from None
        results[start : start + step] = statistic(factors)
    return results.reshape(batch.shape[:-2])


def wishart(df: float, scale: ArrayLike, prefix: str = "") -> tuple[float, Array]:
    """Return `df`, which must exceed D − 1, and the Cholesky factor of `scale`."""
    factor = cholesky(f"{prefix}scale", scale, in_scipy=True)
    return number(f"{prefix}df", df, above=len(factor) - 1), factor
