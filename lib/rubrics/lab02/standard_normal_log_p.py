"""The log-density of standard normal noise."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.findings import Finding
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers

UNDERFLOWED = Finding(
    "unstable",
    "Far out, or in many dimensions, your result is lost: a factor of the density leaves the "
    "range of a float before you take its log. Add the logs of the factors.",
)


def noise(rng: Generator) -> Iterator[Call]:
    return (Call({"Z": numbers(rng, *shape)}) for shape in [(3, 2), (2, 3), (4, 1), (1, 5), (7, 4)])


def extreme_noise(rng: Generator) -> Iterator[Call]:
    yield Call({"Z": numbers(rng, 3, 2) + 50}, blame=UNDERFLOWED)
    yield Call({"Z": numbers(rng, 2, 1000)}, blame=UNDERFLOWED)


def by_squared_length(Z: Tensor) -> Any:
    q = (Z**2).sum(dim=1)
    c = -0.5 * Z.shape[1] * math.log(2 * math.pi)
    return c - 0.5 * q


def by_coordinates(Z: Tensor) -> Any:
    return [float(sum(-(z**2 + math.log(math.tau)) / 2 for z in row)) for row in Z.float()]


def by_torch(Z: Tensor) -> Any:
    return torch.distributions.Normal(0, 1).log_prob(Z).sum(dim=1)


standard_normal_log_p = Exercise(
    "standard_normal_log_p",
    number=1,
    reference=lib.standard_normal_log_p,
    marks={
        "right": Marks("right values", noise),
        "robust": Marks("finite far out and in 1,000 dimensions", extreme_noise, needs=("right",)),
    },
    answers=(by_squared_length, by_coordinates),
    mistakes=(
        Mistake("forgets-the-log", "extra", edits={"return ": "return torch.exp(", "q\n": "q)\n"}),
        Mistake(
            "fixes-d-at-2",
            "two-pi-term",
            "Your 2π term is right only when D = 2. Each of the D coordinates brings a factor of "
            "its own.",
            {"Z.shape[1]": "2"},
        ),
        Mistake(
            "drops-the-constant",
            "two-pi-term",
            "The 2π term is missing, so your density does not integrate to 1.",
            {"Z.shape[1]": "0"},
        ),
        Mistake("logs-the-density", "unstable", edits={"c - 0.5 * q": "(c - 0.5 * q).exp().log()"}),
        Mistake("calls-torch", "banned-call", base=by_torch),
    ),
    steps={
        "the 2π term": "c",
        "the quadratic term": "0.5 * q",
    },
    hints=(
        "The coordinates are independent, so their log-densities add up along each row.",
        "For a row z with D entries, log p = −(D log 2π + z₁² + … + z_D²)/2.",
        "`Z.shape[1]` is D, and `.sum(dim=1)` adds along each row. For the log of a plain number "
        "use `math.log`, since `torch.log` takes only tensors.",
    ),
    tensors=True,
    banned=("torch.distributions", "scipy.stats"),
)
