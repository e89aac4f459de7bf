"""The log-density for a diagonal covariance, with no loop."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import lib
from labkit.findings import Array
from lib.rubrics.kit import Call, Exercise, Marks, Mistake

from .shared import (
    BANNED,
    FAR_TAIL,
    SHAPES,
    SPEED_UP,
    TOLERANCE,
    gaussian,
)


def diagonal(rng: Generator, shapes: list[tuple[int, int]]) -> Iterator[Call]:
    for shape in shapes:
        inputs = gaussian(rng, *shape)
        variances = inputs.pop("sigma").diagonal().copy()
        yield Call(inputs | {"variances": variances})


def diagonal_far_tail(rng: Generator) -> Iterator[Call]:
    for call in diagonal(rng, [(3, 2)]):
        yield Call(call.inputs | {"X": call.inputs["X"] + 150}, blame=FAR_TAIL)


def by_reciprocals(X: Array, mean: Array, variances: Array) -> Any:
    c = -0.5 * np.log(2 * np.pi * variances).sum()
    q = (X - mean) ** 2 @ (1 / variances)
    return c - 0.5 * q


def by_coordinates(X: Array, mean: Array, variances: Array) -> Any:
    log_p = np.zeros(len(X))
    for column, centre, variance in zip(X.T, mean, variances, strict=True):
        log_p -= ((column - centre) ** 2 / variance + math.log(math.tau * variance)) / 2
    return log_p


compute_log_p_diag = Exercise(
    "compute_log_p_diag",
    number=3,
    reference=lib.compute_log_p_diag,
    marks={
        "right": Marks("right values", partial(diagonal, shapes=SHAPES)),
        "robust": Marks("finite far from the mean", diagonal_far_tail, needs=("right",)),
        "fast": Marks(
            "faster than a loop",
            partial(diagonal, shapes=[(64, 2)]),
            needs=("right",),
            speed_up=SPEED_UP,
        ),
    },
    answers=(by_reciprocals, by_coordinates),
    mistakes=(
        Mistake("forgets-the-inverse", "inverse", edits={"(1 / variances)": "variances"}),
        Mistake(
            "squares-variances",
            "quadratic-term",
            "Your quadratic term divides by the squares of the variances. They are σ², so they "
            "are squares already.",
            {"1 / variances": "variances**-2"},
        ),
        Mistake("changes-its-input", "mutates-input", edits={"q = (X - mean)": "X -= mean; q = X"}),
        Mistake("forgets-the-sum", "shape", edits={"@ (1 / variances)": "/ variances"}),
        Mistake(
            "loops-over-rows",
            "python-loop",
            edits={"(X - mean) ** 2 @ (": "np.array([(x - mean) ** 2 for x in X]) @ ("},
        ),
    ),
    steps={
        "the normaliser": "c",
        "the quadratic term": "0.5 * q",
    },
    hints=(
        "With a diagonal Σ the coordinates never mix: square, weigh each column, add up each row.",
        "With A = X − μ, qₙ is the sum over d of A[n, d]² / σ_d².",
        "`X - mean` subtracts from every row, `** 2` squares every entry, and `.sum(axis=1)` adds "
        "along rows. `np.diag(variances)` is the Σ that `log_normalizer` takes.",
    ),
    tolerance=TOLERANCE,
    banned=BANNED,
    rows="X",
)
