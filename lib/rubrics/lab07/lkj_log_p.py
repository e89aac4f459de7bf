"""The LKJ log-density."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.rules import Values
from lib.rubrics.kit import Call, Exercise, Marks, Mistake

from .shared import BANNED, FACTOR_JACOBIAN, OVER_THE_FACTOR, concentration, correlations


def falls(rng: Generator) -> Iterator[Call]:
    """One matrix at a time, judged apart from the normaliser."""
    for size, eta in [(2, concentration(rng)), (3, 0.6), (5, concentration(rng))]:
        corr = correlations(rng, (3,), size)
        rule = Values({"result": lib.lkj_log_p(corr, eta)}, any_constant=True)
        # As elsewhere, a tensor that holds one number counts as that number.
        yield Call(
            {"corr": corr, "eta": eta}, rule, "np.squeeze([lkj_log_p(R, eta) for R in corr])"
        )


def peaks(rng: Generator) -> Iterator[Call]:
    """At R = I, only the normaliser is left."""
    return (Call({"corr": np.eye(size), "eta": concentration(rng)}) for size in (2, 3, 5))


def batches(rng: Generator) -> Iterator[Call]:
    for shape in [((3,), 2), ((4, 2), 3)]:
        yield Call({"corr": correlations(rng, *shape), "eta": concentration(rng)})


def by_mvlgamma(corr: Tensor, eta: float) -> Any:
    dim = corr.shape[-1]
    half = corr.new_tensor((2 * eta + dim - 1) / 2)
    constant = dim * torch.lgamma(half) - torch.mvlgamma(half, dim)
    return (eta - 1) * torch.logdet(corr) + constant


def by_beta_functions(corr: Tensor, eta: float) -> Any:
    dim = corr.size(-1)
    log_p = (eta - 1) * torch.linalg.eigvalsh(corr.float()).log().sum(-1)
    for k in range(1, dim):
        a = eta + (dim - 1 - k) / 2
        log_area = (2 * a - 1) * math.log(2) + 2 * math.lgamma(a) - math.lgamma(2 * a)
        log_p = log_p - (dim - k) * log_area
    return log_p


lkj_log_p = Exercise(
    "lkj_log_p",
    number=2,
    reference=lambda corr, eta: np.asarray(lib.lkj_log_p(corr, eta)),
    marks={
        "right": Marks("the dependence on R", falls),
        "normaliser": Marks("the normaliser", peaks),
        "batch": Marks("right for a batch", batches, needs=("right", "normaliser")),
    },
    answers=(by_mvlgamma, by_beta_functions),
    mistakes=(
        Mistake(
            "takes-the-factors-density",
            "density-over-factor",
            OVER_THE_FACTOR,
            {"return ": f"return {FACTOR_JACOBIAN} + "},
        ),
        Mistake(
            "raises-to-eta",
            "exponent",
            "You raise |R| to the power η. The power is η − 1, so that η = 1 is flat.",
            {"(eta - 1) *": "eta *"},
        ),
        Mistake("drops-the-normaliser", "term-missing", edits={" + constant": ""}),
    ),
    steps={
        "the determinant term": "(eta - 1) * torch.logdet(corr)",
        "the ordinary gamma term": "dim * torch.lgamma(half)",
        "the multivariate gamma term": "torch.mvlgamma(half, dim)",
    },
    hints=(
        "There are two terms: one that depends on R through its determinant, and a constant.",
        "With ν = 2η + D − 1, log p(R) = (η − 1) log|R| + D log Γ(ν/2) − log Γ_D(ν/2).",
        "`torch.logdet` handles a batch. `torch.lgamma` and `torch.mvlgamma` return logs, and "
        "need a tensor, which `torch.tensor` makes from a number. The second also takes D.",
    ),
    tensors=True,
    banned=BANNED,
)
