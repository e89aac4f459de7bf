"""The unnormalised posterior of scales and correlations."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy import stats
from torch import Tensor

import lib
from labkit.findings import Array
from labkit.rules import Values
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers

from .shared import FACTOR_JACOBIAN, OVER_THE_FACTOR, concentration, separated


def log_joint(X: Array, scales: Array, corr: Array, eta: float, spread: float) -> Array:
    covs, origin = lib.cov_from_scales(scales, corr), np.zeros(X.shape[1])
    likelihood = [lib.compute_log_p(X, origin, cov).sum() for cov in covs]
    prior = lib.lkj_log_p(corr, eta) + stats.halfnorm.logpdf(scales, scale=spread).sum(axis=1)
    return np.add(likelihood, prior)


def equally_long(rng: Generator, count: int, size: int) -> Array:
    """Scales with one sum of squares, so that a slip in their prior spares the likelihood."""
    tenths = np.array(list(itertools.combinations(range(4, 26), size)))
    chosen = rng.choice(tenths[(tenths**2).sum(axis=1) == 650], count, replace=False)
    return rng.permuted(chosen, axis=1) / 10


def candidates(rng: Generator, flat: bool) -> Iterator[Call]:
    for rows, count, size in [(4, 3, 2), (5, 4, 3), (2, 5, 4)]:
        eta, spread = (1.0, 1e4) if flat else (concentration(rng), rng.integers(13, 19) / 10)
        inputs: dict[str, Any] = {"X": numbers(rng, rows, size)} | separated(rng, (count,), size)
        inputs |= {"eta": eta, "spread": float(spread)}
        if flat:
            inputs["scales"] = equally_long(rng, count, size)
        yield Call(inputs, Values({"result": log_joint(**inputs)}, any_constant=True))


def by_distributions(X: Tensor, scales: Tensor, corr: Tensor, eta: float, spread: float) -> Any:
    dim = X.shape[1]
    cov = scales[:, :, None] * corr * scales[:, None, :]
    normal = torch.distributions.MultivariateNormal(X.new_zeros(dim), cov)
    likelihood = normal.log_prob(X[:, None]).sum(0)
    on_scales = torch.distributions.HalfNormal(X.new_tensor(spread)).log_prob(scales).sum(-1)
    on_corr = (eta - 1) * torch.logdet(corr)
    return likelihood + on_scales + on_corr


def one_by_one(X: Tensor, scales: Tensor, corr: Tensor, eta: float, spread: float) -> Any:
    values = []
    for s, R in zip(scales, corr, strict=True):
        Z = X / s
        fit = -torch.trace(torch.linalg.solve(R, Z.T @ Z)) / 2 - len(X) * s.log().sum()
        values.append(fit + (eta - 1 - len(X) / 2) * R.det().log() - s @ s / spread**2 / 2)
    return values


log_posterior = Exercise(
    "log_posterior",
    number=4,
    marks={
        "likelihood": Marks("right when the priors are flat", partial(candidates, flat=True)),
        "priors": Marks("right with both priors", partial(candidates, flat=False), ("likelihood",)),
    },
    answers=(by_distributions, one_by_one),
    mistakes=(
        Mistake(
            "adds-the-samplers-jacobian",
            "extra-jacobian",
            "You add Σ log s, which makes this a density over log s. Return the density over s; "
            "the sampler adds the Jacobian for its own coordinates.",
            {"return ": "return scales.log().sum(-1) + "},
        ),
        Mistake(
            "takes-the-factors-density",
            "density-over-factor",
            OVER_THE_FACTOR,
            {"on_corr = ": f"on_corr = {FACTOR_JACOBIAN} + "},
        ),
        Mistake(
            "averages-the-likelihood",
            "likelihood-averaged",
            "You average the log-likelihood over the points. Independent points multiply their "
            "densities, so their logs are summed.",
            {".sum(0)": ".mean(0)"},
        ),
        Mistake(
            "counts-the-prior-n-times",
            "prior-repeated",
            "You add the priors once for each point. They count once, however many points come.",
            {"on_scales + on_corr": "len(X) * (on_scales + on_corr)"},
        ),
        Mistake(
            "misses-a-bracket", "operator", edits={"new_tensor(spread)": "new_tensor(1 / spread)"}
        ),
        Mistake(
            "gives-lkj-the-covariance",
            "lkj-of-covariance",
            "You take the LKJ density of the covariance. It is a density of the correlation "
            "matrix.",
            {"logdet(corr)": "logdet(cov)"},
        ),
    ),
    steps={
        "the log-likelihood": "likelihood",
        "the prior on the scales": "on_scales",
        "the LKJ prior": "on_corr",
    },
    hints=(
        "Add three logs for each candidate: the likelihood of all the points, the prior of all "
        "its scales, and the prior of its correlation matrix.",
        "Σₙ log N(xₙ | 0, Σ) − Σ_d s_d²/(2τ²) + log LKJ(R | η), where τ is `spread`.",
        "`MultivariateNormal` takes a batch of K covariances. Given points of shape (N, 1, D), its "
        "`log_prob` has shape (N, K). `HalfNormal` has a `log_prob` too.",
    ),
    tensors=True,
)
