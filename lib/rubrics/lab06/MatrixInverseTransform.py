"""Inversion as one of torch's transforms."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

import lib
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance

from .shared import (
    BATCHES,
    SINGLE,
    CholeskyInversion,
    Inversion,
    covariances,
    equals,
    gradient_call,
)


def inversions(rng: Generator) -> Iterator[Call]:
    for shape in SINGLE[:3] + BATCHES:
        for name, way in [("x", ""), ("y", ".inv")]:
            matrix = covariances(rng, *shape)
            expression = f"MatrixInverseTransform(){way}({name})"
            yield Call({name: matrix}, equals(np.linalg.inv(matrix)), expression)


def stretches(rng: Generator) -> Iterator[Call]:
    for shape in SINGLE[:3] + BATCHES:
        # One determinant is below 1, so that the log-Jacobians have both signs.
        x = covariances(rng, *shape) / (10 if shape == SINGLE[2] else 1)
        y = np.linalg.inv(x)
        yield Call(
            {"x": x, "y": y},
            equals(lib.inverse_log_jacobian(x)),
            "MatrixInverseTransform().log_abs_det_jacobian(x, y)",
        )


def inversion_gradients(rng: Generator) -> Iterator[Call]:
    for name, way in [("x", ""), ("y", ".inv")]:
        matrix = covariance(rng, 3)
        sums = np.linalg.inv(matrix).sum(axis=1)
        scalar = f"MatrixInverseTransform(){way}({{}}).sum()"
        yield gradient_call(scalar, name, {name: matrix}, -np.outer(sums, sums))


MatrixInverseTransform = Exercise(
    "MatrixInverseTransform",
    number=2,
    marks={
        "right": Marks("right both ways, for one matrix or a batch", inversions),
        "jacobian": Marks("the Jacobian of the way forward", stretches),
        "gradients": Marks("gradients flow both ways", inversion_gradients, needs=("right",)),
    },
    answers=(Inversion, CholeskyInversion),
    mistakes=(
        Mistake(
            "skips-the-factor",
            "needs-factor",
            "You treat the matrix as if it were its own Cholesky factor. `cholesky_inverse` and "
            "`cholesky_solve` expect the factor.",
            {"torch.linalg.inv(x)": "torch.cholesky_inverse(x)"},
        ),
        Mistake(
            "takes-abs-of-the-log",
            "absolute-log",
            "You take the absolute value of the log. It is the determinant whose sign is dropped; "
            "its log can be negative.",
            {"-(x.shape[-1] + 1) * torch.logdet(x)": "abs((x.shape[-1] + 1) * torch.logdet(x))"},
        ),
        Mistake(
            "measures-the-way-back",
            "direction",
            "Your Jacobian has the wrong sign: it belongs to the way back. `x` is the precision "
            "that goes in, and `y` the covariance that comes out.",
            {"logdet(x)": "logdet(y)"},
        ),
        Mistake("cuts-the-gradient", "gradient", edits={"inv(x)": "inv(x.detach())"}),
    ),
    hints=(
        "What undoes an inversion? For the third method, ask which of its arguments is Λ.",
        "`_call` takes x = Λ to Λ⁻¹, and `_inverse` takes y = Σ to Σ⁻¹. The Jacobian is that of "
        "`_call`, at x.",
        "`torch.linalg.inv` inverts every matrix of a batch, and autograd follows it. You wrote "
        "the Jacobian in Exercise 1.",
    ),
    tensors=True,
)
