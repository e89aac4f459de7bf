"""The log of the normal's constant."""

import math
from typing import Any

import numpy as np

import lib
from labkit.findings import Array
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance

from .shared import (
    BANNED,
    DIMENSION_FIXED,
    LOG_OF_DET,
    MANY_DIMENSIONS,
    ROOT_MISSING,
    TOLERANCE,
    WRONG_SIDE,
    wide_covariances,
)


def normalizer_by_slogdet(sigma: Array) -> Any:
    log_det = np.linalg.slogdet(sigma)[1]
    return -0.5 * len(sigma) * np.log(2 * np.pi) - 0.5 * log_det


def normalizer_by_eigenvalues(sigma: Array) -> Any:
    return -sum(math.log(math.tau * value) for value in np.linalg.eigvalsh(sigma)) / 2


log_normalizer = Exercise(
    "log_normalizer",
    number=1,
    reference=lib.log_normalizer,
    marks={
        "right": Marks(
            "right values", lambda rng: [Call({"sigma": covariance(rng, d)}) for d in (2, 1, 3, 5)]
        ),
        "robust": Marks(
            "finite in 400 dimensions",
            lambda rng: [Call({"sigma": s}, blame=MANY_DIMENSIONS) for s in wide_covariances(rng)],
            needs=("right",),
        ),
    },
    answers=(normalizer_by_slogdet, normalizer_by_eigenvalues),
    mistakes=(
        *(DIMENSION_FIXED, ROOT_MISSING, WRONG_SIDE, LOG_OF_DET),
        Mistake(
            "takes-the-sign",
            "determinant-term",
            "Your result has 1 where log|Σ| belongs. `np.linalg.slogdet` returns the sign first, "
            "and the log second.",
            {"[1]": "[0]"},
        ),
    ),
    steps={
        "the 2π term": "-0.5 * len(sigma) * np.log(2 * np.pi)",
        "the determinant term": "0.5 * log_det",
        "log|Σ|": "np.linalg.slogdet(sigma)[1]",
    },
    hints=(
        "There are two terms: one counts the dimensions, and one measures the volume of Σ.",
        "c = −(D log 2π + log|Σ|)/2, and log|Σ| is twice the sum of the logs of the diagonal of "
        "the Cholesky factor.",
        "`len(sigma)` is D. Use `np.linalg.cholesky` with `np.diag`, or `np.linalg.slogdet`, "
        "which returns a sign and a log.",
    ),
    tolerance=TOLERANCE,
    banned=BANNED,
)
