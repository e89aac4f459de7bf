import numpy as np
import pytest
from scipy import stats

import lib
from tests.lib.oracles import close, exact, follows, mp, rounded, spd


@pytest.mark.parametrize("dim", [1, 3, 20])
def test_every_projection_of_the_draws_is_normal(dim):
    rng = np.random.default_rng(0)
    mean, cov = rng.normal(size=dim), spd(dim, 100)
    X = lib.sample_mvn(20_000, mean, cov, rng)
    for a in rng.normal(size=(4, dim)):
        assert follows(X @ a, stats.norm(a @ mean, np.sqrt(a @ cov @ a)))


def test_fit_matches_scipy():
    X = np.random.default_rng(0).normal(size=(11, 3))
    for ours, theirs in zip(lib.fit_gaussian(X), stats.multivariate_normal.fit(X), strict=True):
        close(ours, theirs)


def test_fit_and_scatter_lose_nothing_to_an_offset():
    X = np.random.default_rng(0).normal(size=(100_000, 2)) @ spd(2) + 1e8
    centred = X - 1e8  # Exact, since the two are within a factor of 2.
    mean, cov = lib.fit_gaussian(X)
    close(mean, centred.mean(axis=0) + 1e8, rtol=2e-16)
    close(cov, np.cov(centred.T, bias=True), rtol=1e-12)
    close(lib.scatter_matrix(X, [1e8, 1e8]), np.einsum("ni,nj", centred, centred))


def test_marginal_keeps_the_order_asked_for():
    mean, cov = lib.marginal([-1, 0], [1, 2, 3], [[4, 1, 2], [1, 5, 0], [2, 0, 6]])
    close(mean, [3, 1])
    close(cov, [[6, 2], [2, 4]])


def test_joint_is_marginal_times_conditional():
    rng = np.random.default_rng(0)
    mean, cov, X = rng.normal(size=5), spd(5), rng.normal(size=(4, 5))
    seen, rest = [3, 0], [1, 2, 4]
    means, conditional_cov = lib.condition(X[:, seen], seen, mean, cov)
    close(lib.condition(X[0, seen], seen, mean, cov)[0], means[0])
    log_p = lib.compute_log_p(X[:, seen], *lib.marginal(seen, mean, cov))
    log_p += lib.compute_log_p(X[:, rest] - means, np.zeros(3), conditional_cov)
    close(log_p, stats.multivariate_normal.logpdf(X, mean, cov))


def test_conditioning_on_nothing_changes_nothing_and_on_everything_leaves_nothing():
    mean, cov = lib.condition([], [], [1, 2], spd(2))
    close(mean, [1, 2])
    close(cov, spd(2))
    assert lib.condition([0, 0], [0, 1], [1, 2], spd(2))[1].shape == (0, 0)


def test_conditional_covariance_is_accurate_at_condition_1e10():
    cov = spd(4, 1e10)
    expected = rounded(mp.inverse(mp.inverse(exact(cov))[2:, 2:]))
    close(lib.condition([0, 0], [0, 1], np.zeros(4), cov)[1], expected, rtol=1e-6)


def test_a_fit_to_many_sorted_rows_is_accurate_and_finds_a_bad_last_row():
    X = np.sort(np.random.default_rng(0).normal(size=(25_001, 2)), axis=0)
    mean, cov = lib.fit_gaussian(X + 1e6)
    close(mean, X.mean(axis=0) + 1e6, rtol=1e-14)
    close(cov, np.cov(X.T, bias=True))
    X[-1] = np.inf
    with pytest.raises(ValueError, match=r"^X must be finite"):
        lib.fit_gaussian(X)
