"""Draws of a mean and a precision together."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy import stats
from torch import Tensor

from labkit.rules import Distribution, Statistic
from labkit.rules.distribution import LEVELS
from lib import NormalWishart
from lib.rubrics.kit import Call, Exercise, Marks, Mistake
from lib.rubrics.kit.wishart_law import wishart_law

from .shared import BANNED, belief


def pairs(rng: Generator, n: int, size: int, joint: bool = False) -> Call:
    """Draws that are judged on the means and on the precisions, or on how the two go together."""
    given = belief(rng, size)
    law = wishart_law(n, given.df, given.scale, "precision")
    factor = np.linalg.cholesky(given.scale)
    rule = Distribution(
        {"mean": (n, size)} | law.shapes,
        joint_laws(given) if joint else law.statistics + laws_of_the_mean(given),
        law.conditions,
        law.constants | {"centre": given.mean, "kappa": given.kappa, "factor": factor},
    )
    return Call({"n": n} | given._asdict(), rule)


def laws_of_the_mean(given: NormalWishart) -> tuple[Statistic, ...]:
    """Alone, μ is a Student t with ν − D + 1 degrees of freedom and scale S⁻¹/(κ(ν − D + 1))."""
    size = len(given.mean)
    freedom = given.df - size + 1
    spreads = np.sqrt(np.linalg.inv(given.scale).diagonal() / (given.kappa * freedom))
    whitened = "((mean - centre) @ factor)"
    direction = f"({whitened} / np.linalg.norm({whitened}, axis=1, keepdims=True))"
    return (
        *(
            Statistic(f"the mean's entry [{i}]", f"mean[:, {i}]", stats.t.ppf(LEVELS, freedom, *at))
            for i, at in enumerate(zip(given.mean, spreads, strict=True))
        ),
        Statistic(
            "κ(μ − μ₀)ᵀS(μ − μ₀)",
            f"kappa * np.vecdot({whitened}, {whitened})",
            stats.betaprime.ppf(LEVELS, size / 2, freedom / 2),
        ),
        Statistic(
            "the cosine between the whitened μ − μ₀ of neighbouring draws",
            f"np.vecdot({direction}[:-1:2], {direction}[1::2])",
            2 * stats.beta.ppf(LEVELS, (size - 1) / 2, (size - 1) / 2) - 1,
        ),
    )


def joint_laws(given: NormalWishart) -> tuple[Statistic, ...]:
    """Given its own Λ, each μ is normal, so these laws do not depend on Λ."""
    size = len(given.mean)
    pull = "np.einsum('nij,nj->ni', precision, mean - centre)"
    return (
        Statistic(
            "κ(μ − μ₀)ᵀΛ(μ − μ₀), for each μ with its own Λ,",
            f"kappa * np.vecdot({pull}, mean - centre)",
            stats.chi2.ppf(LEVELS, size),
        ),
        *(
            Statistic(
                f"entry [{i}] of Λ(μ − μ₀), in standard deviations,",
                f"{pull}[:, {i}] * np.sqrt(kappa / precision[:, {i}, {i}])",
                stats.norm.ppf(LEVELS),
            )
            for i in range(size)
        ),
    )


def by_solving(n: int, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    wishart = torch.distributions.Wishart(torch.tensor(df), scale)
    precisions = wishart.rsample((n,), max_try_correction=0)
    factors = torch.linalg.cholesky(kappa * precisions)
    noise = torch.randn(n, len(mean), 1)
    return mean + torch.linalg.solve(factors.mT, noise)[..., 0], precisions


def by_torch_normal(n: int, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    size = len(mean)
    diagonals = torch.distributions.Gamma((df - torch.arange(size)) / 2, 0.5).sample((n,))
    upper = torch.randn(n, size, size).triu(1) + diagonals.sqrt().diag_embed()
    root = upper @ torch.linalg.cholesky(scale, upper=True)
    normal = torch.distributions.MultivariateNormal(mean, precision_matrix=kappa * root.mT @ root)
    return normal.sample().float(), (root.mT @ root).float()


sample_normal_wishart = Exercise(
    "sample_normal_wishart",
    number=2,
    marks={
        "apart": Marks(
            "the right means and the right precisions", lambda rng: [pairs(rng, 1500, 3)]
        ),
        "together": Marks(
            "each mean goes with its own precision",
            lambda rng: [pairs(rng, 800, 4, joint=True)],
            needs=("apart",),
        ),
    },
    answers=(by_solving, by_torch_normal),
    mistakes=(
        Mistake(
            "uses-precision-as-covariance",
            "precision-for-covariance",
            "Your means have covariance κΛ, which should be their precision. The two are each "
            "other's inverses.",
            {"torch.linalg.solve(factors.mT, noise)": "(factors @ noise)"},
        ),
        Mistake(
            "draws-the-precisions-twice",
            "unpaired",
            "Your means do not go with the precisions that you return. Each mean has to be drawn "
            "with its own precision, the one that is returned beside it.",
            {"], precisions": "], wishart.rsample((n,), max_try_correction=0)"},
        ),
    ),
    hints=(
        "Follow the story in order: all n precisions first, then one mean for each of them.",
        "Λ ~ W(ν, S), and then μ is normal about `mean`, with precision κΛ for that same Λ.",
        "Call `draw_precisions` once. `MultivariateNormal` takes a stack as its "
        "`precision_matrix`, and its `.sample()`, with no argument, then gives one row for each.",
    ),
    tensors=True,
    banned=BANNED,
)
