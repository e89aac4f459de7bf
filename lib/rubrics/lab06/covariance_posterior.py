"""The conjugate update of a covariance."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

import lib
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers

from .shared import parameters


def updates(rng: Generator, shapes: list[tuple[int, int]]) -> Iterator[Call]:
    for rows, size in shapes:
        data = {"X": numbers(rng, rows, size), "mean": numbers(rng, size)}
        yield Call(data | parameters(rng, size))


def by_product(X: Tensor, mean: Tensor, df: float, scale: Tensor) -> Any:
    A = X - mean
    scatter = A.T @ A
    return df + len(X), scale + scatter


def point_by_point(X: Tensor, mean: Tensor, df: float, scale: Tensor) -> Any:
    for x in X:
        df, scale = df + 1, scale + torch.outer(x - mean, x - mean)
    return [torch.tensor(df), scale]


ordinary_updates = partial(updates, shapes=[(3, 2), (5, 3), (11, 4)])

covariance_posterior = Exercise(
    "covariance_posterior",
    number=4,
    reference=lib.covariance_posterior,
    returns=("df", "scale"),
    marks={
        "df": Marks("the degrees of freedom", ordinary_updates, parts=("df",)),
        "scale": Marks("the scale", ordinary_updates, parts=("scale",)),
        "robust": Marks(
            "any N and D, and the prior left unchanged",
            partial(updates, shapes=[(1, 2), (3, 1), (2, 3), (3, 3)]),
            needs=("scale",),
            parts=("scale",),
        ),
    },
    answers=(by_product, point_by_point),
    mistakes=(
        Mistake(
            "updates-a-wishart",
            "precision-form",
            "You invert, add the scatter and invert again, as for a Wishart's scale S. Ψ is "
            "already S⁻¹, so the scatter is added to it directly.",
            {"scale + scatter": "(scale.inverse() + scatter).inverse()"},
        ),
        Mistake(
            "centres-on-the-average",
            "wrong-centre",
            "You measure the scatter about the average of the rows. The mean is known: use `mean`.",
            {"X - mean": "X - X.mean(0)"},
        ),
        Mistake(
            "loses-one-df",
            "df-count",
            "You add N − 1 to the degrees of freedom. The mean is known, so none is spent on it.",
            {"df + len(X)": "df - 1 + len(X)"},
        ),
        Mistake(
            "changes-its-input", "mutates-input", edits={"scale + scatter": "scale.add_(scatter)"}
        ),
    ),
    steps={
        "the prior's ν": "df",
        "the number of points": "len(X)",
        "the prior's scale": "scale",
        "the scatter": "scatter",
    },
    hints=(
        "The prior acts like ν₀ earlier points whose scatter was Ψ₀. Pool them with the new ones.",
        "ν_N = ν₀ + N, and Ψ_N = Ψ₀ + Σₙ(xₙ − μ)(xₙ − μ)ᵀ. Nothing is inverted.",
        "If the rows of A are the points less the mean, one product of A and its transpose, `A.T`, "
        "is the whole sum. Choose the order that gives a D×D result.",
    ),
    tensors=True,
)
