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
        yield table + 1.5 * (stars == 3)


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
        Mistake(
            "picks-by-column",
            "wrong-axis",
            "You pick a photon for each star. Pick a star for each photon: one from each row.",
            {"axis=1": "axis=0"},
        ),
        Mistake(
            "returns-the-maximum",
            "value-not-index",
            "You return the largest log-density itself, not the number of its column.",
            {"np.argmax": "np.max"},
        ),
        Mistake(
            "assumes-two-stars",
            "two-stars-only",
            "You compare only the first two stars. There can be any number of columns.",
            {"(log_p,": "(log_p[:, :2],"},
        ),
        Mistake(
            "counts-from-1",
            "off-by-one",
            "You number the stars from 1. Number them as the columns are, from 0.",
            {"return ": "return 1 + "},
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
