import numpy as np

from lib.rubrics.kit import Exercise, covariance


def reference(cov: np.ndarray) -> float:
    log_det = np.linalg.slogdet(cov)[1]
    return 0.5 * (len(cov) * (1 + np.log(2 * np.pi)) + log_det)


entropy = Exercise(
    "entropy",
    reference=reference,
    inputs=lambda rng: [{"cov": covariance(rng, size)} for size in (2, 1, 5)],
    hints=("One term counts the dimensions, and the other measures the volume of Σ.",),
)
