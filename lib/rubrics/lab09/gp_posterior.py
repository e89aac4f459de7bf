from collections.abc import Iterator
from typing import Any

import torch

import lib
from lib.rubrics.kit import Array, Exercise, Generator, Marks, Mistake, numbers

from .rbf_kernel import by_broadcasting as kernel
from .shared import BANNED, readings

REPEATS = "inputs that repeat, with the arguments unchanged"


def questions(rng: Generator) -> Iterator[dict[str, Array]]:
    for new, rows, size in [(3, 4, 2), (2, 3, 1), (4, 4, 3), (1, 5, 2)]:
        yield {"X_new": numbers(rng, new, size)} | readings(rng, rows, size)


def repeats(rng: Generator) -> Iterator[dict[str, Array]]:
    inputs = readings(rng, 4, 2)
    inputs["X"][1] = inputs["X"][0]
    yield {"X_new": inputs["X"][:3]} | inputs


def by_inverse(X_new: Any, X: Any, y: Any, amplitude: Any, lengths: Any, noise: Any) -> Any:
    C = kernel(X, X, amplitude, lengths) + noise**2 * torch.eye(len(X), dtype=X.dtype)
    cross = kernel(X_new, X, amplitude, lengths)
    W = cross @ C.inverse()
    return W @ y, kernel(X_new, X_new, amplitude, lengths) - W @ cross.T


gp_posterior = Exercise(
    "gp_posterior",
    number=2,
    reference=lib.gp_posterior,
    returns=("mean", "covariance"),
    marks={
        "mean": Marks("the mean", questions, parts=("mean",)),
        "cov": Marks("the covariance", questions, parts=("covariance",)),
        "robust": Marks(REPEATS, repeats, ("cov",), ("covariance",)),
    },
    answers=(by_inverse,),
    mistakes=(
        Mistake(
            "adds-noise-to-the-curve",
            "noisy-posterior",
            "Your covariance is that of new readings. The curve itself has no noise of its own.",
            {"- W @ cross.T": "- W @ cross.T + noise**2 * torch.eye(len(X_new))"},
        ),
    ),
    hints=(
        "You need three kernel matrices. Write down the shape of each, and of W.",
        "Only the readings' matrix gets σ², and only on its diagonal: `torch.eye(len(X))` is I.",
        "C is symmetric, so K_* C⁻¹ is the transpose of C⁻¹ K_*ᵀ, which `solve` gives.",
    ),
    tensors=True,
    banned=BANNED,
)
