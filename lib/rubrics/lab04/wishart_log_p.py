"""The Wishart's log-density."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.findings import Finding
from labkit.rules import Values
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance

from .shared import BANNED

TOLERANCE = 2e-5


MANY_DIMENSIONS = Finding(
    "unstable",
    "In 100 dimensions your result is lost: a determinant, a power of 2 or the gamma function "
    "leaves the range of a float before you take its log. Work with logs from the start.",
)


def stacks(rng: Generator) -> Iterator[Call]:
    for count, df, size in [(3, 4.5, 2), (5, 7, 3), (6, 6.3, 4)]:
        precisions = np.array([covariance(rng, size) for _ in range(count)])
        yield Call({"precisions": precisions, "df": df, "scale": covariance(rng, size)})


def unnormalised(rng: Generator) -> Iterator[Call]:
    for call in stacks(rng):
        expected = {"result": lib.wishart_log_p(*call.inputs.values())}
        yield Call(call.inputs, Values(expected, TOLERANCE, any_constant=True))


def wide_stack(rng: Generator) -> Iterator[Call]:
    """Both determinants underflow, and the gamma function overflows."""
    scale = round(rng.uniform(1, 2), 2) * 1e-6 * (np.eye(100) + 0.25)
    inputs = {"precisions": np.array([100 * scale, 130 * scale]), "df": 120, "scale": scale}
    yield Call(inputs, blame=MANY_DIMENSIONS)


def by_terms(precisions: Tensor, df: float, scale: Tensor) -> Any:
    D = len(scale)
    trace = (torch.linalg.inv(scale) @ precisions).diagonal(dim1=1, dim2=2).sum(1)
    log_gamma = torch.mvlgamma(torch.tensor(df / 2), D)
    log_z = df * D / 2 * math.log(2) + df / 2 * torch.logdet(scale) + log_gamma
    return (df - D - 1) / 2 * torch.logdet(precisions) - trace / 2 - log_z


def one_matrix_at_a_time(precisions: Tensor, df: float, scale: Tensor) -> Any:
    size, log_p = len(scale), []
    gammas = sum(math.lgamma((df - i) / 2) + i / 2 * math.log(math.pi) for i in range(size))
    for precision in precisions:
        values = torch.linalg.eigvals(torch.linalg.solve(2 * scale, precision)).real
        log_det = torch.linalg.slogdet(precision)[1]
        log_p.append((df / 2 * values.log() - values).sum() - (size + 1) / 2 * log_det - gammas)
    return log_p


def by_log_prob(precisions: Tensor, df: float, scale: Tensor) -> Any:
    return torch.distributions.Wishart(torch.tensor(float(df)), scale).log_prob(precisions)


wishart_log_p = Exercise(
    "wishart_log_p",
    number=3,
    reference=lib.wishart_log_p,
    marks={
        "terms": Marks("the two terms that involve Λ", unnormalised),
        "right": Marks("the normaliser", stacks, needs=("terms",)),
        "robust": Marks("finite in 100 dimensions", wide_stack, needs=("right",)),
    },
    answers=(by_terms, one_matrix_at_a_time),
    mistakes=(
        Mistake(
            "multiplies-entrywise",
            "trace-term",
            "Your trace uses only the diagonals of S⁻¹ and Λ, as the trace of an entry-by-entry "
            "product does. The trace of the matrix product uses all their entries.",
            {"@ precisions": "* precisions"},
        ),
        Mistake("adds-the-normaliser", "sign", edits={"- log_z": "+ log_z"}),
        Mistake(
            "uses-the-plain-gamma",
            "normaliser",
            "You use the ordinary gamma function. The normaliser has the multivariate one, "
            "whose log is `torch.mvlgamma`.",
            {"torch.mvlgamma(torch.tensor(df / 2), D)": "math.lgamma(df / 2)"},
        ),
        Mistake(
            "logs-the-determinant",
            "unstable",
            edits={"torch.logdet(scale)": "torch.det(scale).log()"},
        ),
        Mistake("calls-torch", "banned-call", base=by_log_prob),
    ),
    steps={
        "the term in log|Λ|": "(df - D - 1) / 2 * torch.logdet(precisions)",
        "the trace term": "trace / 2",
        "the term in log 2": "df * D / 2 * math.log(2)",
        "the term in log|S|": "df / 2 * torch.logdet(scale)",
        "the multivariate gamma term": "log_gamma",
    },
    hints=(
        "There are three terms. Two differ from matrix to matrix; log Z is the same for all.",
        "log p = (ν − D − 1)/2 · log|Λ| − tr(S⁻¹Λ)/2 − log Z. As Λ is symmetric, that trace is the "
        "sum of all the entries of S⁻¹ ⊙ Λ.",
        "`torch.logdet` takes a whole stack, and `.sum(dim=(1, 2))` adds up each matrix of one. "
        "`torch.mvlgamma` wants a tensor, so wrap its first argument in `torch.tensor`.",
    ),
    tolerance=TOLERANCE,
    tensors=True,
    banned=BANNED,
)
