"""The log-density of the next point."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.rules import Values
from lib import NormalWishart
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers

from .shared import BANNED, GAMMA_OVERFLOWED, TOLERANCE, belief, data_and_belief, ordinary


def unnormalised(rng: Generator) -> Iterator[Call]:
    for rows, size in [(3, 2), (5, 3), (11, 4)]:
        X, given = numbers(rng, rows, size), belief(rng, size)
        rule = Values({"result": lib.predictive_log_p(X, given)}, TOLERANCE, any_constant=True)
        yield Call({"X": X} | given._asdict(), rule)


def confident(rng: Generator) -> Iterator[Call]:
    inputs = data_and_belief(rng, 3, 2)
    learnt = {"kappa": 500.5, "df": 504, "scale": inputs["scale"] / 500, "X": inputs["X"] * 4}
    yield Call(inputs | learnt, blame=GAMMA_OVERFLOWED)


def by_student_t(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    D = len(mean)
    m = df - D + 1
    T = torch.linalg.inv(scale) * (kappa + 1) / (kappa * m)
    q = ((X - mean) @ torch.linalg.inv(T) * (X - mean)).sum(1)
    gammas = math.lgamma((m + D) / 2) - math.lgamma(m / 2)
    c = gammas - D / 2 * math.log(m * math.pi) - torch.logdet(T) / 2
    return c - (m + D) / 2 * torch.log1p(q / m)


def with_m_cancelled(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    factor = torch.linalg.cholesky(scale * kappa / (kappa + 1))
    gammas = torch.lgamma(torch.tensor([df + 1, df + 1 - len(mean)]) / 2)
    c = gammas[0] - gammas[1] + (factor.diag() / math.sqrt(math.pi)).log().sum()
    return [c - (df + 1) / 2 * math.log(1 + ((x - mean) @ factor).norm() ** 2) for x in X]


predictive_log_p = Exercise(
    "predictive_log_p",
    number=3,
    reference=lambda X, *given: lib.predictive_log_p(X, NormalWishart(*given)),
    marks={
        "term": Marks("the term that involves x", unnormalised),
        "right": Marks("the constant", ordinary, needs=("term",)),
        "robust": Marks("finite after 500 points", confident, needs=("right",)),
    },
    answers=(by_student_t, with_m_cancelled),
    mistakes=(
        Mistake(
            "keeps-the-wishart-df",
            "degrees-of-freedom",
            "Your Student t has ν degrees of freedom, as the Wishart does. The predictive has "
            "fewer, because D dimensions use some up.",
            {"df - D + 1": "df"},
        ),
        Mistake(
            "inverts-the-scale",
            "inverse-scale",
            "You build T from S. It is built from S⁻¹: a high precision means a narrow predictive.",
            {"torch.linalg.inv(scale)": "scale"},
        ),
        Mistake(
            "drops-kappa",
            "kappa",
            "Your T lacks the factor (κ + 1)/κ, which allows for the doubt about the mean.",
            {"(kappa + 1) / (kappa * m)": "1 / m"},
        ),
        Mistake(
            "uses-the-normal-term",
            "quadratic-term",
            "Your last term is the normal's −q/2. The Student t has a log there, which is what "
            "makes its tails heavy.",
            {"(m + D) / 2 * torch.log1p(q / m)": "q / 2"},
        ),
        Mistake(
            "logs-the-gamma",
            "unstable",
            edits={"math.lgamma(m / 2)": "math.log(math.gamma(m / 2))"},
        ),
    ),
    steps={
        "the ratio of gamma functions": "math.lgamma((m + D) / 2) - math.lgamma(m / 2)",
        "the term in π": "D / 2 * math.log(m * math.pi)",
        "the determinant term": "torch.logdet(T) / 2",
        "the term in q": "(m + D) / 2 * torch.log1p(q / m)",
        "the matrix T": "T",
    },
    hints=(
        "First turn the belief into the Student t's own m and T. The rest is lab 1 again: a "
        "constant, and a function of each row's q.",
        "m = ν − D + 1, T = S⁻¹(κ + 1)/(κm), and q = (x − μ)ᵀT⁻¹(x − μ). The part that depends on "
        "the row is −(m + D)/2 · log(1 + q/m).",
        "With A = X − μ, q is the row sums of A ⊙ (AT⁻¹). `math.lgamma` is log Γ, `torch.logdet` "
        "is log|T|, and `torch.log1p(t)` is log(1 + t).",
    ),
    tolerance=TOLERANCE,
    tensors=True,
    banned=BANNED,
)
