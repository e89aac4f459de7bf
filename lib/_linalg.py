"""Small operations on lower triangular factors, (D, D) or (..., D, D)."""

import numpy as np
from scipy.linalg import lapack

from lib._checks import Array


def log_det(factor: Array) -> Array:
    """Return log|LLᵀ| for each factor L."""
    return 2 * np.log(factor.diagonal(0, -2, -1)).sum(axis=-1)


def invert(factor: Array) -> Array:
    """Return L⁻¹ for one factor L."""
    return lapack.dtrtri(factor, lower=True)[0]


def gram(factor: Array) -> Array:
    """Return LLᵀ for each factor L."""
    return factor @ factor.mT


def bartlett(n: int, dfs: Array, rng: np.random.Generator) -> Array:
    """Draw n lower triangles with χ(dfs) on the diagonal and N(0, 1) below it, (n, D, D)."""
    dim = len(dfs)
    triangles = np.zeros((n, dim, dim))
    for i, df in enumerate(dfs):
        triangles[:, i, :i] = rng.standard_normal((n, i))
        triangles[:, i, i] = np.sqrt(rng.chisquare(df, n))
    return triangles
