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
            "inverts-the-scale",
            "trace-term",
            "Your trace is of SΛ. It should be of S⁻¹Λ.",
            {"torch.linalg.inv(scale)": "scale"},
        ),
        Mistake(
            "multiplies-entrywise",
            "trace-term",
            "Your trace uses only the diagonals of S⁻¹ and Λ. `*` multiplies entry by entry: take "
            "the trace of the matrix product, or add up all the entries of the `*` product.",
            {"@ precisions": "* precisions"},
        ),
        Mistake(
            "forgets-the-half",
            "trace-term",
            "Your trace term lacks its factor ½.",
            {"trace / 2": "trace"},
        ),
        Mistake(
            "sums-the-product",
            "trace-term",
            "You add up all the entries of the matrix product S⁻¹Λ. Add up only its diagonal, or "
            "all the entries of the `*` product.",
            {"diagonal(dim1=1, dim2=2)": "sum(2)"},
        ),
        Mistake(
            "sums-the-stack",
            "trace-term",
            "You add up the traces of the whole stack. Each matrix needs its own: give `sum` its "
            "`dim`.",
            {".sum(1)": ".sum()"},
        ),
        Mistake(
            "counts-the-stack",
            "dimension",
            "You take D to be the number of matrices in the stack. It is the size of each one.",
            {"len(scale)": "len(precisions)", "df / 2), D)": "df / 2), len(scale))"},
        ),
        Mistake(
            "forgets-the-log",
            "not-log",
            "You return the density, not its log.",
            {"return ": "return math.e ** (", "- log_z": "- log_z)"},
        ),
        Mistake(
            "misplaces-the-1",
            "determinant-term",
            "You multiply log|Λ| by (ν − D + 1)/2. The power is (ν − D − 1)/2.",
            {"df - D - 1": "df - D + 1"},
        ),
        Mistake(
            "drops-the-normaliser",
            "normaliser",
            "You leave out the normaliser. Subtract log Z.",
            {" - log_z": ""},
        ),
        Mistake(
            "adds-the-normaliser",
            "normaliser",
            "You add log Z. The density is divided by Z, so subtract it.",
            {"- log_z": "+ log_z"},
        ),
        Mistake(
            "flips-the-determinant",
            "normaliser",
            "The term in log|S| has the wrong sign. Check the brackets round log Z.",
            {"+ df / 2 * torch": "- df / 2 * torch"},
        ),
        Mistake(
            "uses-the-plain-gamma",
            "normaliser",
            "You use the ordinary gamma function. The normaliser has the multivariate one, "
            "whose log is `torch.mvlgamma`.",
            {"torch.mvlgamma(torch.tensor(df / 2), D)": "math.lgamma(df / 2)"},
        ),
        Mistake(
            "forgets-the-brackets",
            "normaliser",
            "You subtract the first term of log Z, but add the other two. Put brackets round all "
            "three.",
            {"+ df / 2 * torch": "- df / 2 * torch", "+ log_gamma": "- log_gamma"},
        ),
        Mistake(
            "logs-the-gamma-twice",
            "normaliser",
            "You take the log of `torch.mvlgamma`, which is a log already.",
            {"df / 2), D)": "df / 2), D).log()"},
        ),
        Mistake(
            "forgets-to-halve-df",
            "normaliser",
            "You take the multivariate gamma function at ν. It belongs at ν/2.",
            {"tensor(df / 2)": "tensor(df / 1)"},
        ),
        Mistake(
            "drops-d-from-the-power",
            "normaliser",
            "Your normaliser has 2 to the power ν/2. The power is νD/2.",
            {"df * D / 2": "df / 2"},
        ),
        Mistake(
            "logs-the-determinant",
            "unstable",
            edits={"torch.logdet(scale)": "torch.det(scale).log()"},
        ),
        Mistake("calls-torch", "banned-call", base=by_log_prob),
    ),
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
