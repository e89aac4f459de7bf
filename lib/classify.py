"""From the log-density of each point under each class to a decision."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from lib import _checks as check
from lib._linalg import Array


def assign(log_p: ArrayLike) -> NDArray[np.intp]:
    """Return the most probable class of each row, the first in a tie: (N, K) to (N,)."""
    return _log_densities(log_p).argmax(axis=1)


def class_probabilities(log_p: ArrayLike, priors: ArrayLike | None = None) -> Array:
    """Return p(class | x) by Bayes' rule: (N, K), (K,) to (N, K).

    `priors` are positive weights, such as shares or counts. By default they are equal.
    """
    log_p = _log_densities(log_p)
    # Shift first, or a huge log-density would round the priors away.
    log_p = log_p - log_p.max(axis=1, keepdims=True)
    if priors is not None:
        log_p += np.log(check.positive("priors", priors, log_p.shape[1]))
    return softmax(log_p, axis=1)


def _log_densities(log_p: ArrayLike) -> Array:
    """Check `log_p`, in which −inf is allowed: it rules a class out."""
    log_p = check.real("log_p", log_p, "N", "K").astype(np.float64, copy=False)
    if not np.isfinite(log_p.max(axis=1, initial=-np.inf)).all():
        raise ValueError("log_p must have a finite entry in every row, and no NaN or +inf")
    return log_p
