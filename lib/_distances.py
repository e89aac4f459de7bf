"""Squared Mahalanobis distances, the one costly step of a normal log-density.

Rows go through in blocks that fit the processor's cache, so X is read from memory once and the
temporaries do not grow with N.

numpy and scipy each bring a BLAS, whose threads spin for a while after a call and take the cores
from the other's. Callers surround a density with numpy's products, so ours are numpy's too.
"""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.linalg import solve_triangular

from lib import _checks as check
from lib._linalg import SMALL, Array, invert
from lib._threads import share

RowMap = Callable[[Array], Array]

BLOCK_ENTRIES = 80_000
NARROW_PRODUCTS = 500_000  # OpenBLAS does this many multiplications without waking its threads.
PANEL = 32
PIECE = 128  # scipy inverts a triangle of this size without waking its threads.
WIDE_ROWS = 384  # With fewer, a wide block would not repay the reading of its D × D matrix.


def whitener(factor: Array, n: int) -> RowMap:
    """Return the quickest map from rows a to L⁻¹a, for n rows in all."""
    dim = len(factor)
    if dim > PIECE and n < dim:  # Too few rows to repay an inversion.
        return lambda A: solve_triangular(factor, A.T, lower=True, check_finite=False).T
    inverse = _invert_in_pieces(factor)
    if dim <= PANEL:
        return lambda A: inverse.dot(A.T).T  # Stored by columns, so that later loops are long.
    height = max(PANEL, dim // 8)

    def by_panels(A: Array) -> Array:
        """numpy has no triangular product, but a few rows at a time skip most of the zeros."""
        Z = np.empty(A.T.shape)
        for end in range(dim, 0, -height):
            rows = slice(max(end - height, 0), end)
            np.matmul(inverse[rows, :end], A.T[:end], out=Z[rows])
        return Z.T

    return by_panels


def _invert_in_pieces(factor: Array) -> Array:
    if len(factor) <= PIECE:
        return invert(factor)
    half = len(factor) // 2
    inverse = np.zeros(factor.shape)
    top = inverse[:half, :half] = _invert_in_pieces(factor[:half, :half])
    bottom = inverse[half:, half:] = _invert_in_pieces(factor[half:, half:])
    inverse[half:, :half] = -(bottom @ factor[half:, :half] @ top)
    return inverse


@np.errstate(over="ignore", invalid="ignore")
def sum_of_squares(
    name: str, X: np.ndarray, mean: Array, whiten: RowMap, weights: Array, constant: float = 0.0
) -> Array:
    """Return constant + whiten(X − mean)² @ weights, (N,), and refuse an X that is not finite."""
    n, dim = X.shape
    if dim > SMALL:  # BLAS spreads each block over its own threads.
        step, threads = max(BLOCK_ENTRIES // dim, WIDE_ROWS), 1
    else:  # A block is too little work to split, so threads take whole ones, enough to repay them.
        step = min(BLOCK_ENTRIES // dim, NARROW_PRODUCTS // dim**2)
        threads = n // (8 * step)
    # numpy's loops are quick when they are long: so subtract a whole block of means, and store the
    # narrowest blocks by columns.
    means = np.empty_like(X[:step], np.float64, order="F" if dim <= 3 else "K")
    means[:] = mean
    order: Literal["C", "F"] = "F" if means.flags.f_contiguous else "C"
    sums = np.empty(n)

    def work(rows: np.ndarray, results: Array) -> None:
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            Z = whiten(np.subtract(block, means[: len(block)], dtype=np.float64, order=order))
            np.square(Z, out=Z).dot(weights, out=results[start : start + step])
            del Z  # The next block then reuses its memory, which is still in the cache.
        results += constant
        # A NaN or an infinity in a row reaches the total, which is far cheaper to inspect.
        if not math.isfinite(np.add.reduce(results)):
            check.finite(name, rows)
            results[np.isnan(results)] = np.copysign(np.inf, weights[0])  # It was an overflow.

    share(work, X, sums, threads)
    return sums
