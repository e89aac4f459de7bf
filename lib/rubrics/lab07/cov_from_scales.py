"""A covariance from scales and correlations."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

import lib
from lib.rubrics.kit import Call, Exercise, Marks, Mistake

from .shared import separated

Shapes = list[tuple[tuple[int, ...], int]]


def assemblies(rng: Generator, shapes: Shapes) -> Iterator[Call]:
    return (Call(separated(rng, *shape)) for shape in shapes)


def by_broadcasting(scales: Tensor, corr: Tensor) -> Any:
    rows, columns = scales[..., :, None], scales[..., None, :]
    return rows * corr * columns


def by_diagonals(scales: Tensor, corr: Tensor) -> Any:
    diagonal = torch.diag_embed(scales)
    return diagonal @ corr @ diagonal


cov_from_scales = Exercise(
    "cov_from_scales",
    number=1,
    reference=lib.cov_from_scales,
    marks={
        "right": Marks(
            "right for one matrix", partial(assemblies, shapes=[((), 2), ((), 3), ((), 1)])
        ),
        "batch": Marks(
            "right for a batch",
            partial(assemblies, shapes=[((2,), 2), ((3,), 2), ((4, 2), 3)]),
            needs=("right",),
        ),
    },
    answers=(by_broadcasting, by_diagonals),
    mistakes=(
        Mistake(
            "scales-one-side",
            "one-side-only",
            "You scale the rows but not the columns. Entry (i, j) needs both sᵢ and sⱼ.",
            {"rows * corr * columns": "rows * corr"},
        ),
        Mistake(
            "takes-scales-as-variances",
            "variances",
            "Your diagonal holds the scales themselves. They are standard deviations, so the "
            "variances are their squares.",
            {"rows * corr * columns": "(rows * columns).sqrt() * corr"},
        ),
        Mistake("takes-a-batch-diagonal", "shape", edits={"diag_embed": "diag"}, base=by_diagonals),
    ),
    hints=(
        "A covariance is a correlation times the two standard deviations.",
        "Entry (i, j) of Σ is sᵢ Rᵢⱼ sⱼ. As matrices, Σ = diag(s) R diag(s).",
        "`torch.diag_embed` turns each vector of a batch into a diagonal matrix. Or index with "
        "`None` to make a column and a row of `scales`, and let them broadcast.",
    ),
    tensors=True,
)
