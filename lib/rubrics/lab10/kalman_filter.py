from typing import Any

import numpy as np

import lib
from lib.rubrics.kit import Exercise, Marks

from .predict import by_products
from .shared import BANNED, broken_journeys, whole_journeys
from .update import by_joseph


def by_steps(fixes: Any, mean: Any, cov: Any, F: Any, Q: Any, H: Any, R: Any) -> Any:
    means, covs = np.empty((len(fixes), *mean.shape)), np.empty((len(fixes), *cov.shape))
    for t, fix in enumerate(fixes):
        mean, cov = by_products(mean, cov, F, Q)
        if np.isfinite(fix).all():
            mean, cov = by_joseph(fix, mean, cov, H, R)
        means[t], covs[t] = mean, cov
    return means, covs


kalman_filter = Exercise(
    "kalman_filter",
    number=3,
    reference=lib.kalman_filter,
    returns=("array of means", "array of covariances"),
    inputs=whole_journeys,
    marks={"gaps": Marks("missing fixes, with the inputs unchanged", broken_journeys, ("right",))},
    answers=(by_steps,),
    hints=(
        "Loop over the fixes, and carry one mean and one covariance from each step to the next.",
        "Every step predicts, and every step is recorded. Only the update depends on the fix.",
    ),
    banned=BANNED,
)
