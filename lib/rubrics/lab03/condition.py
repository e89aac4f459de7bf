"""The distribution of the rest, once some coordinates are seen."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import lib
from labkit.findings import Array
from lib.rubrics.kit import Call, Exercise, Marks, Mistake

from .shared import ASCENDING, IN_ANY_ORDER, choices


def observations(rng: Generator, picks: list[tuple[list[int], int]]) -> Iterator[Call]:
    for call in choices(rng, picks):
        indices, mean = call.inputs["indices"], call.inputs["mean"]
        offsets = rng.choice([-1.7, -0.8, 0.6, 1.3, 1.9], len(indices), replace=False)
        yield Call({"values": (mean[indices] + offsets).round(1)} | call.inputs)


def by_regression(values: Array, indices: Array, mean: Array, cov: Array) -> Any:
    rest = np.delete(np.arange(len(mean)), indices)
    cross, seen = cov[np.ix_(rest, indices)], cov[np.ix_(indices, indices)]
    weights = cross @ np.linalg.inv(seen)
    mean = mean[rest] + weights @ (values - mean[indices])
    cov = cov[np.ix_(rest, rest)] - weights @ cross.T
    return mean, cov


def by_precision(values: Array, indices: Array, mean: Array, cov: Array) -> Any:
    rest = [i for i in range(len(mean)) if i not in indices]
    rows = np.linalg.inv(cov.astype(np.float32))[rest]
    pull = rows[:, indices] @ (values - mean[indices])
    return mean[rest] - np.linalg.solve(rows[:, rest], pull), np.linalg.inv(rows[:, rest])


observed = partial(observations, picks=[([1], 2), *ASCENDING, ([2], 4)])

condition = Exercise(
    "condition",
    number=4,
    reference=lib.condition,
    returns=("mean", "covariance"),
    marks={
        "mean": Marks("the mean", observed, parts=("mean",)),
        "cov": Marks("the covariance", observed, parts=("covariance",)),
        "order": Marks(
            "indices in any order",
            partial(observations, picks=IN_ANY_ORDER[:2]),
            needs=("mean",),
            parts=("mean",),
        ),
    },
    answers=(by_regression, by_precision),
    mistakes=(
        Mistake(
            "forgets-to-centre",
            "not-centred",
            "You weigh the observed values themselves. What counts is how far they are from their "
            "own mean.",
            {"(values - mean[indices])": "values"},
        ),
        Mistake(
            "keeps-the-mean",
            "not-shifted",
            "Your mean is the marginal one. It must move with the observed values.",
            {" + weights @ (values - mean[indices])": ""},
        ),
        Mistake(
            "divides-by-variances",
            "diagonal-only",
            "You divide by the observed variances alone, which is right only if the observed "
            "coordinates are uncorrelated. Invert their whole block.",
            {"@ np.linalg.inv(seen)": "/ seen.diagonal()"},
        ),
        Mistake(
            "inverts-before-cutting",
            "inverse",
            "You use a block of the inverse of Σ, where you need the inverse of a block. Cut "
            "first, then invert.",
            {"np.linalg.inv(seen)": "np.linalg.inv(cov)[np.ix_(indices, indices)]"},
        ),
        Mistake(
            "keeps-the-covariance",
            "not-shrunk",
            "Your covariance is the marginal one. Subtract the part that the observation explains.",
            {" - weights @ cross.T": ""},
        ),
        Mistake(
            "grows-the-covariance",
            "not-shrunk",
            "You add the explained part to the covariance. Learning something must shrink it.",
            {")] - ": ")] + "},
        ),
        Mistake(
            "sorts-the-indices",
            "extra",
            edits={"    rest = ": "    indices = np.sort(indices)\n    rest = "},
        ),
    ),
    steps={
        "the marginal mean": "mean[rest]",
        "the observed coordinates' mean": "mean[indices]",
        "the shift": "weights @ (values - mean[indices])",
        "the marginal covariance": "cov[np.ix_(rest, rest)]",
        "the explained part": "weights @ cross.T",
    },
    hints=(
        "Find the coordinates that were not observed. Then cut out the blocks, and name each one.",
        "With a the rest and b the observed, W = Σ_ab Σ_bb⁻¹. The mean is μ_a + W(x_b − μ_b), and "
        "the covariance is Σ_aa − W Σ_ba.",
        "`np.setdiff1d` removes `indices` from `np.arange(D)`. `np.ix_` takes different rows and "
        "columns for Σ_ab, whose transpose is Σ_ba. `np.linalg.inv` inverts.",
    ),
)
