"""Test matrices, and textbook formulas in 50-digit arithmetic that share no code with lib."""

import mpmath
import numpy as np
from scipy import stats

mp = mpmath.mp.clone()
mp.dps = 50


def spd(dim, condition=10.0, seed=0):
    """Return a symmetric positive definite matrix with this condition number and random axes."""
    axes = np.linalg.qr(np.random.default_rng(seed).normal(size=(dim, dim))).Q
    matrix = axes * np.geomspace(2, 2 / condition, dim) @ axes.T
    return (matrix + matrix.T) / 2


def exact(array):
    """Return a matrix, or a column for a vector, with exactly the array's values."""
    return mp.matrix(np.asarray(array, float).tolist())


def rounded(matrix):
    return np.array(matrix.tolist(), dtype=float)


def close(actual, expected, rtol=1e-10, atol=0.0):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol, equal_nan=False)


def follows(draws, distribution):
    """Say whether draws pass a Kolmogorov-Smirnov test that a right sampler fails once in 1e6."""
    return stats.kstest(draws, distribution.cdf, method="asymp").pvalue > 1e-6


def log_multigamma(a, dim):
    gammas = sum(mp.loggamma(a - mp.mpf(i) / 2) for i in range(dim))
    return gammas + dim * (dim - 1) * mp.log(mp.pi) / 4


def normal_log_p(x, mean, cov):
    a, cov = exact(x) - exact(mean), exact(cov)
    return float(-(mp.log(mp.det(2 * mp.pi * cov)) + (a.T * cov**-1 * a)[0]) / 2)


def wishart_log_p(precision, df, scale):
    """Take exact matrices, and return an exact number."""
    dim, df, ratio = scale.rows, mp.mpf(df), scale**-1 * precision
    kernel = (df - dim - 1) * mp.log(mp.det(precision)) - sum(ratio[i, i] for i in range(dim))
    return (kernel - df * mp.log(mp.det(2 * scale))) / 2 - log_multigamma(df / 2, dim)


def inverse_wishart_log_p(cov, df, scale):
    cov, scale = exact(cov), exact(scale)
    return float(wishart_log_p(cov**-1, df, scale**-1) - (cov.rows + 1) * mp.log(mp.det(cov)))


def normal_wishart(X, prior):
    """Return the posterior mean and scale and the log evidence, by the uncentred formulas."""
    (n, dim), rows, mean = X.shape, exact(X), exact(prior.mean)
    kappa, df, scale = mp.mpf(prior.kappa), mp.mpf(prior.df), exact(prior.scale)
    new_mean = (kappa * mean + rows.T * mp.ones(n, 1)) / (kappa + n)
    inverse = scale**-1 + kappa * mean * mean.T + rows.T * rows
    new_scale = (inverse - (kappa + n) * new_mean * new_mean.T) ** -1
    evidence = (
        log_multigamma((df + n) / 2, dim)
        - log_multigamma(df / 2, dim)
        + ((df + n) * mp.log(mp.det(new_scale)) - df * mp.log(mp.det(scale))) / 2
        + dim * (mp.log(kappa / (kappa + n)) - n * mp.log(mp.pi)) / 2
    )
    return rounded(new_mean)[:, 0], rounded(new_scale), float(evidence)
