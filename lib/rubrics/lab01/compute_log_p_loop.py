"""The log-density, one row at a time."""

from typing import Any

import numpy as np

import lib
from labkit.findings import Array
from lib.rubrics.kit import Exercise, Marks

from .shared import (
    BANNED,
    LOG_OF_DENSITY,
    NO_INVERSE,
    NOT_LOG,
    TOLERANCE,
    far_tail,
    ordinary,
    row_by_row,
)


def by_comprehension(X: Array, mean: Array, sigma: Array) -> Any:
    log_det = np.linalg.slogdet(2 * np.pi * sigma)[1]
    return [-(log_det + a @ np.linalg.solve(sigma, a)) / 2 for a in X - mean]


compute_log_p_loop = Exercise(
    "compute_log_p_loop",
    number=2,
    reference=lib.compute_log_p,
    marks={
        "right": Marks("right values", ordinary),
        "robust": Marks("finite far from the mean", far_tail, needs=("right",)),
    },
    answers=(row_by_row, by_comprehension),
    mistakes=(
        NOT_LOG,
        NO_INVERSE,
        LOG_OF_DENSITY,
    ),
    steps={
        "the 2π term": "-0.5 * len(sigma) * np.log(2 * np.pi)",
        "the determinant term": "0.5 * np.linalg.slogdet(sigma)[1]",
        "the quadratic term": "0.5 * a @ precision @ a",
        "Σ⁻¹": "precision",
    },
    hints=(
        "Do once whatever is the same for every row: c, and the inverse of Σ. Then loop.",
        "For each row x, let a = x − μ. Its log-density is c − aᵀΣ⁻¹a/2.",
        "`log_normalizer(sigma)` is c and `np.linalg.inv` inverts. With a 1-D array `a`, "
        "`a @ M @ a` is the number aᵀMa.",
    ),
    tolerance=TOLERANCE,
    banned=BANNED,
    rows="X",
)
