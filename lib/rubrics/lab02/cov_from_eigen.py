"""A covariance from its tilt and its eigenvalues."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.findings import Array
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers


def eigenvalues_at(rng: Generator, angles: Array) -> Iterator[Call]:
    """Each angle with two unlike eigenvalues, the larger first and second by turns."""
    for turn, angle in enumerate(angles):
        pair = np.append(numbers(rng, low=2.5, high=6), numbers(rng, low=0.2, high=0.8))
        yield Call({"angle": np.array(angle), "eigenvalues": np.roll(pair, turn)})


def tilted(rng: Generator) -> Iterator[Call]:
    return eigenvalues_at(rng, numbers(rng, 4, low=0.3, high=0.7) + np.array([0, 0.6, 1.8, -1.5]))


def by_rotation(angle: Tensor, eigenvalues: Tensor) -> Any:
    cos, sin = torch.cos(angle), torch.sin(angle)
    U = torch.tensor([[cos, -sin], [sin, cos]])
    return U @ torch.diag(eigenvalues) @ U.T


def by_outer_products(angle: Tensor, eigenvalues: Tensor) -> Any:
    along = torch.tensor([math.cos(angle), math.sin(angle)])
    across = torch.tensor([math.sin(angle), -math.cos(angle)])
    return eigenvalues[0] * along.outer(along) + eigenvalues[1] * across.outer(across)


cov_from_eigen = Exercise(
    "cov_from_eigen",
    number=2,
    # Rounded, so that an example shows 0 and not the cosine of π/2 in floating point.
    reference=lambda angle, eigenvalues: lib.cov_from_eigen(angle, eigenvalues).round(12) + 0.0,
    marks={
        "upright": Marks(
            "right at angles 0 and π/2", partial(eigenvalues_at, angles=np.radians([0, 90, 90]))
        ),
        "tilted": Marks("right at any angle", tilted, needs=("upright",)),
    },
    answers=(by_rotation, by_outer_products),
    mistakes=(
        Mistake(
            "turns-clockwise",
            "mirrored",
            "Your matrix is tilted clockwise, not anticlockwise. The directions of the axes are "
            "the columns of U, not its rows.",
            {"[[cos, -sin], [sin, cos]]": "[[cos, sin], [-sin, cos]]"},
        ),
        Mistake(
            "takes-the-roots",
            "axis-lengths",
            "Your matrix has √λ for its eigenvalues. The roots stretch the noise; the covariance "
            "holds the variances λ themselves.",
            {"(eigenvalues)": "(eigenvalues.sqrt())"},
        ),
        Mistake(
            "squares-the-eigenvalues",
            "axis-lengths",
            "Your matrix has λ² for its eigenvalues. The λ are variances already.",
            {"(eigenvalues)": "(eigenvalues**2)"},
        ),
        Mistake(
            "sorts-the-eigenvalues",
            "axis-order",
            "You give the angle to the larger eigenvalue. It belongs to the first, large or small.",
            {"(eigenvalues)": "(eigenvalues.sort(descending=True).values)"},
        ),
    ),
    hints=(
        "Build the rotation U first. Its columns are where the two coordinate axes end up.",
        "The columns of U are (cos θ, sin θ) and (−sin θ, cos θ), and Σ = U diag(λ) Uᵀ.",
        "`torch.tensor` takes a list of rows. `torch.diag` puts a vector on a diagonal, `@` is the "
        "matrix product, and `.T` transposes.",
    ),
    tensors=True,
)
