"""What several of this lab's exercises use."""

from numpy.random import Generator

from labkit.findings import Array
from lib.rubrics.kit import numbers

BANNED = ("torch.distributions.wishart", "scipy.stats")


def points(rng: Generator, rows: int, size: int) -> dict[str, Array]:
    return {"X": numbers(rng, rows, size), "mean": numbers(rng, size)}


OWN_MEAN = "You measure from the average of the points. The mean is known: use the one given."
