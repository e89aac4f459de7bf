"""Draws from a multivariate normal."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy import stats
from torch import Tensor

from labkit.findings import Array, Finding
from labkit.rules import Distribution, Statistic
from labkit.rules.distribution import LEVELS
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance, numbers

DRAWS = 3000


TWO_DIMENSIONS_ONLY = Finding(
    "two-dimensions-only",
    "Your draws are right in two dimensions, but not in three, where a fixed size or a "
    "transposed U can no longer hide.",
)
ONE_DRAW = Finding("same-draws", "All your rows are the same. Each draw needs noise of its own.")


def normal_law(mean: Array, cov: Array) -> Distribution:
    """Independent rows from N(mean, cov), as seen along axes and diagonals, and by distance."""
    size = len(mean)
    # Each statistic's mean and variance, by its label and expression.
    normal = {(f"column {i}", f"result[:, {i}]"): (mean[i], cov[i, i]) for i in range(size)}
    for i, j in zip(*np.triu_indices(size, 1), strict=True):
        for word, sign in [("plus", 1), ("minus", -1)]:
            key = f"column {i} {word} column {j}", f"result[:, {i}] + {sign} * result[:, {j}]"
            normal[key] = mean[i] + sign * mean[j], cov[i, i] + cov[j, j] + 2 * sign * cov[i, j]
    key = "the step in column 0 from one draw to the next", "result[1::2, 0] - result[::2, 0]"
    normal[key] = 0, 2 * cov[0, 0]
    distance = Statistic(
        "the Mahalanobis distance",
        "np.linalg.norm((result - mean) @ whiten, axis=1)",
        stats.chi.ppf(LEVELS, size),
    )
    standard = stats.norm.ppf(LEVELS)
    statistics = [Statistic(*key, m + math.sqrt(v) * standard) for key, (m, v) in normal.items()]
    return Distribution(
        {"result": (DRAWS, size)},
        (*statistics, distance),
        conditions={"(result != result[0]).any()": ONE_DRAW},
        constants={"mean": mean, "whiten": np.linalg.cholesky(np.linalg.inv(cov))},
    )


def draws(rng: Generator, cov: Array, blame: Finding | None = None) -> Call:
    # Far from the origin, every misplaced cloud would look like one that forgets the mean.
    mean = numbers(rng, len(cov), low=1.1, high=1.9) * (-1) ** np.arange(len(cov))
    return Call({"n": DRAWS, "mean": mean, "cov": cov}, normal_law(mean, cov), blame=blame)


def uncorrelated(rng: Generator) -> Iterator[Call]:
    # The variances ascend, as eigenvalues do, so that a transposed factor costs no marks here.
    variances = np.append(numbers(rng, low=0.3, high=0.4), numbers(rng, low=3.5, high=5))
    yield draws(rng, np.diag(variances))


def correlated(rng: Generator) -> Iterator[Call]:
    first, second = numbers(rng, low=3.5, high=5), numbers(rng, low=1.5, high=2)
    shared = round(0.75 * math.sqrt(first * second), 1)
    yield draws(rng, np.array([[first, shared], [shared, second]]))


def any_size(rng: Generator) -> Iterator[Call]:
    cov = np.array([[2.0, -1.1, 1.6], [-1.1, 4.0, 0.7], [1.6, 0.7, 3.0]])
    yield draws(rng, cov + np.diag(numbers(rng, 3, low=0.1, high=0.5)), TWO_DIMENSIONS_ONLY)
    inputs = {"mean": numbers(rng, 2), "cov": covariance(rng, 2)}
    yield Call({"n": 1} | inputs, Distribution({"result": (1, 2)}))


def by_cholesky(n: int, mean: Tensor, cov: Tensor) -> Any:
    Z = torch.randn(n, len(mean))
    factor = torch.linalg.cholesky(cov)
    return mean + Z @ factor.T


def by_eigenvectors(n: int, mean: Tensor, cov: Tensor) -> Any:
    eigenvalues, U = torch.linalg.eigh(cov)
    Z = torch.randn(len(mean), n)
    return (U @ torch.diag(eigenvalues.sqrt()) @ Z).T + mean


def by_built_in(n: int, mean: Tensor, cov: Tensor) -> Any:
    return torch.distributions.MultivariateNormal(mean, cov).sample((n,))


FACTOR = "torch.linalg.cholesky(cov)"

sample_mvn = Exercise(
    "sample_mvn",
    number=3,
    marks={
        "upright": Marks("the right distribution for a diagonal covariance", uncorrelated),
        "tilted": Marks("the right distribution for a full one", correlated, needs=("upright",)),
        "general": Marks("any D and n, and fresh draws each time", any_size, needs=("tilted",)),
    },
    answers=(by_cholesky, by_eigenvectors),
    mistakes=(
        Mistake(
            "transposes-the-factor",
            "transposed-factor",
            "With L the Cholesky factor, your draws have covariance LᵀL, not LLᵀ. A column z "
            "becomes Lz, so noise in rows needs the transpose of L.",
            {"factor.T": "factor"},
        ),
        Mistake(
            "rotates-first",
            "order",
            edits={"U @ torch.diag(eigenvalues.sqrt())": "torch.diag(eigenvalues.sqrt()) @ U"},
            base=by_eigenvectors,
        ),
        Mistake(
            "forgets-the-roots",
            "axis-lengths",
            "Your draws have covariance Σ², not Σ. Stretching by a factor multiplies a variance "
            "by its square, so the stretch has to be a square root.",
            {FACTOR: "cov"},
        ),
        Mistake(
            "ignores-correlation",
            "diagonal-only",
            "Each coordinate has the right variance, but they are uncorrelated. The correlations "
            "come from the entries of Σ off its diagonal.",
            {FACTOR: "cov.diag().sqrt().diag()"},
        ),
        Mistake("forgets-the-mean", "term-missing", edits={"mean + ": ""}),
        Mistake("fixes-d-at-2", "two-dimensions-only", edits={"len(mean)": "2"}),
        Mistake(
            "reads-rows", "two-dimensions-only", edits={"(U @": "(U.T @"}, base=by_eigenvectors
        ),
        Mistake("repeats-one-draw", "same-draws", edits={"Z @": "Z[[0] * n] @"}),
        Mistake("seeds-each-call", "same-draws", edits={"Z = ": "torch.manual_seed(1); Z = "}),
        Mistake("calls-torch", "banned-call", base=by_built_in),
    ),
    hints=(
        "Draw all the noise at once, one point in each row. Then stretch, rotate and shift it.",
        "A column z becomes μ + Mz, where M is U diag(√λ) or a Cholesky factor. Transposed, that "
        "says that a row zᵀ becomes μᵀ + zᵀMᵀ.",
        "`torch.randn(n, D)` is the noise. `torch.linalg.eigh` returns λ and then U; you also need "
        "`.sqrt()`, `torch.diag` and `.T`.",
    ),
    tensors=True,
    banned=("MultivariateNormal", "multivariate_normal", "torch.distributions.multivariate_normal"),
)
