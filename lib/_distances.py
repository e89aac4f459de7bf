"""Squared Mahalanobis distances, the one costly step of a normal log-density.

Rows go through in blocks that fit the processor's cache, so X is read from memory once and the
temporaries do not grow with N.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular

from lib import _checks as check
from lib._linalg import SMALL, Array, invert, multiply

BLOCK_ENTRIES = 48_000
BLOCK_ROWS = 384  # With fewer, a wide block would not repay the reading of its D × D matrix.


def whitener(factor: Array, n: int) -> Callable[[Array], Array]:
    """Return the quickest map from rows a, which it may overwrite, to L⁻¹a, for n rows in all."""
    dim = len(factor)
    if dim > SMALL and n < dim:  # Too few rows to repay an inversion.
        return lambda A: solve_triangular(factor, A.T, lower=True, check_finite=False).T
    inverse = invert(factor)
    if dim > SMALL:  # A triangular product is half the work of a full one.
        return lambda A: multiply(inverse, A)
    return lambda A: inverse.dot(A.T).T  # Stored by columns, so that later loops are long.


@np.errstate(over="ignore", invalid="ignore")
def sum_of_squares(
    name: str, X: np.ndarray, mean: Array, whiten: Callable[[Array], Array], weights: Array
) -> Array:
    """Return whiten(X − mean)² @ weights, (N,), and refuse an X that is not finite."""
    n, dim = X.shape
    step = max(BLOCK_ENTRIES // dim, BLOCK_ROWS)
    # numpy subtracts a block of the same layout several times as fast as it broadcasts a short row.
    means = np.empty_like(X[:step], dtype=np.float64)
    means[:] = mean
    sums = np.empty(n)
    for start in range(0, n, step):
        block, out = X[start : start + step], sums[start : start + step]
        Z = whiten(np.subtract(block, means[: len(block)], dtype=np.float64))
        np.square(Z, out=Z).dot(weights, out=out)
        del Z  # The next block then reuses its memory, which is still in the cache.
        # A NaN or an infinity in a row reaches its sum, which is far cheaper to inspect.
        if np.count_nonzero(np.isfinite(out)) < len(out):
            check.finite(name, block)
            out[np.isnan(out)] = np.copysign(np.inf, weights[0])  # Overflow, in a finite row.
    return sums
