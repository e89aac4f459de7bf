"""The log-density for any covariance, with no loop."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

import lib
from labkit.findings import Array
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers

from .shared import (
    BANNED,
    DIMENSION_FIXED,
    LOG_OF_DENSITY,
    LOG_OF_DET,
    MANY_DIMENSIONS,
    NO_INVERSE,
    NOT_LOG,
    ROOT_MISSING,
    SPEED_UP,
    TOLERANCE,
    WRONG_SIDE,
    far_tail,
    gaussian,
    ordinary,
    row_by_row,
    wide_covariances,
)


def extreme(rng: Generator) -> Iterator[Call]:
    yield from (Call(gaussian(rng, *shape)) for shape in [(3, 1), (1, 3), (3, 3)])
    yield from far_tail(rng)
    for sigma in wide_covariances(rng):
        mean = numbers(rng, 400)
        x = mean + numbers(rng, 3, 400) * np.sqrt(sigma[0, 0]) / 4
        yield Call({"X": x, "mean": mean, "sigma": sigma}, blame=MANY_DIMENSIONS)


def by_inverse(X: Array, mean: Array, sigma: Array) -> Any:
    log_det = np.linalg.slogdet(sigma)[1]
    c = -0.5 * len(sigma) * np.log(2 * np.pi) - 0.5 * log_det
    A = X - mean
    q = np.sum(A * (A @ np.linalg.inv(sigma)), axis=1)
    return c - 0.5 * q


def by_cholesky(X: Array, mean: Array, sigma: Array) -> Any:
    factor = np.linalg.cholesky(sigma)
    z = scipy.linalg.solve_triangular(factor, (X - mean).T, lower=True)
    print("whitened", z)
    return list(-0.5 * (z**2 + math.log(math.tau)).sum(axis=0) - np.log(np.diag(factor)).sum())


def by_einsum(X: Array, mean: Array, sigma: Array) -> Any:
    q = np.einsum("ni,ij,nj->n", X - mean, np.linalg.inv(sigma), X - mean)
    return (-(q + np.linalg.slogdet(2 * np.pi * sigma)[1]) / 2).astype(np.float32)


def by_scipy(X: Array, mean: Array, sigma: Array) -> Any:
    return scipy.stats.multivariate_normal(mean, sigma).logpdf(X)


ROW_SUMS = "np.sum(A * (A @ np.linalg.inv(sigma)), axis=1)"

compute_log_p = Exercise(
    "compute_log_p",
    number=4,
    reference=lib.compute_log_p,
    marks={
        "right": Marks("right values", ordinary),
        "robust": Marks("robust: any shape, far tails, 400 dimensions", extreme, needs=("right",)),
        "fast": Marks(
            "faster than a loop",
            lambda rng: [Call(gaussian(rng, 64, 2))],
            needs=("right",),
            speed_up=SPEED_UP,
        ),
    },
    answers=(by_inverse, by_cholesky, by_einsum),
    mistakes=(
        *(DIMENSION_FIXED, ROOT_MISSING, WRONG_SIDE, NO_INVERSE, LOG_OF_DET),
        replace(NOT_LOG, edits={"c - 0.5 * q": "np.exp(c - 0.5 * q)"}),
        replace(LOG_OF_DENSITY, edits={"c - 0.5 * q": "np.log(np.exp(c - 0.5 * q))"}),
        Mistake("loops-over-rows", "python-loop", base=row_by_row),
        Mistake("reads-a-global", "uses-global", edits={"len(sigma)": "d"}, preamble="d = 2"),
        Mistake("returns-n-by-n", "shape", edits={ROW_SUMS: "A @ np.linalg.inv(sigma) @ A.T"}),
        Mistake(
            "builds-n-by-n",
            "quadratic-memory",
            edits={ROW_SUMS: "np.diag(A @ np.linalg.inv(sigma) @ A.T)"},
        ),
        Mistake(
            "multiplies-terms",
            "terms-combined",
            "Your result is the normaliser times −q/2. The log of a product is a sum: the log of "
            "the normaliser is added to −q/2.",
            {"c - 0.5 * q": "np.exp(c) * -q / 2"},
        ),
        Mistake("changes-its-input", "mutates-input", edits={"A = X - mean": "X -= mean; A = X"}),
        Mistake("calls-scipy", "banned-call", base=by_scipy),
        Mistake(
            "logs-to-base-10",
            "not-log",
            "Your result is the log of the density to base 10. A log-density uses the natural log.",
            {"c - 0.5 * q": "(c - 0.5 * q) / np.log(10)"},
        ),
    ),
    steps={
        "the 2π term": "-0.5 * len(sigma) * np.log(2 * np.pi)",
        "the determinant term": "0.5 * log_det",
        "the quadratic term": "0.5 * q",
        "Σ⁻¹": "np.linalg.inv(sigma)",
    },
    hints=(
        "Subtract the mean from all rows at once. Each q is then the dot product of a row of A "
        "with the same row of AΣ⁻¹.",
        "q is the row sums of A ⊙ (AΣ⁻¹), where ⊙ multiplies entry by entry. Return c − q/2.",
        "`@` is the matrix product, `*` is ⊙, and `.sum(axis=1)` gives the row sums. Take c from "
        "`log_normalizer`.",
    ),
    tolerance=TOLERANCE,
    banned=BANNED,
    rows="X",
)
