"""Inputs that several exercises use."""

from collections.abc import Iterator

import numpy as np

from lib.rubrics.kit import Array, Generator, covariance, numbers

BANNED = ("statsmodels", "filterpy", "pykalman")


def belief(rng: Generator, size: int) -> dict[str, Array]:
    return {"mean": numbers(rng, size), "cov": covariance(rng, size)}


def motion(rng: Generator, size: int) -> dict[str, Array]:
    return {"F": numbers(rng, size, size, low=-0.9, high=0.9), "Q": covariance(rng, size)}


def sensor(rng: Generator, size: int, seen: int) -> dict[str, Array]:
    return {"H": numbers(rng, seen, size), "R": covariance(rng, seen)}


def journey(rng: Generator, steps: int, size: int, seen: int) -> dict[str, Array]:
    fixes = {"fixes": numbers(rng, steps, seen, low=-4, high=4)}
    return fixes | belief(rng, size) | motion(rng, size) | sensor(rng, size, seen)


def whole_journeys(rng: Generator) -> list[dict[str, Array]]:
    return [journey(rng, *sizes) for sizes in [(4, 3, 2), (3, 2, 1), (1, 2, 3), (6, 4, 2)]]


def broken_journeys(rng: Generator) -> Iterator[dict[str, Array]]:
    for steps, missing in [(4, [1]), (7, [0, 3, 4, 6]), (2, [0, 1])]:
        inputs = journey(rng, steps, 3, 2)
        inputs["fixes"][missing] = np.nan
        inputs["fixes"][2:3] = 0  # A fix at the origin is not a missing one.
        yield inputs
