"""The conjugate update of a mean and a precision."""

from collections.abc import Iterator
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.findings import Finding
from lib import NormalWishart
from lib.rubrics.kit import Call, Exercise, Marks, Mistake

from .shared import data_and_belief, ordinary

CANCELLED = Finding(
    "unstable",
    "Far from the origin your scale is lost in rounding. Subtract first and multiply afterwards, "
    "as the centred form does, and stay in float64.",
)
ONE_POINT = Finding(
    "one-point", "Your update fails for a single point, whose scatter about its own average is 0."
)


def extreme(rng: Generator) -> Iterator[Call]:
    yield Call(data_and_belief(rng, 1, 3), blame=ONE_POINT)
    inputs = data_and_belief(rng, 7, 2)
    yield Call(inputs | {"X": inputs["X"] + 1e8, "mean": inputs["mean"] + 1e8}, blame=CANCELLED)


def by_centring(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    N, average = len(X), X.mean(0)
    A, shift = X - average, average - mean
    spread = A.T @ A + kappa * N / (kappa + N) * torch.outer(shift, shift)
    new_scale = torch.linalg.inv(torch.linalg.inv(scale) + spread)
    return (kappa * mean + N * average) / (kappa + N), kappa + N, df + N, new_scale


def one_point_at_a_time(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    inverse = scale.inverse()
    for x in X:
        inverse = inverse + kappa / (kappa + 1) * (x - mean)[:, None] * (x - mean)
        mean, kappa, df = mean + (x - mean) / (kappa + 1), kappa + 1, df + 1
    return [mean, torch.tensor(kappa), torch.tensor(df), inverse.inverse()]


def by_raw_sums(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    new_kappa = kappa + len(X)
    new_mean = (kappa * mean + X.sum(0)) / new_kappa
    spread = kappa * torch.outer(mean, mean) + X.T @ X - new_kappa * torch.outer(new_mean, new_mean)
    return new_mean, new_kappa, df + len(X), torch.linalg.inv(torch.linalg.inv(scale) + spread)


UPDATE = "torch.linalg.inv(torch.linalg.inv(scale) + spread)"
SHIFT_TERM = " + kappa * N / (kappa + N) * torch.outer(shift, shift)"

normal_wishart_posterior = Exercise(
    "normal_wishart_posterior",
    number=1,
    reference=lambda X, *prior: lib.normal_wishart_posterior(X, NormalWishart(*prior)),
    returns=NormalWishart._fields,
    marks={
        "mean": Marks("the mean and the two counts", ordinary, parts=("mean", "kappa", "df")),
        "scale": Marks("the scale", ordinary, parts=("scale",)),
        "robust": Marks(
            "the scale for a single point, and for data near 1e8",
            extreme,
            needs=("scale",),
            parts=("scale",),
        ),
    },
    answers=(by_centring, one_point_at_a_time),
    mistakes=(
        Mistake(
            "adds-to-the-scale",
            "added-to-scale",
            "You add the scatter and the shift term to the scale. They add to its inverse: widely "
            "scattered points must lower the precision.",
            {UPDATE: "scale + spread"},
        ),
        Mistake(
            "drops-the-shift",
            "shift-term",
            "Your scale lacks the term in x̄ − μ₀. An average far from the prior's mean is also a "
            "sign of a wide spread.",
            {SHIFT_TERM: ""},
        ),
        Mistake(
            "takes-an-inner-product",
            "shift-term",
            "Your term in x̄ − μ₀ is an inner product: one number, added to every entry. It "
            "should be an outer product; `.T` does nothing to a 1-D tensor.",
            {"torch.outer(shift, shift)": "(shift @ shift)"},
        ),
        Mistake(
            "centres-on-the-prior",
            "wrong-centre",
            "You take the scatter about the prior's mean. Here it is about the data's average.",
            {"X - average,": "X - mean,"},
        ),
        Mistake(
            "returns-the-average",
            "mean-weights",
            "Your new mean is the average of the data alone. The prior's mean counts too, as κ₀ "
            "points.",
            {"return (kappa * mean + N * average) / (kappa + N)": "return average"},
        ),
        Mistake("skips-the-centring", "unstable", base=by_raw_sums),
        Mistake("rescales-torch-cov", "one-point", edits={"A.T @ A": "(N - 1) * torch.cov(X.T)"}),
    ),
    steps={
        "the prior's inverse scale": "torch.linalg.inv(scale)",
        "the scatter": "A.T @ A",
        "the term in x̄ − μ₀": "kappa * N / (kappa + N) * torch.outer(shift, shift)",
    },
    hints=(
        "Reduce the data to three things: their number, their average, and their scatter about "
        "that average. The four results use nothing else.",
        "Both counts grow by N. μ_N is the average of μ₀ and x̄ with weights κ₀ and N. The inverse "
        "of S_N is S₀⁻¹ + C + (κ₀N/κ_N)(x̄ − μ₀)(x̄ − μ₀)ᵀ.",
        "`X.mean(dim=0)` is x̄. You need `torch.outer` once and `torch.linalg.inv` twice. Give κ_N "
        "a new name, because the formulas still need κ₀.",
    ),
    tensors=True,
)
