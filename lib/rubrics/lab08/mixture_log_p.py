import numpy as np

import lib
from lib.rubrics.kit import Array, Exercise, Mistake

from .shared import ROBUST, log_densities, mixtures


def by_logaddexp(X: Array, weights: Array, means: Array, covs: Array) -> Array:
    scores = log_densities(X, means, covs) + np.log(weights)
    return np.logaddexp.reduce(scores, axis=1)


mixture_log_p = Exercise(
    "mixture_log_p",
    number=1,
    reference=lambda X, *mixture: lib.mixture_log_p(X, lib.Mixture(*mixture)),
    inputs=mixtures,
    marks={"robust": ROBUST},
    answers=(by_logaddexp,),
    mistakes=(
        Mistake(
            "averages-the-logs",
            "sum-of-logs",
            "You average the log-densities. A mixture averages the densities, inside the log.",
            {"np.logaddexp.reduce(scores, axis=1)": "(scores - np.log(weights)) @ weights"},
        ),
    ),
    hints=(
        "Make the (N, K) table of scores first. Each row of it then becomes one number.",
        "A score includes log πₖ. With m a row's largest, log p = m + log Σₖ exp(sₖ − m).",
        "`.max(axis=1)` gives each row's m, and `m[:, None]` lines it up with the table.",
    ),
    banned=("sklearn",),
)
