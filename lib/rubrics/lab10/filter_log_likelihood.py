from typing import Any

import numpy as np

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
    q, log_det, c = 0.0, 0.0, 0.0
    for fix in fixes:
        mean, cov = m, P = by_products(mean, cov, F, Q)
        if np.isfinite(fix).all():
            mean, cov = by_joseph(fix, m, P, H, R)
            e, S = fix - H @ m, H @ P @ H.T + R
            q, log_det = q + e @ np.linalg.inv(S) @ e, log_det + np.linalg.slogdet(S)[1]
            c = c + len(e) * np.log(2 * np.pi) / 2
    return -q / 2 - log_det / 2 - c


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
    steps={"the quadratic term": "-q / 2", "the log|S| term": "log_det / 2", "the 2π term": "c"},
    mistakes=(
        Mistake(
            "scores-after-updating",
            "seen-fix",
            "You score each fix by a belief that has seen it already. Score it before the update.",
            {"H @ m, H @ P": "H @ mean, H @ cov"},
        ),
    ),
    hints=(
        "Write the filter's loop again, and score each fix between its prediction and its update.",
        "The fix's mean is Hμ and its covariance HΣHᵀ + R, both from the predicted belief.",
    ),
    banned=BANNED,
)
