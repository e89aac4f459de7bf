"""The maximum-likelihood mean and covariance."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import lib
from labkit.findings import Array
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers


def tables(rng: Generator, shapes: list[tuple[int, int]]) -> Iterator[Call]:
    for rows, size in shapes:
        yield Call({"X": (numbers(rng, rows, size) + 3 * np.arange(1, size + 1)).round(1)})


ordinary = partial(tables, shapes=[(3, 2), (5, 3), (11, 4)])


def by_product(X: Array) -> Any:
    mean = X.mean(axis=0)
    A = X - mean
    cov = A.T @ A / len(X)
    return mean, cov


def by_outer_products(X: Array) -> Any:
    mean = sum(X.astype(np.float32)) / len(X)
    return [mean, np.mean([np.outer(x - mean, x - mean) for x in X], axis=0)]


def by_numpy(X: Array) -> Any:
    return X.mean(axis=0), np.cov(X.T, bias=True)


fit_gaussian = Exercise(
    "fit_gaussian",
    number=1,
    reference=lib.fit_gaussian,
    returns=("mean", "covariance"),
    marks={
        "mean": Marks("the mean", ordinary, parts=("mean",)),
        "cov": Marks("the covariance", ordinary, parts=("covariance",)),
        "robust": Marks(
            "any N and D, with the input unchanged",
            partial(tables, shapes=[(4, 1), (2, 3), (3, 3), (1, 2)]),
            needs=("cov",),
            parts=("covariance",),
        ),
    },
    answers=(by_product, by_outer_products),
    mistakes=(
        Mistake(
            "divides-by-n-minus-1",
            "divisor",
            "Your covariance divides by N − 1, which gives the unbiased estimate. The "
            "maximum-likelihood one divides by N.",
            {"/ len(X)": "/ (len(X) - 1)"},
        ),
        Mistake(
            "forgets-to-centre",
            "not-centred",
            "Your covariance is measured about the origin. Subtract the mean from the rows first.",
            {"X - mean": "X"},
        ),
        Mistake(
            "takes-inner-products",
            "inner-product",
            "Your covariance is an average of inner products, which are numbers. It needs outer "
            "products, which are D×D; `.T` does nothing to a 1-D array.",
            {"A.T @ A": "sum(a @ a for a in A)"},
        ),
        Mistake("changes-its-input", "mutates-input", edits={"A = X - mean": "X -= mean; A = X"}),
        Mistake("calls-numpy", "banned-call", base=by_numpy),
    ),
    hints=(
        "Average the rows. Then subtract that mean from every row, and average the outer products.",
        "With A = X − μ, entry (i, j) of Σ is the dot product of columns i and j of A, divided by "
        "N. All of them together are AᵀA / N.",
        "`.mean(axis=0)` averages down each column, `.T` transposes, and `len(X)` is N. Return two "
        "things with a comma between them.",
    ),
    banned=("numpy.cov", "torch.cov", "scipy.stats", "sklearn"),
)
