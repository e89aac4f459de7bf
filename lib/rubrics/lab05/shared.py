"""What several of this lab's exercises use."""

from collections.abc import Iterator
from typing import Any

from numpy.random import Generator

from labkit.findings import Finding
from lib import NormalWishart
from lib.rubrics.kit import Call, numbers
from lib.rubrics.kit.wishart_law import tilted

BANNED = ("scipy.stats",)
SHAPES = [(3, 2), (2, 3), (11, 4)]
TOLERANCE = 2e-5


def belief(rng: Generator, size: int) -> NormalWishart:
    kappa = float(numbers(rng, low=2.2, high=2.8))
    return NormalWishart(numbers(rng, size), kappa, size + 2.5, tilted(rng, size))


def data_and_belief(rng: Generator, rows: int, size: int) -> dict[str, Any]:
    return {"X": numbers(rng, rows, size)} | belief(rng, size)._asdict()


def ordinary(rng: Generator) -> Iterator[Call]:
    return (Call(data_and_belief(rng, *shape)) for shape in SHAPES)


GAMMA_OVERFLOWED = Finding(
    "unstable",
    "After many points your result is lost: a gamma function or a power leaves the range of a "
    "float before you take its log. Work with logs from the start.",
)
