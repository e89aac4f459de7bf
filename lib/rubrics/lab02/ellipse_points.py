"""The outline of a covariance ellipse."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from labkit.rules import Ellipse
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance, numbers


def outlines(rng: Generator, judged: tuple[str, ...], scaled: bool = True) -> Iterator[Call]:
    """Ellipses that lean either way, and whose radius is 1 unless they are `scaled`."""
    for n, sign in [(24, 1), (45, -1), (80, 1)]:
        mean, cov = numbers(rng, 2), np.abs(covariance(rng, 2)) * [[1, sign], [sign, 1]]
        radius = float(numbers(rng, low=1.5, high=3)) if scaled else 1.0
        inputs = {"n": n, "mean": mean, "cov": cov, "radius": radius}
        yield Call(inputs, Ellipse(mean, radius**2 * cov, n, judged))


def by_mapping_a_circle(n: int, mean: Tensor, cov: Tensor, radius: float = 1.0) -> Any:
    angles = torch.linspace(0, 2 * math.pi, n)
    circle = radius * torch.stack([angles.cos(), angles.sin()], dim=1)
    eigenvalues, U = torch.linalg.eigh(cov)
    return mean + (circle * eigenvalues.sqrt()) @ U.T


def by_cholesky_clockwise(n: int, mean: Tensor, cov: Tensor, radius: float = 1.0) -> Any:
    angles = torch.arange(n, dtype=torch.float32) * math.tau / n
    factor = torch.linalg.cholesky(radius**2 * cov.float())
    return (factor @ torch.stack([angles.sin(), angles.cos()])).T + mean.float()


def by_tilt(n: int, mean: Tensor, cov: Tensor, radius: float = 1.0) -> Any:
    eigenvalues, U = torch.linalg.eigh(cov)
    tilt = torch.atan2(U[1, 1], U[0, 1])
    angles = torch.linspace(-math.pi, math.pi, n)
    minor, major = radius * eigenvalues.sqrt()
    points = torch.complex(major * angles.cos(), minor * angles.sin()) * torch.exp(1j * tilt)
    return mean + torch.view_as_real(points)


ellipse_points = Exercise(
    "ellipse_points",
    number=4,
    marks={
        "outline": Marks("once round the mean", partial(outlines, judged=("centre", "outline"))),
        "shape": Marks(
            "the right axes and tilt", partial(outlines, judged=("shape",), scaled=False)
        ),
        "radius": Marks("any radius", partial(outlines, judged=("shape",)), needs=("shape",)),
    },
    answers=(by_mapping_a_circle, by_cholesky_clockwise, by_tilt),
    mistakes=(
        Mistake(
            "forgets-the-roots",
            "axis-lengths",
            "Your half-axes are the eigenvalues, which are variances. They should be the square "
            "roots.",
            {".sqrt()": ""},
        ),
        Mistake(
            "ignores-correlation",
            "diagonal-only",
            "Your ellipse has the right width and height, but no tilt. You need the whole of Σ, "
            "not only its diagonal.",
            {"torch.linalg.eigh(cov)": "cov.diag(), torch.eye(2)"},
        ),
        Mistake(
            "rotates-first",
            "no-rotation",
            "Your ellipse has the right size, but its axes lie along the coordinates. A rotation "
            "leaves a circle as it is, so it has to come after the stretch.",
            {" @ U.T": ""},
        ),
        Mistake(
            "transposes-the-factor",
            "transposed-factor",
            "You draw the ellipse of LᵀL, not of LLᵀ. A column z becomes Lz, so points in rows "
            "need the transpose of L.",
            {"eigenvalues.sqrt()": "1", "U.T": "torch.linalg.cholesky(cov)"},
        ),
        Mistake("forgets-the-mean", "centre", edits={"mean + ": ""}),
        Mistake("ignores-the-radius", "factor", edits={"radius * torch": "torch"}),
        Mistake("draws-half", "outline", edits={"2 * math.pi": "math.pi"}),
    ),
    hints=(
        "Start with points on a circle, and treat them just as you treated the noise.",
        "For angles t from 0 to 2π, take z = r (cos t, sin t) and x = μ + U diag(√λ) z.",
        "`torch.linspace` makes the angles. `torch.stack`, with `dim=1`, sets their cosines and "
        "sines side by side as two columns.",
    ),
    tensors=True,
)
