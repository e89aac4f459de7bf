import numpy as np
from scipy.special import softmax

import lib
from lib.rubrics.kit import Array, Exercise

from .shared import ROBUST, log_densities, mixtures


def by_softmax(X: Array, weights: Array, means: Array, covs: Array) -> Array:
    return softmax(log_densities(X, means, covs) + np.log(weights), axis=1)


responsibilities = Exercise(
    "responsibilities",
    number=2,
    reference=lambda X, *mixture: lib.responsibilities(X, lib.Mixture(*mixture)),
    inputs=mixtures,
    marks={"robust": ROBUST},
    answers=(by_softmax,),
    hints=(
        "Start from the same table of scores as in `mixture_log_p`, weights included.",
        "r = exp(s − log p(x)). Subtract while you are still in logs.",
        "Your `mixture_log_p` gives log p(x), with shape (N,). Make it a column first.",
    ),
    banned=("sklearn",),
)
