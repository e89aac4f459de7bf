"""The radius that holds a given probability."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.findings import Array, Finding
from lib.rubrics.kit import Call, Exercise, Marks, Mistake

ONE_AT_A_TIME = Finding(
    "one-at-a-time", "Your function is right for one probability, but not for a tensor of them."
)


def probabilities(rng: Generator) -> Array:
    return rng.integers([85, 55, 10], [99, 75, 35]) / 100


def by_log(probability: Tensor) -> Any:
    return torch.sqrt(-2 * torch.log(1 - probability))


def by_bisection(probability: Tensor) -> Any:
    low, high = torch.zeros_like(probability), torch.full_like(probability, 10)
    for _ in range(24):
        middle = (low + high) / 2
        inside = 1 - torch.exp(-(middle**2) / 2) < probability
        low, high = middle.where(inside, low), high.where(inside, middle)
    return low


def by_one_dimensional_rule(probability: Tensor) -> Any:
    return torch.special.ndtri((1 + probability) / 2)


coverage_radius = Exercise(
    "coverage_radius",
    number=5,
    reference=np.vectorize(lib.coverage_radius),
    marks={
        "right": Marks(
            "right for one probability",
            lambda rng: [Call({"probability": np.array(p)}) for p in probabilities(rng)],
        ),
        "batch": Marks(
            "right for a tensor of them",
            lambda rng: [Call({"probability": probabilities(rng)}, blame=ONE_AT_A_TIME)],
            needs=("right",),
        ),
    },
    answers=(by_log, by_bisection),
    mistakes=(
        Mistake(
            "uses-the-1-d-rule",
            "one-dimensional-rule",
            "You use the rule for one dimension, where 95% lies within 1.96. In the plane a point "
            "can stray in two directions, so the radius must be larger.",
            base=by_one_dimensional_rule,
        ),
        Mistake("returns-the-square", "power", edits={"torch.sqrt": ""}),
        Mistake(
            "covers-the-tail",
            "tail-probability",
            "Your radius leaves the given probability outside the ellipse. It should lie inside.",
            {"1 - probability": "probability"},
        ),
        Mistake(
            "returns-the-coverage",
            "not-inverted",
            "You treat the argument as a radius and return its probability. Go the other way.",
            {"torch.sqrt(-2 * torch.log(1 - probability))": "1 - (-probability**2 / 2).exp()"},
        ),
        Mistake("uses-math", "one-at-a-time", edits={"torch.sqrt": "math.sqrt"}),
    ),
    hints=(
        "You know the probability inside a given radius. Solve that equation for the radius.",
        "The probability outside is 1 − P = exp(−r²/2). Take the log of both sides.",
        "`torch.log` and `torch.sqrt` act on every entry of a tensor. The log of a probability is "
        "negative, so mind the sign under the root.",
    ),
    tensors=True,
    banned=("scipy.stats",),
)
