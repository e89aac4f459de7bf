"""The inverse Wishart as a transformed Wishart."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy.special import digamma
from torch import Tensor

import lib
from labkit.findings import Array
from labkit.rules import Values
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance

from .shared import (
    NO_GRADIENT,
    CholeskyInversion,
    Inversion,
    covariances,
    equals,
    gradient_call,
    parameters,
)

LOG_PROB = "InverseWishart(df, scale).log_prob(cov)"


def density(df: Any, scale: Array, cov: Array) -> Call:
    each = np.vectorize(lib.inverse_wishart_log_p, signature="(d,d),(),(d,d)->()")
    inputs = {"df": df, "scale": scale, "cov": cov}
    return Call(inputs, equals(each(cov, df, scale)), LOG_PROB)


def densities(rng: Generator) -> Iterator[Call]:
    yield density(int(rng.integers(5, 9)), covariance(rng, 2), covariance(rng, 2))
    for size in (1, 3):
        yield density(**parameters(rng, size), cov=covariance(rng, size))
    # Draws pass through the student's transform, so it is their source that is checked.
    inputs, precision = parameters(rng, 3), covariance(rng, 3)
    log_p = lib.wishart_log_p(precision, inputs["df"], np.linalg.inv(inputs["scale"]))
    expression = "InverseWishart(df, scale).base_dist.log_prob(precision)"
    yield Call(inputs | {"precision": precision}, equals(log_p), expression)


# The batch shapes of `df` and of `scale`, at D = 2. In the first, a wrong axis raises no error.
BROADCASTS = [((2,), ()), ((), (3,)), ((4, 1), (3,))]


def batched_densities(rng: Generator) -> Iterator[Call]:
    for dfs, scales in BROADCASTS:
        yield density(**parameters(rng, 2, dfs, scales), cov=covariance(rng, 2))
    yield density(**parameters(rng, 2, (3,), (3,)), cov=covariances(rng, (5, 1), 2))


def density_gradients(rng: Generator) -> Iterator[Call]:
    df, scale = parameters(rng, 3).values()
    cov = covariance(rng, 3)
    inputs = {"df": np.array(df), "scale": scale, "cov": cov}
    slope = (df * np.linalg.inv(scale) - np.linalg.inv(cov)) / 2
    yield gradient_call(LOG_PROB.replace("scale", "{}"), "scale", inputs, slope)
    log_ratio = np.log(np.linalg.det(scale / 2) / np.linalg.det(cov))
    slope = (log_ratio - digamma((df - np.arange(len(cov))) / 2).sum()) / 2
    yield Call(inputs, equals(slope), f"gradient(lambda df: {LOG_PROB}, df)", NO_GRADIENT)


def summary(names: list[str], df: Any, scale: Array) -> Call:
    nu, size = np.expand_dims(df, (-2, -1)), scale.shape[-1]
    right = {"mean": scale / (nu - size - 1), "mode": scale / (nu + size + 1)}
    expression = ", ".join(f"InverseWishart(df, scale).{name}" for name in names)
    rule = Values({name: right[name] for name in names})
    return Call({"df": df, "scale": scale}, rule, expression)


def summaries(rng: Generator, name: str) -> Iterator[Call]:
    return (summary([name], **parameters(rng, size)) for size in (2, 1, 3))


def batched_summaries(rng: Generator) -> Iterator[Call]:
    return (summary(["mean", "mode"], **parameters(rng, 2, *shapes)) for shapes in BROADCASTS)


class FromPrecisionMatrix(torch.distributions.TransformedDistribution):
    def __init__(self, df: Any, scale: Tensor) -> None:
        self.df, self.scale = torch.as_tensor(df, dtype=scale.dtype), scale
        wishart = torch.distributions.Wishart(self.df, precision_matrix=scale)
        super().__init__(wishart, Inversion())

    def _over(self, sign: int) -> Any:
        dim = self.scale.shape[-1]
        return self.scale / (self.df + sign * (dim + 1))[..., None, None]

    @property
    def mean(self) -> Any:
        return self._over(-1)

    @property
    def mode(self) -> Any:
        return self._over(+1)


class FromFactor(torch.distributions.TransformedDistribution):
    def __init__(self, df: Any, scale: Tensor) -> None:
        factor = torch.linalg.cholesky(scale.inverse())
        self.wishart: Any = torch.distributions.Wishart(df, scale_tril=factor)
        self.nu = self.wishart.df.unsqueeze(-1).unsqueeze(-1)
        super().__init__(self.wishart, [CholeskyInversion()], validate_args=False)

    @property
    def mean(self) -> Any:
        return self.wishart.precision_matrix / (self.nu - self.event_shape[0] - 1)

    @property
    def mode(self) -> Any:
        return self.wishart.precision_matrix / (self.nu + self.event_shape[0] + 1)


InverseWishart = Exercise(
    "InverseWishart",
    number=3,
    marks={
        "right": Marks("the density, from the right Wishart", densities),
        "batch": Marks("the density of a batch", batched_densities, needs=("right",)),
        "gradients": Marks("gradients reach df and scale", density_gradients, needs=("right",)),
        "mean": Marks("the mean", partial(summaries, name="mean")),
        "mode": Marks("the mode", partial(summaries, name="mode")),
        "broadcast": Marks("the means and modes of a batch", batched_summaries, ("mean", "mode")),
    },
    answers=(FromPrecisionMatrix, FromFactor),
    mistakes=(
        Mistake(
            "leaves-the-scale-uninverted",
            "inverse-scale",
            "Your Wishart has the scale Ψ, where it needs Ψ⁻¹. torch calls a Wishart's scale "
            "`covariance_matrix`, and takes that by default; its inverse is `precision_matrix`.",
            {"precision_matrix=": ""},
        ),
        Mistake(
            "divides-by-df",
            "mean-divisor",
            "Your mean is Ψ/ν, the inverse of the Wishart's mean. The mean of an inverse is larger "
            "than the inverse of the mean.",
            {"self._over(-1)": "self._over(0)"},
        ),
        Mistake(
            "gives-the-mean-as-mode",
            "mode-divisor",
            "Your mode is Ψ/(ν − D − 1). That is the mean, and the inverse of the Wishart's mode. "
            "The Jacobian moves the peak.",
            {"self._over(+1)": "self._over(-1)"},
        ),
        Mistake("cuts-the-gradient", "gradient", edits={"torch.as_tensor": "torch.tensor"}),
    ),
    hints=(
        "You write no density. Say what is drawn first, a precision, and what is then done to it; "
        "the parent class does the rest. Keep ν and Ψ on `self` for the two properties.",
        "The base is W(ν, Ψ⁻¹). The mean is Ψ/(ν − D − 1), and the mode is Ψ/(ν + D + 1).",
        "`Wishart` takes the inverse of its scale as `precision_matrix`. The parent's `__init__` "
        "takes a distribution and an instance of a transform. `torch.as_tensor` keeps gradients, "
        "and indexing with `[..., None, None]` adds two axes.",
    ),
    tensors=True,
    banned=("scipy.stats",),
)
