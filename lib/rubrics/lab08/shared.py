"""Inputs and a helper that several exercises use."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from lib.rubrics.kit import Array, Call, Finding, Generator, Marks, covariance, numbers

UNDERFLOW = Finding(
    "unstable",
    "Your result is wrong when some rows lie far from every component, where their densities "
    "round to 0. Stay in logs, and shift each row by its own largest score.",
)


def log_densities(X: Array, means: Array, covs: Array) -> Array:
    pairs = zip(means, covs, strict=True)
    return np.column_stack([stats.multivariate_normal.logpdf(X, mean, cov) for mean, cov in pairs])


def shares(rng: Generator, size: int) -> Array:
    """Unequal probabilities with two decimals."""
    return (
        1 + rng.multinomial(100 - size, rng.permutation(2 ** np.arange(size)) / (2**size - 1))
    ) / 100


def mixtures(rng: Generator) -> Iterator[dict[str, Array]]:
    for rows, size, count in [(4, 2, 3), (3, 1, 2), (5, 3, 2), (1, 2, 4)]:
        yield {
            "X": numbers(rng, rows, size),
            "weights": shares(rng, count),
            "means": numbers(rng, count, size),
            "covs": np.array([covariance(rng, size) for _ in range(count)]),
        }


def far_away(rng: Generator) -> Iterator[Call]:
    for inputs in list(mixtures(rng))[:3]:
        inputs["X"][0] += 300
        yield Call(inputs, blame=UNDERFLOW)


ROBUST = Marks("right far from every component, with the inputs unchanged", far_away, ("right",))
