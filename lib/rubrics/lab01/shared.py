"""What several of this lab's exercises use."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from labkit.findings import Array, Finding
from lib.rubrics.kit import Call, Mistake, covariance, numbers

BANNED = ("scipy.stats", "torch.distributions", "sklearn")
TOLERANCE = 1e-5
SHAPES = [(3, 2), (2, 3), (11, 3), (6, 5)]
SPEED_UP = 3

FAR_TAIL = Finding(
    "unstable",
    "Far from the mean your result is lost. The density underflows to 0 there, and no log can "
    "bring it back. Add the logs of its factors; never form the density.",
)
MANY_DIMENSIONS = Finding(
    "unstable",
    "In 400 dimensions your normaliser is lost: the determinant, or the power of 2π, leaves the "
    "range of a float before you take its log. Work with logs from the start.",
)


def gaussian(rng: Generator, rows: int, size: int) -> dict[str, Array]:
    return {
        "X": numbers(rng, rows, size),
        "mean": numbers(rng, size),
        "sigma": covariance(rng, size),
    }


def ordinary(rng: Generator) -> Iterator[Call]:
    return (Call(gaussian(rng, *shape)) for shape in SHAPES)


def far_tail(rng: Generator) -> Iterator[Call]:
    inputs = gaussian(rng, 3, 2)
    yield Call(inputs | {"X": inputs["X"] + 150}, blame=FAR_TAIL)


def wide_covariances(rng: Generator) -> Iterator[Array]:
    """400×400 covariances whose determinants, and even their roots, underflow and overflow."""
    for scale in (rng.uniform(0.005, 0.01), rng.uniform(100, 200)):
        yield round(scale, 4) * (np.eye(400) + (np.eye(400, k=1) + np.eye(400, k=-1)) / 4)


DIMENSION_FIXED = Mistake("fixes-d-at-2", "wrong-step", edits={"0.5 * len(sigma) * ": ""})
ROOT_MISSING = Mistake("drops-the-root", "factor", edits={"0.5 * log_det": "log_det"})
WRONG_SIDE = Mistake("flips-the-determinant", "sign", edits={"- 0.5 * log_det": "+ 0.5 * log_det"})
LOG_OF_DET = Mistake(
    "logs-the-determinant",
    "unstable",
    edits={"np.linalg.slogdet(sigma)[1]": "np.log(np.linalg.det(sigma))"},
)


def row_by_row(X: Array, mean: Array, sigma: Array) -> Any:
    c = -0.5 * len(sigma) * np.log(2 * np.pi) - 0.5 * np.linalg.slogdet(sigma)[1]
    precision = np.linalg.inv(sigma)
    log_p = np.empty(len(X))
    for row in range(len(X)):
        a = X[row] - mean
        log_p[row] = c - 0.5 * a @ precision @ a
    return log_p


NOT_LOG = Mistake(
    "forgets-the-log",
    "not-log",
    "You return the density, not its log. A density underflows to 0 far from the mean, which is "
    "why we work with logs.",
    {"return log_p": "return np.exp(log_p)"},
)
LOG_OF_DENSITY = Mistake(
    "logs-the-density", "unstable", edits={"return log_p": "return np.log(np.exp(log_p))"}
)
NO_INVERSE = Mistake("forgets-the-inverse", "inverse", edits={"np.linalg.inv(sigma)": "sigma"})
