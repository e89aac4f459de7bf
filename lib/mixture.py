"""Mixtures of normals, and their fitting by expectation-maximisation (EM).

Private functions keep a component or a coordinate in each row, so that numpy's loops run along
the N points.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lib import _checks as check
from lib._linalg import Array
from lib.density import compute_log_p


class Mixture(NamedTuple):
    """p(x) = Σₖ weights[k] N(x | means[k], covs[k]), with shapes (K,), (K, D) and (K, D, D)."""

    weights: Array
    means: Array
    covs: Array


def mixture_log_p(X: ArrayLike, mixture: Mixture) -> Array:
    """Return the log-density of each row under a mixture: (N, D) to (N,)."""
    return _e_step(X, _unpack("mixture", mixture))[0]


def responsibilities(X: ArrayLike, mixture: Mixture) -> Array:
    """Return the probability that each row came from each component: (N, D) to (N, K)."""
    return _e_step(X, _unpack("mixture", mixture))[1].T


def m_step(
    X: ArrayLike, resp: ArrayLike, prior_count: float = 0.0, prior_cov: ArrayLike | None = None
) -> Mixture:
    """Fit a component to the rows of X, (N, D), for each column of responsibilities, (N, K).

    Each covariance is (scatter + prior_count · prior_cov) / (count + prior_count), as if the
    component had that many more points, with covariance `prior_cov` (D, D), by default I.
    """
    X = check.finite("X", X, "N", "D")
    resp = check.probabilities("resp", resp, len(X), "K")
    if not resp.any(axis=0).all():
        raise ValueError("resp must give every component a share of some row")
    return _m_step(X, resp.T, *_prior(prior_count, prior_cov, X.shape[1]))


def fit_mixture(
    X: ArrayLike,
    starts: ArrayLike,
    prior_count: float = 0.0,
    prior_cov: ArrayLike | None = None,
    *,
    tolerance: float = 1e-6,
    max_steps: int = 1000,
) -> Mixture:
    """Run EM on X, (N, D), from S sets of means, (S, K, D), and return the likeliest fit.

    A run begins with equal weights and with `prior_cov` for every covariance. It ends once no
    responsibility changes by `tolerance`, or after `max_steps`. The prior is that of `m_step`.
    """
    X = np.asfortranarray(check.finite("X", X, "N", "D"))
    starts = check.finite("starts", starts, "S", "K", X.shape[1])
    if not starts.size:
        raise ValueError("starts must hold at least one mean")
    prior_count, prior_cov = _prior(prior_count, prior_cov, X.shape[1])
    tolerance = check.number("tolerance", tolerance, above=0)
    max_steps = check.count("max_steps", max_steps, least=1)

    def climb(means: Array) -> tuple[float, Mixture]:
        k = len(means)
        _, resp = _e_step(X, Mixture(np.full(k, 1 / k), means, np.stack([prior_cov] * k)))
        for _ in range(max_steps):
            if not resp.any(axis=1).all():
                raise ValueError("starts must lie near the data, but a component got no rows")
            mixture, previous = _m_step(X, resp, prior_count, prior_cov), resp
            try:
                log_p, resp = _e_step(X, mixture)
            except ValueError:
                raise ValueError("prior_count must be larger, as a component collapsed") from None
            if abs(resp - previous).max() < tolerance:
                break
        return log_p.sum(), mixture

    return max(map(climb, starts), key=lambda run: run[0])[1]


def _e_step(X: ArrayLike, mixture: Mixture) -> tuple[Array, Array]:
    """Return the log-densities, (N,), and the responsibilities, (K, N), by log-sum-exp."""
    weights, means, covs = mixture
    table = np.array([compute_log_p(X, mean, cov) for mean, cov in zip(means, covs, strict=True)])
    table += np.log(weights)[:, None]
    largest = table.max(axis=0)
    if largest.min(initial=0) == -np.inf:
        raise ValueError("X must lie near enough to a component for float64 to hold its distance")
    table -= largest
    totals = np.exp(table, out=table).sum(axis=0)
    table /= totals
    return largest + np.log(totals), table


def _m_step(X: Array, resp: Array, prior_count: float, prior_cov: Array) -> Mixture:
    counts = resp.sum(axis=1)
    means = resp @ X / counts[:, None]
    covs = np.empty((len(means), *prior_cov.shape))
    for mean, roots, cov in zip(means, np.sqrt(resp), covs, strict=True):
        A = X.T - mean[:, None]
        A *= roots
        np.matmul(A, A.T, out=cov)
    covs += prior_count * prior_cov
    covs /= (counts + prior_count)[:, None, None]
    return Mixture(counts / len(X), means, covs)


def _prior(count: float, cov: ArrayLike | None, dim: int) -> tuple[float, Array]:
    count = check.number("prior_count", count)
    if count < 0:
        raise ValueError(f"prior_count must be at least 0, not {count}")
    return count, np.eye(dim) if cov is None else check.covariance("prior_cov", cov, dim)


def _unpack(name: str, record: Mixture) -> Mixture:
    try:
        weights, means, covs = record
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a Mixture(weights, means, covs)") from None
    weights = check.positive(f"{name}.weights", weights, "K")
    check.probabilities(f"{name}.weights", weights)
    means = check.finite(f"{name}.means", means, len(weights), "D")
    covs = check.real(f"{name}.covs", covs, *means.shape, means.shape[1])
    return Mixture(weights, means, np.array([check.covariance(f"{name}.covs", c) for c in covs]))
