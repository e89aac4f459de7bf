"""Covariances as ellipses, and the probability that an ellipse holds."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainc, gammaincinv

from lib import _checks as check
from lib._linalg import Array


def cov_from_eigen(angle: float, eigenvalues: ArrayLike) -> Array:
    """Return U diag(eigenvalues) Uᵀ, (2, 2), for `eigenvalues` (2,).

    The first eigenvalue's axis lies `angle` radians anticlockwise from the x axis.
    """
    angle = check.number("angle", angle)
    cos, sin = math.cos(angle), math.sin(angle)
    lengths = np.sqrt(check.positive("eigenvalues", eigenvalues, 2))
    axes = np.array([[cos, -sin], [sin, cos]]) * lengths
    return axes @ axes.T


def ellipse_points(n: int, mean: ArrayLike, cov: ArrayLike, radius: float = 1.0) -> Array:
    """Return n points at Mahalanobis distance `radius` from the mean: (2,), (2, 2) to (n, 2).

    They run anticlockwise, and the last repeats the first, so that a plot of them is closed.
    """
    factor = check.cholesky("cov", cov, 2)
    angles = np.linspace(0, math.tau, check.count("n", n)) % math.tau
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return check.finite("mean", mean, 2) + check.number("radius", radius, 0) * circle @ factor.T


def coverage(radius: float, dim: int = 2) -> float:
    """Return the probability within Mahalanobis distance `radius` of the mean."""
    radius = check.number("radius", radius, above=0)
    return float(gammainc(check.count("dim", dim, least=1) / 2, radius * radius / 2))


def coverage_radius(probability: float, dim: int = 2) -> float:
    """Return the Mahalanobis radius that holds `probability`: the inverse of `coverage`."""
    probability = check.number("probability", probability)
    if not 0 <= probability < 1:
        raise ValueError(f"probability must be at least 0 and less than 1, not {probability}")
    return math.sqrt(2 * gammaincinv(check.count("dim", dim, least=1) / 2, probability))
