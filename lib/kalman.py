"""The Kalman filter, for a state x that moves and is seen through noise.

At each step x becomes Fx + N(0, Q), and then gives the fix y = Hx + N(0, R). A belief about x is
its `mean`, (D,), and `cov`, (D, D). F and Q are (D, D), H is (B, D) and R is (B, B).
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from lib import _checks as check
from lib._linalg import Array
from lib.density import compute_log_p


def predict(mean: ArrayLike, cov: ArrayLike, F: ArrayLike, Q: ArrayLike) -> tuple[Array, Array]:
    """Return the belief one step later: Fμ and FΣFᵀ + Q."""
    mean, cov = _belief(mean, cov)
    return _predict(mean, cov, *_motion(F, Q, len(mean)))


def update(
    fix: ArrayLike, mean: ArrayLike, cov: ArrayLike, H: ArrayLike, R: ArrayLike
) -> tuple[Array, Array]:
    """Return the belief given one fix, (B,): `condition` on the joint normal of x and y."""
    mean, cov = _belief(mean, cov)
    H, R = _sensor(H, R, len(mean))
    return _update(check.finite("fix", fix, len(H)), mean, cov, H, R)[:2]


def kalman_filter(
    fixes: ArrayLike,
    mean: ArrayLike,
    cov: ArrayLike,
    F: ArrayLike,
    Q: ArrayLike,
    H: ArrayLike,
    R: ArrayLike,
) -> tuple[Array, Array]:
    """Return the belief after each step's fix: (T, B) to means (T, D) and covariances (T, D, D).

    `mean` and `cov` are the belief one step before the first fix. A missing fix is a row of NaN.
    """
    return _filter(fixes, mean, cov, F, Q, H, R)[:2]


def filter_log_likelihood(
    fixes: ArrayLike,
    mean: ArrayLike,
    cov: ArrayLike,
    F: ArrayLike,
    Q: ArrayLike,
    H: ArrayLike,
    R: ArrayLike,
) -> float:
    """Return the joint log-density of the fixes that are not missing. See `kalman_filter`."""
    innovations = _filter(fixes, mean, cov, F, Q, H, R)[2]
    return float(sum(compute_log_p(e[None], np.zeros(len(e)), S)[0] for e, S in innovations))


def _filter(
    fixes: ArrayLike,
    mean: ArrayLike,
    cov: ArrayLike,
    F: ArrayLike,
    Q: ArrayLike,
    H: ArrayLike,
    R: ArrayLike,
) -> tuple[Array, Array, list[tuple[Array, Array]]]:
    """Return the means, the covariances, and each fix's innovation with its covariance."""
    mean, cov = _belief(mean, cov)
    (F, Q), (H, R) = _motion(F, Q, len(mean)), _sensor(H, R, len(mean))
    fixes = check.real("fixes", fixes, "T", len(H))
    missing = np.isnan(fixes).all(axis=1)
    if not np.isfinite(fixes[~missing]).all():
        raise ValueError("fixes must be finite, but for whole rows of NaN")
    means, covs = np.empty((len(fixes), *mean.shape)), np.empty((len(fixes), *cov.shape))
    innovations = []
    for t, fix in enumerate(fixes):
        mean, cov = _predict(mean, cov, F, Q)
        if not missing[t]:
            mean, cov, innovation = _update(fix, mean, cov, H, R)
            innovations.append(innovation)
        means[t], covs[t] = mean, cov
    return means, covs, innovations


def _predict(mean: Array, cov: Array, F: Array, Q: Array) -> tuple[Array, Array]:
    return F.dot(mean), F.dot(cov).dot(F.T) + Q


def _update(
    fix: Array, mean: Array, cov: Array, H: Array, R: Array
) -> tuple[Array, Array, tuple[Array, Array]]:
    cross = H.dot(cov)
    innovation, S = fix - H.dot(mean), cross.dot(H.T) + R
    _, solution, failed = lapack.dposv(S, cross)
    if failed:
        raise ValueError("R must be larger, as the covariance of a fix is singular in float64")
    gain = solution.T
    # Joseph's form adds two covariances, where Σ − WHΣ would subtract nearly equal ones.
    kept = np.eye(len(mean)) - gain.dot(H)
    cov = kept.dot(cov).dot(kept.T) + gain.dot(R).dot(gain.T)
    return mean + gain.dot(innovation), cov, (innovation, S)


def _belief(mean: ArrayLike, cov: ArrayLike) -> tuple[Array, Array]:
    cov = check.semidefinite("cov", cov)
    return check.finite("mean", mean, len(cov)), cov


def _motion(F: ArrayLike, Q: ArrayLike, dim: int) -> tuple[Array, Array]:
    return check.finite("F", F, dim, dim), check.semidefinite("Q", Q, dim)


def _sensor(H: ArrayLike, R: ArrayLike, dim: int) -> tuple[Array, Array]:
    R = check.covariance("R", R)
    return check.finite("H", H, len(R), dim), R
