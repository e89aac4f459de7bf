"""The most probable star for each photon."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

import lib
from labkit.findings import Array, Finding
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers


def tables(rng: Generator, shapes: list[tuple[int, int]]) -> Iterator[Array]:
    """Tables of log-densities with no ties, in which every star that can win a row does."""
    for rows, stars in shapes:
        table = -(rng.permutation(rows * stars).reshape(rows, stars) + 11) / 10
        table[np.arange(rows), rng.permutation(rows) % stars] = numbers(rng, rows, low=-0.9, high=0)
        # A density can exceed 1, so the largest log need not be the one nearest to 0.
        yield table + 1.5 * (stars == 3) + 9.0 * (stars == 5) * (np.arange(rows) % 2)[:, None]


def by_argmax(log_p: Array) -> Any:
    return np.argmax(log_p, axis=1)


def by_sorting(log_p: Array) -> Any:
    return [sorted(range(len(row)), key=lambda star: row[star])[-1] for row in log_p]


UNDERFLOWED = Finding(
    "unstable",
    "Far from every star your choice is lost: the densities all underflow to 0 and tie. Compare "
    "the logs as they are.",
)

assign = Exercise(
    "assign",
    number=5,
    reference=lib.assign,
    marks={
        "right": Marks(
            "the most probable star",
            lambda rng: [Call({"log_p": t}) for t in tables(rng, [(3, 2), (4, 3), (20, 5)])],
        ),
        "robust": Marks(
            "right far from every star",
            lambda rng: [
                Call({"log_p": t - 2000}, blame=UNDERFLOWED) for t in tables(rng, [(5, 3)])
            ],
            needs=("right",),
        ),
    },
    answers=(by_argmax, by_sorting),
    mistakes=(
        Mistake(
            "picks-the-least",
            "least-probable",
            "You pick the least probable star. You want the largest log: −1 is larger than −5.",
            {"np.argmax": "np.argmin"},
        ),
        Mistake(
            "picks-nearest-to-0",
            "absolute-value",
            "You pick the log that is nearest to 0. A density can exceed 1, so its log can be "
            "positive: pick the largest.",
            {"(log_p,": "(-abs(log_p),"},
        ),
        Mistake("leaves-log-space", "unstable", edits={"(log_p,": "(np.exp(log_p),"}),
    ),
    hints=(
        "Each row is one photon. You want the place of its largest entry, not the entry.",
        "The label of photon n is the k with the largest log_p[n, k]. The log keeps the order, so "
        "no exponential is needed.",
        "Look up `np.argmax`, and decide which `axis` leaves one number for each photon.",
    ),
)
