"""What several of this lab's exercises use."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from labkit.findings import Array, Finding
from labkit.rules import Values
from lib.rubrics.kit import Call, covariance, numbers

# Each is a batch shape and D.
SINGLE = [((), 2), ((), 1), ((), 3), ((), 5)]
BATCHES = [((3,), 2), ((2, 4), 3)]

NO_GRADIENT = Finding(
    "gradient",
    "The gradient is missing or wrong. If the values are right, look for `float`, `.item()`, "
    "`.detach()`, `torch.tensor` or numpy: autograd cannot follow a value through them.",
)


def covariances(rng: Generator, batch: tuple[int, ...], size: int) -> Array:
    return np.reshape([covariance(rng, size) for _ in np.ndindex(batch)], (*batch, size, size))


def equals(result: Any) -> Values:
    return Values({"result": np.asarray(result, dtype=float)})


def gradient_call(scalar: str, at: str, inputs: dict[str, Any], slope: Any) -> Call:
    """The gradient of an expression in `m`, as m moves among symmetric matrices."""
    expression = f"gradient(lambda m: {scalar.format('(m + m.mT) / 2')}, {at})"
    return Call(inputs, equals(slope), expression, NO_GRADIENT)


class Inversion(torch.distributions.Transform):
    domain = codomain = torch.distributions.constraints.positive_definite
    bijective = True

    def _call(self, x: Tensor) -> Any:
        return torch.linalg.inv(x)

    def _inverse(self, y: Tensor) -> Any:
        return self._call(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return -(x.shape[-1] + 1) * torch.logdet(x)


class CholeskyInversion(torch.distributions.Transform):
    domain = codomain = torch.distributions.constraints.positive_definite
    bijective = True

    def _call(self, x: Tensor) -> Any:
        return torch.cholesky_inverse(torch.linalg.cholesky(x))

    def _inverse(self, y: Tensor) -> Any:
        root = torch.linalg.cholesky(y).inverse()
        return root.mT @ root

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return (y.shape[-1] + 1) * torch.linalg.eigvalsh(y).log().sum(-1)


def parameters(
    rng: Generator, size: int, dfs: tuple[int, ...] = (), scales: tuple[int, ...] = ()
) -> dict[str, Any]:
    df = numbers(rng, *dfs, low=size + 2.1, high=size + 6.9)
    return {"df": df if dfs else float(df), "scale": covariances(rng, scales, size)}
