"""The sum of outer products about a known mean."""

from typing import Any

import torch
from torch import Tensor

import lib
from lib.rubrics.kit import Call, Exercise, Marks, Mistake

from .shared import OWN_MEAN, points

SHAPES = [(3, 2), (2, 3), (11, 4)]


def by_one_product(X: Tensor, mean: Tensor) -> Any:
    A = X - mean
    return A.T @ A


def by_outer_products(X: Tensor, mean: Tensor) -> Any:
    return sum(torch.outer(x - mean, x - mean) for x in X)


scatter_matrix = Exercise(
    "scatter_matrix",
    number=1,
    reference=lib.scatter_matrix,
    marks={
        "right": Marks("right values", lambda rng: [Call(points(rng, *s)) for s in SHAPES]),
        "robust": Marks(
            "one point or one dimension, and arguments unchanged",
            lambda rng: [Call(points(rng, *shape)) for shape in [(1, 3), (4, 1), (3, 3)]],
            needs=("right",),
        ),
    },
    answers=(by_one_product, by_outer_products),
    mistakes=(
        Mistake("centres-on-the-average", "wrong-centre", OWN_MEAN, {"- mean": "- X.mean(0)"}),
        Mistake(
            "expands-the-square",
            "wrong-centre",
            "You compute XᵀX − Nμμᵀ, which is the scatter only if μ is the average of the points. "
            "Subtract the mean from each point before you multiply.",
            {"A.T @ A": "X.T @ X - len(X) * torch.outer(mean, mean)"},
        ),
        Mistake(
            "divides-by-n",
            "averaged",
            "You divide by N. The scatter is a sum, and grows with the number of points.",
            {"return ": "return 1 / len(X) * "},
        ),
        Mistake("changes-its-input", "mutates-input", edits={"A = X - mean": "X -= mean; A = X"}),
    ),
    hints=(
        "Measure every point from the given mean, and add up the outer products of the offsets.",
        "With A = X − μ, entry (i, j) of the scatter is the dot product of columns i and j of A.",
        "`X - mean` subtracts from every row. One matrix product, with `.T` on one side, gives "
        "all those dot products; or add up `torch.outer` in a loop.",
    ),
    tensors=True,
)
