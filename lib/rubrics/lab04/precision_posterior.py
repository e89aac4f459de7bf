"""The conjugate update of a precision."""

from collections.abc import Iterator
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

import lib
from lib.rubrics.kit import Call, Exercise, Marks, Mistake
from lib.rubrics.kit.wishart_law import tilted

from .shared import OWN_MEAN, points


def updates(rng: Generator) -> Iterator[Call]:
    for rows, size, df in [(3, 2, 4), (5, 3, 6.5), (11, 4, 6)]:
        yield Call(points(rng, rows, size) | {"df": df, "scale": tilted(rng, size)})


def by_inverting_twice(X: Tensor, mean: Tensor, df: float, scale: Tensor) -> Any:
    A = X - mean
    scatter = A.T @ A
    new_df = df + len(X)
    new_scale = torch.linalg.inv(torch.linalg.inv(scale) + scatter)
    return new_df, new_scale


def by_rank_one_updates(X: Tensor, mean: Tensor, df: float, scale: Tensor) -> Any:
    for a in X - mean:
        b = scale @ a
        df, scale = df + 1, scale - torch.outer(b, b) / (1 + a @ b)
    return [torch.tensor(df), scale]


UPDATE = "torch.linalg.inv(torch.linalg.inv(scale) + scatter)"

precision_posterior = Exercise(
    "precision_posterior",
    number=4,
    reference=lib.precision_posterior,
    returns=("df", "scale"),
    marks={
        "scale": Marks("the scale", updates, parts=("scale",)),
        "df": Marks("the degrees of freedom, and arguments unchanged", updates, parts=("df",)),
    },
    answers=(by_inverting_twice, by_rank_one_updates),
    mistakes=(
        Mistake(
            "adds-to-the-scale",
            "added-to-scale",
            "You add the scatter to the scale. It adds to the inverse of the scale: widely "
            "scattered points must lower the precision.",
            {UPDATE: "scale + scatter"},
        ),
        Mistake(
            "inverts-term-by-term",
            "inverse-of-a-sum",
            "You invert the two terms separately. The inverse of a sum is not the sum of the "
            "inverses: add first.",
            {UPDATE: "scale + torch.linalg.inv(scatter)"},
        ),
        Mistake("centres-on-the-average", "wrong-centre", OWN_MEAN, {"- mean": "- X.mean(0)"}),
        Mistake(
            "counts-half",
            "degrees-of-freedom",
            "You add N/2 to ν. The power of |Λ| grows by N/2, but ν is halved there too.",
            {"df + len(X)": "df + len(X) / 2"},
        ),
        Mistake(
            "counts-one-less",
            "degrees-of-freedom",
            "You add N − 1 to ν. The mean is known, so every point counts.",
            {"df + len(X)": "df + len(X) - 1"},
        ),
    ),
    steps={
        "the prior's ν": "df",
        "the number of points": "len(X)",
        "the prior's inverse scale": "torch.linalg.inv(scale)",
        "the scatter": "scatter",
    },
    hints=(
        "The data bring a count and a scatter. Each adds to something that the prior has.",
        "ν_N = ν₀ + N, and the inverse of S_N is the inverse of S₀ plus the scatter.",
        "`len(X)` is N. You need your `scatter_matrix` once and `torch.linalg.inv` twice. "
        "`return a, b` returns a pair.",
    ),
    tensors=True,
)
