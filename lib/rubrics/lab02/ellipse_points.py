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
            "doubles-the-axes",
            "axis-lengths",
            "Your ellipse is twice as large as it should be. √λ runs from the centre to the edge.",
            {"eigenvalues.sqrt()": "2 * eigenvalues.sqrt()"},
        ),
        Mistake(
            "swaps-the-axes",
            "axis-order",
            "Your long and short axes have changed places. Eigenvalue i goes with column i of U.",
            {"U.T": "U.flip(1).T"},
        ),
        Mistake(
            "rotates-first",
            "no-rotation",
            "Your ellipse has the right size, but is never turned. Stretch first, then rotate.",
            {" @ U.T": ""},
        ),
        Mistake(
            "turns-clockwise",
            "mirrored",
            "Your ellipse leans the wrong way, as in a mirror. Eigenvectors are the columns of U, "
            "not its rows; and points in rows need the transpose of a rotation.",
            {"1j * tilt": "-1j * tilt"},
            base=by_tilt,
        ),
        Mistake(
            "transposes-the-factor",
            "transposed-factor",
            "You draw the ellipse of LᵀL, not of LLᵀ. A column z becomes Lz, so points in rows "
            "need the transpose of L.",
            {"eigenvalues.sqrt()": "1", "U.T": "torch.linalg.cholesky(cov)"},
        ),
        Mistake(
            "forgets-the-mean",
            "centre",
            "Your ellipse is centred on the origin. Shift it by the mean.",
            {"mean + ": ""},
        ),
        Mistake(
            "scales-the-mean",
            "centre",
            "The radius scales your mean too, and moves the centre. Shift last.",
            {"mean + ": "radius * mean + "},
        ),
        Mistake(
            "ignores-the-radius",
            "radius",
            "Your ellipse stays at distance 1, whatever the radius.",
            {"radius * torch": "torch"},
        ),
        Mistake(
            "squares-the-radius",
            "radius",
            "Your ellipse grows as the square of the radius. Doubling the radius must double its "
            "axes.",
            {"radius * torch": "radius**2 * torch"},
        ),
        Mistake(
            "roots-the-radius",
            "radius",
            "Your ellipse grows as the root of the radius. Doubling the radius must double its "
            "axes, and so multiply Σ by 4.",
            {"radius * torch": "radius**0.5 * torch"},
        ),
        Mistake("draws-half", "outline", edits={"2 * math.pi": "math.pi"}),
        Mistake("stacks-in-rows", "shape", edits={"return ": "return (", "U.T": "U.T).T"}),
    ),
    hints=(
        "Start with points on a circle, and treat them just as you treated the noise.",
        "For angles t from 0 to 2π, take z = r (cos t, sin t) and x = μ + U diag(√λ) z.",
        "`torch.linspace` makes the angles. `torch.stack`, with `dim=1`, sets their cosines and "
        "sines side by side as two columns.",
    ),
    tensors=True,
)
