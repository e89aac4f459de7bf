from typing import Any

import numpy as np
import torch

import lib
from lib.rubrics.kit import Call, Exercise, Finding, Generator, Marks

from .rbf_kernel import by_broadcasting as kernel
from .shared import BANNED, readings, slope

UNDERFLOW = Finding("unstable", "With 200 readings |C| rounds to 0. Find its log directly.")


def many(rng: Generator) -> list[Call]:
    inputs = readings(rng, 200, 1)
    smooth = {"y": np.sin(inputs["X"][:, 0]).round(1), "noise": np.array(0.1)}
    return [Call(inputs | smooth, blame=UNDERFLOW)]


def slopes(rng: Generator) -> list[Call]:
    inputs, names = readings(rng, 4, 2), ("amplitude", "lengths", "noise")
    return [slope(lib.log_marginal_likelihood, inputs, name) for name in names]


def by_density(X: Any, y: Any, amplitude: Any, lengths: Any, noise: Any) -> Any:
    C = kernel(X, X, amplitude, lengths) + noise**2 * torch.eye(len(X), dtype=X.dtype)
    q, log_det, c = y @ C.inverse() @ y, torch.logdet(C), len(y) * np.log(2 * np.pi) / 2
    return -q / 2 - log_det / 2 - c


log_marginal_likelihood = Exercise(
    "log_marginal_likelihood",
    number=3,
    reference=lib.log_marginal_likelihood,
    inputs=lambda rng: [readings(rng, rows, size) for rows, size in [(3, 2), (2, 1), (6, 3)]],
    marks={
        "robust": Marks("finite for 200 readings", many, ("right",)),
        "gradient": Marks("gradients, with the arguments unchanged", slopes, ("right",)),
    },
    answers=(by_density,),
    steps={"the quadratic term": "-q / 2", "the log|C| term": "log_det / 2", "the 2π term": "c"},
    hints=(
        "Build C as in `gp_posterior`. The whole of y is one point, in N dimensions.",
        "`y @ torch.linalg.solve(C, y)` is yᵀC⁻¹y. The 2π is counted N times, not D.",
    ),
    tensors=True,
    banned=BANNED,
)
