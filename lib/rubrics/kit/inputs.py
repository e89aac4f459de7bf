"""Random inputs with few digits, so that a student can work through one by hand."""

import numpy as np
from numpy.random import Generator

from labkit.findings import Array


def numbers(rng: Generator, *shape: int, low: float = -2.0, high: float = 2.0) -> Array:
    """Numbers with one decimal. None is 0 or ±1, which would hide a missing term or factor."""
    tenths = np.arange(round(10 * low), round(10 * high) + 1)
    return rng.choice(tenths[~np.isin(tenths, (-10, 0, 10))], size=shape) / 10


def covariance(rng: Generator, size: int) -> Array:
    """A full, well-conditioned covariance with unequal variances and a determinant far from 1."""
    while True:
        factor = rng.normal(size=(size, size + 2))
        matrix = (factor @ factor.T / 2 + 0.5 * np.eye(size)).round(1)
        variances = matrix.diagonal()
        correlations = np.abs(matrix / np.sqrt(np.outer(variances, variances)))
        telling = size == 1 or (correlations[1, 0] > 0.3 and abs(variances[0] - variances[1]) > 0.4)
        if telling and np.linalg.det(matrix) > 1.5 and np.linalg.cond(matrix) < 8 * size:
            return matrix
