"""What draws from a Wishart must look like, whatever algorithm made them."""

from itertools import combinations

import numpy as np
from numpy.random import Generator
from scipy import stats

from labkit.findings import Array, Finding
from labkit.rules import Distribution, Statistic
from labkit.rules.distribution import LEVELS

ASYMMETRIC = Finding(
    "not-symmetric",
    "The matrices that you draw are not symmetric. Each must be a factor times its own transpose.",
)
REPEATED = Finding(
    "shared-noise",
    "An entry has the same value in all your matrices. Each of the n draws needs its own noise.",
)


def tilted(rng: Generator, size: int) -> Array:
    """A scale LLᵀ that is far from LᵀL, from its inverse, from its square and from I."""
    steps = np.arange(size)
    deviations = rng.uniform(0.6, 0.7) + rng.uniform(0.7, 0.9) * steps / max(size - 1, 1)
    correlation = rng.choice([-1, 1]) * rng.uniform(0.6, 0.7)
    return (np.outer(deviations, deviations) * correlation ** abs(steps[:, None] - steps)).round(2)


def wishart_law(n: int, df: float, scale: Array, name: str = "result") -> Distribution:
    """The rule for n independent draws from W(df, scale), in the part called `name`.

    No statistic factorises or inverts a draw, as a right one can be singular to rounding.
    """

    def whitened(i: int, j: int) -> str:
        return f"np.tensordot({name}, np.outer(whiten[{i}], whiten[{j}]))"

    size, factor = len(scale), np.linalg.cholesky(scale)
    trace = f"np.tensordot({name}, inverse_scale)"
    statistics = [
        Statistic(
            f"the matrix's entry [{i}, {i}]",
            f"{name}[:, {i}, {i}]",
            scale[i, i] * stats.chi2.ppf(LEVELS, df),
        )
        for i in range(size)
    ]
    statistics += [
        Statistic(
            f"the correlation at [{i}, {j}] once the scale is divided out",
            f"{whitened(i, j)} / np.sqrt({whitened(i, i)} * {whitened(j, j)})",
            2 * stats.beta.ppf(LEVELS, (df - 1) / 2, (df - 1) / 2) - 1,
        )
        for i, j in combinations(range(size), 2)
    ]
    statistics += [
        Statistic("tr(S⁻¹Λ)", trace, stats.chi2.ppf(LEVELS, df * size)),
        Statistic(
            "the square of the last entry of Λ's Cholesky factor",
            f"np.linalg.det({name}) / np.linalg.det({name}[:, :-1, :-1])",
            factor[-1, -1] ** 2 * stats.chi2.ppf(LEVELS, df - size + 1),
        ),
        Statistic(
            "the ratio of tr(S⁻¹Λ) in neighbouring draws",
            f"{trace}[:-1:2] / {trace}[1::2]",
            stats.f.ppf(LEVELS, df * size, df * size),
        ),
    ]
    conditions = {
        f"abs({name} - {name}.mT).max() <= 1e-4 * abs({name}).max()": ASYMMETRIC,
        f"np.ptp({name}[:, 0, 0]) > 0": REPEATED,
    }
    constants = {"inverse_scale": np.linalg.inv(scale), "whiten": np.linalg.inv(factor)}
    return Distribution({name: (n, size, size)}, tuple(statistics), conditions, constants)
