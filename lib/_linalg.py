"""Lower triangular factors, singly (D, D) or in batches (n, D, D).

LAPACK takes one matrix at a time, and for a small matrix the call costs more than the arithmetic.
So a large batch of small matrices is stored with the batch axis fastest (Fortran order) and worked
by the textbook recurrences, each step for the whole batch at once.

Other batches go to scipy's BLAS alone, since numpy has its own and their threads would fight.
BLAS reads by columns, so a matrix stored by rows goes to it transposed, and needs no copy.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

Array = NDArray[np.floating]

SMALL = 12


def many_small(shape: tuple[int, ...]) -> bool:
    """Say whether a batch of this shape is best worked all at once."""
    return shape[-1] <= SMALL and shape[0] > 10 * shape[-1]


def cholesky(A: Array) -> Array:
    """Return L with LLᵀ = A for n symmetric matrices, (n, D, D), or raise LinAlgError."""
    if not many_small(A.shape):
        L = A.copy().mT
        for matrix in L:
            if lapack.dpotrf(matrix, lower=True, overwrite_a=True)[1]:
                raise np.linalg.LinAlgError
        return L
    L = np.zeros(A.shape, order="F")
    for j in range(A.shape[-1]):
        column = np.einsum("nik,nk->ni", L[:, j:, :j], L[:, j, :j], out=L[:, j:, j])
        np.subtract(A[:, j:, j], column, out=column)
        if not column[:, 0].min() > 0:
            raise np.linalg.LinAlgError
        column *= 1 / np.sqrt(column[:, :1])
    return L


def invert(L: Array) -> Array:
    """Return L⁻¹ for one factor."""
    return lapack.dtrtri(L, lower=True)[0]


def solve(L: Array, B: Array) -> Array:
    """Return L⁻¹B for n factors, (n, D, D), and B of shape (D, K) or (n, D, K)."""
    at_once = many_small(L.shape)
    X = np.empty((*L.shape[:-1], B.shape[-1]), order="F" if at_once else "C")
    X[:] = B
    if at_once:
        for i in range(L.shape[-1]):
            X[:, i] -= np.einsum("nj,njk->nk", L[:, i, :i], X[:, :i])
            X[:, i] /= L[:, i, i, None]
    else:
        by_columns = L.strides[1] < L.strides[2]
        for factor, x in zip(L if by_columns else L.mT, X, strict=True):
            blas.dtrsm(
                1.0, factor, x.T, side=1, lower=by_columns, trans_a=by_columns, overwrite_b=True
            )
    return X


def multiply(L: Array, A: Array) -> Array:
    """Return La for one factor and each row a of A, (..., D), which may be overwritten."""
    if A.flags.f_contiguous:
        rows = A.reshape(-1, len(L), order="F")
        rows = blas.dtrmm(1.0, L, rows, side=1, lower=True, trans_a=True, overwrite_b=True)
        return rows.reshape(A.shape, order="F")
    columns = blas.dtrmm(1.0, L, A.reshape(-1, len(L)).T, lower=True, overwrite_b=True)
    return columns.T.reshape(A.shape)


def gram(A: Array) -> Array:
    """Return AᵀA, in C order, for each of n matrices."""
    if many_small(A.shape):
        return np.ascontiguousarray(np.einsum("nki,nkj->nij", A, A))
    products = np.empty(A.shape)
    for matrix, product in zip(A, products, strict=True):
        triangle = blas.dsyrk(1.0, matrix.T)
        np.add(triangle, triangle.T, out=product)
    np.einsum("nii->ni", products)[:] /= 2
    return products


def log_det(L: Array) -> Array:
    """Return log|LLᵀ| for each factor."""
    return 2 * np.log(L.diagonal(0, -2, -1)).sum(axis=-1)


def bartlett(n: int, dfs: Array, rng: np.random.Generator) -> Array:
    """Draw n lower triangles T with χ(dfs) on the diagonal and N(0, 1) below it, (n, D, D).

    TTᵀ is W(ν, I) when `dfs` counts down from ν, and TᵀT is when it counts up to ν.
    """
    shape = (n, len(dfs), len(dfs))
    T = np.zeros(shape, order="F" if many_small(shape) else "C")
    for i, df in enumerate(dfs):
        T[:, i, :i] = rng.standard_normal(out=np.empty_like(T[:, i, :i]))
        T[:, i, i] = np.sqrt(rng.chisquare(df, n))
    return T
