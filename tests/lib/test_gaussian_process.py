import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import lib
from tests.lib.oracles import close


def readings(n, dim):
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (n, dim))
    return X, np.sin(X).sum(axis=1) + 0.2 * rng.normal(size=n), rng.uniform(1, 2, dim)


@pytest.mark.parametrize(("n", "m", "dim"), [(1, 1, 1), (7, 4, 3), (30, 50, 2)])
def test_kernel_posterior_and_likelihood_match_scikit_learn(n, m, dim):
    X, y, lengths = readings(n, dim)
    X_new = np.random.default_rng(1).normal(size=(m, dim))
    kernel = 1.5**2 * kernels.RBF(lengths)
    theirs = GaussianProcessRegressor(kernel, alpha=0.3**2, optimizer=None).fit(X, y)
    mean, cov = lib.gp_posterior(X_new, X, y, 1.5, lengths, 0.3)
    close(lib.rbf_kernel(X_new, X, 1.5, lengths), kernel(X_new, X))
    close(mean, theirs.predict(X_new))
    close(cov, theirs.predict(X_new, return_cov=True)[1], atol=1e-12)
    close(lib.log_marginal_likelihood(X, y, 1.5, lengths, 0.3), theirs.log_marginal_likelihood())


def test_the_posterior_is_the_joint_normal_conditioned_on_the_readings():
    X, y, lengths = readings(8, 2)
    joint = lib.rbf_kernel(X, X, 1.5, lengths) + np.diag([0.09] * 5 + [0] * 3)
    mean, cov = lib.gp_posterior(X[5:], X[:5], y[:5], 1.5, lengths, 0.3)
    expected = lib.condition(y[:5], range(5), np.zeros(8), joint)
    close(mean, expected[0])
    close(cov, expected[1], atol=1e-12)


def test_the_fit_reaches_the_peak_that_scikit_learn_finds():
    X, y, lengths = readings(40, 2)
    kernel = 1.5**2 * kernels.RBF(lengths) + kernels.WhiteKernel(0.3**2)
    theirs = GaussianProcessRegressor(kernel, alpha=0).fit(X, y)
    amplitude, lengths, noise = lib.fit_kernel(X, y, 1.5, lengths, 0.3)
    close([amplitude**2, *lengths, noise**2], np.exp(theirs.kernel_.theta), rtol=1e-3)


def test_readings_without_noise_are_fitted_and_interpolated():
    X = np.linspace(0, 6, 60)[:, None]
    y = np.sin(X[:, 0])
    mean, _ = lib.gp_posterior([[1.0]], X, y, *lib.fit_kernel(X, y, 1, [1], 0.1))
    close(mean, np.sin([1.0]), rtol=1e-5)


def test_a_singular_kernel_matrix_is_refused_and_gets_no_jitter():
    with pytest.raises(ValueError, match=r"^noise must be larger"):
        lib.log_marginal_likelihood(np.zeros((2, 1)), [1, 1], 1, [1], 1e-12)


def test_no_new_points_give_an_empty_posterior():
    mean, cov = lib.gp_posterior(np.empty((0, 1)), [[0]], [1], 1, [1], 1)
    assert (mean.shape, cov.shape) == ((0,), (0, 0))
