from typing import Any

import numpy as np
from scipy import stats

import lib
from lib.rubrics.kit import Call, Exercise, Finding, Generator, Marks, Mistake

from .predict import by_products
from .shared import BANNED, broken_journeys, journey, whole_journeys
from .update import by_joseph

UNDERFLOW = Finding("unstable", "A wild fix's density rounds to 0, and spoils your total.")


def wild(rng: Generator) -> list[Call]:
    inputs = journey(rng, 3, 2, 1)
    inputs["fixes"][1] += 900
    return [Call(inputs, blame=UNDERFLOW)]


def by_forecasts(fixes: Any, mean: Any, cov: Any, F: Any, Q: Any, H: Any, R: Any) -> float:
    total = 0.0
    for fix in fixes:
        mean, cov = by_products(mean, cov, F, Q)
        if np.isfinite(fix).all():
            centre, S = H @ mean, H @ cov @ H.T + R
            mean, cov = by_joseph(fix, mean, cov, H, R)
            total += stats.multivariate_normal.logpdf(fix, centre, S)
    return total


filter_log_likelihood = Exercise(
    "filter_log_likelihood",
    number=4,
    reference=lib.filter_log_likelihood,
    inputs=whole_journeys,
    marks={
        "gaps": Marks("missing fixes", broken_journeys, ("right",)),
        "robust": Marks("finite with a wild fix, with the inputs unchanged", wild, ("right",)),
    },
    answers=(by_forecasts,),
    mistakes=(
        Mistake(
            "scores-after-updating",
            "seen-fix",
            "You score each fix by a belief that has seen it already. Score it before the update.",
            {"centre, S)": "H @ mean, H @ cov @ H.T + R)"},
        ),
    ),
    hints=(
        "Write the filter's loop again, with a running total in place of the lists.",
        "Score each fix between the prediction and the update, while it is still a surprise.",
        "The fix's mean is Hμ and its covariance HΣHᵀ + R, both from the predicted belief.",
    ),
    banned=BANNED,
)
