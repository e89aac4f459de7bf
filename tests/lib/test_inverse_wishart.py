import numpy as np
import pytest
from scipy import stats

import lib
from tests.lib import oracles
from tests.lib.oracles import close, follows, spd


@pytest.mark.parametrize(("n", "dim"), [(3, 1), (3, 4), (200, 4), (130, 12), (3, 13), (2, 400)])
def test_log_density_matches_scipy(n, dim):
    df, scale = dim + 2.5, spd(dim)
    batch = lib.sample_inverse_wishart(n, df + dim, scale, np.random.default_rng(0))
    expected = stats.invwishart.logpdf(np.moveaxis(batch, 0, -1), df, scale)
    close(lib.inverse_wishart_log_p(batch, df, scale), expected)
    close(lib.inverse_wishart_log_p(batch[0], df, scale), expected[0])


@pytest.mark.parametrize(
    ("condition", "size", "rtol"), [(10, 1, 1e-13), (10, 1e-150, 1e-13), (1e10, 1, 1e-6)]
)
def test_log_density_is_as_accurate_as_the_conditioning_allows(condition, size, rtol):
    scale = spd(4, condition)
    batch = size * lib.sample_inverse_wishart(100, 9, scale, np.random.default_rng(0))
    expected = oracles.inverse_wishart_log_p(batch[0], 9, scale)
    close(lib.inverse_wishart_log_p(batch, 9, scale)[0], expected, rtol)


def test_in_one_dimension_it_is_an_inverse_gamma():
    close(lib.inverse_wishart_log_p([[0.7]], 5, [[3.0]]), stats.invgamma.logpdf(0.7, 2.5, 0, 1.5))


def test_the_jacobian_links_it_to_the_wishart():
    precision, scale = spd(3, seed=1), spd(3)
    close(
        lib.wishart_log_p(precision, 5, np.linalg.inv(scale)) - lib.inverse_log_jacobian(precision),
        stats.invwishart.logpdf(np.linalg.inv(precision), 5, scale),
    )


@pytest.mark.parametrize(("dim", "df"), [(1, 0.5), (3, 3.5), (13, 15)])
def test_draws_have_the_chi_squared_forms_of_an_inverse_wishart(dim, df):
    rng, scale = np.random.default_rng(0), spd(dim, 100)
    draws = lib.sample_inverse_wishart(10_000, df, scale, rng)
    inverses = np.linalg.inv(draws)
    for a in rng.normal(size=(3, dim)):
        assert follows(a @ scale @ a / (draws @ a @ a), stats.chi2(df - dim + 1))
        assert follows(inverses @ a @ a / (a @ np.linalg.inv(scale) @ a), stats.chi2(df))


def test_posterior_is_proportional_to_prior_times_likelihood():
    X, mean = np.random.default_rng(0).normal(size=(7, 3)), np.ones(3)
    posterior = lib.covariance_posterior(X, mean, 4, spd(3))

    def log_ratio(cov):
        joint = stats.invwishart.logpdf(cov, 4, spd(3))
        joint += stats.multivariate_normal.logpdf(X, mean, cov).sum()
        return joint - stats.invwishart.logpdf(cov, *posterior)

    close(log_ratio(spd(3, seed=1)), log_ratio(3 * spd(3, seed=2)))
