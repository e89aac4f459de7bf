"""What several of this lab's exercises use."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from lib.rubrics.kit import Call, covariance

# Choices of coordinates, with the dimension. None is a leading block or every other coordinate.
ASCENDING = [([0, 2], 3), ([1, 4], 5), ([0, 1, 3], 5)]
IN_ANY_ORDER = [([2, 0], 3), ([3, 0, 1], 5), ([1], 3)]


def choices(rng: Generator, picks: list[tuple[list[int], int]]) -> Iterator[Call]:
    for indices, size in picks:
        mean = rng.choice(np.arange(11, 40), size, replace=False) / 10
        cov = covariance(rng, size)
        while not cov.all():
            cov = covariance(rng, size)
        yield Call({"indices": np.array(indices), "mean": mean, "cov": cov})
