"""How much inversion stretches symmetric matrices."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.findings import Finding
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance

from .shared import (
    BATCHES,
    SINGLE,
    covariances,
    gradient_call,
)

MANY_DIMENSIONS = Finding(
    "unstable",
    "In 400 dimensions your result is lost: the determinant leaves the range of a float before "
    "you take its log. Get the log directly.",
)


def precisions(rng: Generator, shapes: Sequence[tuple[tuple[int, ...], int]]) -> Iterator[Call]:
    return (Call({"precision": covariances(rng, *shape)}) for shape in shapes)


def wide_precisions(rng: Generator) -> Iterator[Call]:
    for scale in (rng.uniform(0.005, 0.01), rng.uniform(100, 200)):
        yield Call({"precision": round(scale, 4) * (np.eye(400) + 0.25)}, blame=MANY_DIMENSIONS)


def jacobian_gradient(rng: Generator) -> Iterator[Call]:
    precision = covariance(rng, 3)
    slope = -(len(precision) + 1) * np.linalg.inv(precision)
    yield gradient_call("inverse_log_jacobian({})", "precision", {"precision": precision}, slope)


def by_logdet(precision: Tensor) -> Any:
    dim = precision.shape[-1]
    return -(dim + 1) * torch.logdet(precision)


def by_cholesky(precision: Tensor) -> Any:
    diagonal = torch.linalg.cholesky(precision.float()).diagonal(dim1=-2, dim2=-1)
    return -2 * (diagonal.size(-1) + 1) * diagonal.log().sum(-1)


inverse_log_jacobian = Exercise(
    "inverse_log_jacobian",
    number=1,
    reference=lib.inverse_log_jacobian,
    marks={
        "right": Marks("right for one matrix", partial(precisions, shapes=SINGLE)),
        "batch": Marks("right for a batch", partial(precisions, shapes=BATCHES), needs=("right",)),
        "gradients": Marks("gradients flow", jacobian_gradient, needs=("right",)),
        "robust": Marks("finite in 400 dimensions", wide_precisions, needs=("right",)),
    },
    answers=(by_logdet, by_cholesky),
    mistakes=(
        Mistake(
            "counts-every-entry",
            "free-entries",
            "Your factor is 2D, which counts all D² entries as free. In a symmetric matrix only "
            "those on and below the diagonal are. The two counts agree only at D = 1.",
            {"(dim + 1)": "(2 * dim)"},
        ),
        Mistake(
            "counts-d-times",
            "free-entries",
            "Your factor is D. Each eigenvalue appears twice for its own diagonal entry, and once "
            "with each of the other D − 1.",
            {"(dim + 1)": "dim"},
        ),
        Mistake(
            "flips-the-jacobian",
            "direction",
            "Your sign is wrong: this is the Jacobian of the way back, from Σ to Λ. Inversion "
            "squeezes large precisions together, so their log-Jacobian is negative.",
            {"return -": "return "},
        ),
        Mistake(
            "logs-the-determinant", "unstable", edits={"logdet(precision)": "det(precision).log()"}
        ),
        Mistake("cuts-the-gradient", "gradient", edits={"(precision)\n": "(precision.detach())\n"}),
    ),
    hints=(
        "Multiply the stretches of the free entries only, and count how often each eigenvalue "
        "appears. The product of the eigenvalues is the determinant.",
        "log|J| = −(D + 1) log|Λ|, with one value for each matrix of the batch.",
        "`torch.logdet` works on the last two axes, and never forms the determinant. D is the "
        "last entry of the tensor's `shape`.",
    ),
    tensors=True,
    banned=("jacobian", "jacrev", "jacfwd"),
)
