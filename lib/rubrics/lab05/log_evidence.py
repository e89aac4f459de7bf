"""The log-probability of the data under the prior."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.rules import Values
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers

from .shared import BANNED, GAMMA_OVERFLOWED, SHAPES, TOLERANCE, belief

Belief = tuple[Tensor, float, float, Tensor]


def evidence(rng: Generator, rows: int, size: int) -> Call:
    """The posterior is an argument, so that a mistake in the update costs nothing here."""
    X, prior = numbers(rng, rows, size), belief(rng, size)
    posterior = lib.normal_wishart_posterior(X, prior)
    rule = Values({"result": np.array(lib.log_evidence(X, prior))}, TOLERANCE)
    return Call({"n": rows, "prior": tuple(prior), "posterior": tuple(posterior)}, rule)


def by_normalisers(n: int, prior: Belief, posterior: Belief) -> Any:
    D = len(prior[0])

    def log_z(mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
        wishart = df / 2 * torch.logdet(2 * scale) + torch.mvlgamma(torch.tensor(df / 2), D)
        return wishart - D / 2 * math.log(kappa / math.tau)

    return log_z(*posterior) - log_z(*prior) - n * D / 2 * math.log(math.tau)


def with_constants_cancelled(n: int, prior: Belief, posterior: Belief) -> Any:
    (mean, kappa, df, scale), (_, new_kappa, new_df, new_scale) = prior, posterior
    total = new_df * torch.slogdet(new_scale)[1] - df * torch.slogdet(scale)[1]
    for i in range(len(mean)):
        total += 2 * (math.lgamma((new_df - i) / 2) - math.lgamma((df - i) / 2))
        total += math.log(kappa / new_kappa) - n * math.log(math.pi)
    return float(total / 2)


log_evidence = Exercise(
    "log_evidence",
    number=4,
    marks={
        "right": Marks("right values", lambda rng: [evidence(rng, *shape) for shape in SHAPES]),
        "robust": Marks(
            "finite for 500 points",
            lambda rng: [replace(evidence(rng, 500, 3), blame=GAMMA_OVERFLOWED)],
            needs=("right",),
        ),
    },
    answers=(by_normalisers, with_constants_cancelled),
    mistakes=(
        Mistake(
            "drops-kappa",
            "kappa",
            "The term in κ is missing. It is the price of not knowing the mean.",
            {"kappa / math.tau": "1"},
        ),
        Mistake(
            "drops-the-pi-term",
            "pi-term",
            "Your result is (ND/2) log 2π too high. That is the likelihood's own constant, which "
            "neither Z holds.",
            {" - n * D / 2 * math.log(math.tau)": ""},
        ),
        Mistake(
            "uses-the-plain-gamma",
            "gamma-term",
            "You use the ordinary gamma function. Z has the multivariate one, whose log is "
            "`torch.mvlgamma`.",
            {"/ 2), D)": "/ 2), 1)"},
        ),
        Mistake("logs-the-gamma", "unstable", edits={"/ 2), D)": "/ 2), D).exp().log()"}),
    ),
    steps={
        "the determinant term": "df / 2 * torch.logdet(2 * scale)",
        "the multivariate gamma term": "torch.mvlgamma(torch.tensor(df / 2), D)",
        "the term in κ": "D / 2 * math.log(kappa / math.tau)",
        "the likelihood's constant": "n * D / 2 * math.log(math.tau)",
    },
    hints=(
        "The same log Z is needed twice. Write it once, as a small function of a belief.",
        "log Z = (νD/2) log 2 + (ν/2) log|S| + log Γ_D(ν/2) + (D/2) log(2π/κ). Take the prior's "
        "from the posterior's, and then take away (ND/2) log 2π.",
        "`mean, kappa, df, scale = prior` unpacks a belief. Use `torch.logdet` and `math.log`, "
        "and wrap the first argument of `torch.mvlgamma` in `torch.tensor`.",
    ),
    tensors=True,
    banned=BANNED,
)
