"""The benchmark's mixtures, Gaussian processes and filters, beside scikit-learn and statsmodels.

Each peer is spared what `lib` does not do, such as choosing a start or storing other results.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.mixture import GaussianMixture
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

import lib
from benchmarks.reference_cases import Call, Case, rng

EM_STEPS = 10
AMPLITUDE, NOISE = 1.5, 0.3


def mixture(n: int, dim: int, k: int) -> Case:
    means = 2 * rng.normal(size=(k, dim)) / np.sqrt(dim)
    X = means[rng.integers(k, size=n)] + rng.normal(size=(n, dim))
    peer = GaussianMixture(
        k,
        tol=0,
        reg_covar=0,
        max_iter=EM_STEPS,
        init_params="random_from_data",
        weights_init=np.full(k, 1 / k),
        means_init=means,
        precisions_init=np.stack([np.eye(dim)] * k),
    )
    calls: dict[str, Call] = {
        "lib": lambda: lib.fit_mixture(X, [means], tolerance=1e-300, max_steps=EM_STEPS).covs,
        "scikit-learn": lambda: peer.fit(X).covariances_,
    }
    return Case(f"`fit_mixture`, {EM_STEPS} steps, K = {k}", (n, dim), calls, 2.0)


def gaussian_process(n: int, dim: int, target: float | None) -> Iterator[Case]:
    X, X_new = rng.uniform(-3, 3, (2, n, dim))
    y = np.sin(X).sum(axis=1) + NOISE * rng.normal(size=n)
    settings = AMPLITUDE, np.full(dim, 1.5), NOISE
    kernel = AMPLITUDE**2 * kernels.RBF(settings[1])
    fixed = GaussianProcessRegressor(kernel, alpha=NOISE**2, optimizer=None, copy_X_train=False)
    tuned = GaussianProcessRegressor(kernel + kernels.WhiteKernel(NOISE**2), alpha=0)

    calls: dict[str, Call] = {
        "lib": lambda: lib.gp_posterior(X_new, X, y, *settings)[1],
        "scikit-learn": lambda: fixed.fit(X, y).predict(X_new, return_cov=True)[1],
    }
    yield Case("`gp_posterior` at N new points", (n, dim), calls, target)
    theta = fixed.fit(X, y).kernel_.theta
    calls = {
        "lib": lambda: lib.log_marginal_likelihood(X, y, *settings),
        "scikit-learn": lambda: fixed.log_marginal_likelihood(theta, clone_kernel=False),
    }
    yield Case("`log_marginal_likelihood`", (n, dim), calls, target)
    if target:
        calls = {
            "lib": lambda: lib.log_marginal_likelihood(X, y, *lib.fit_kernel(X, y, *settings)),
            "scikit-learn": lambda: tuned.fit(X, y).log_marginal_likelihood_value_,
        }
        yield Case("`fit_kernel`", (n, dim), calls, target, tolerance=1e-6)


def kalman(steps: int, dim: int) -> Case:
    seen = dim // 2
    F, Q, H, R = 0.9 * np.eye(dim), np.eye(dim), rng.normal(size=(seen, dim)), np.eye(seen)
    fixes = rng.normal(size=(steps, seen))
    fixes[::10] = np.nan

    def peer() -> np.ndarray:
        model = KalmanFilter(seen, dim, transition=F, state_cov=Q, design=H, obs_cov=R)
        model["selection"] = np.eye(dim)
        model.bind(fixes)
        model.initialize_known(np.zeros(dim), F @ F.T + Q)
        return model.filter().filtered_state.T

    calls: dict[str, Call] = {
        "lib": lambda: lib.kalman_filter(fixes, np.zeros(dim), np.eye(dim), F, Q, H, R)[0],
        "statsmodels": peer,
    }
    return Case("`kalman_filter`", (steps, dim), calls, tolerance=1e-6)


def models() -> Iterator[Case]:
    yield from (mixture(*size) for size in [(342, 2, 3), (50_000, 2, 5), (10_000, 21, 4)])
    yield from gaussian_process(30, 1, 2.0)
    yield from gaussian_process(240, 3, 2.0)
    yield from gaussian_process(1_500, 3, None)  # Here the factor and its solves are the cost.
    yield from (kalman(*size) for size in [(10, 4), (5_000, 4), (500, 40)])
