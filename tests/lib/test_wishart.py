import numpy as np
import pytest
from scipy import stats

import lib
from tests.lib import oracles
from tests.lib.oracles import close, exact, follows, spd


@pytest.mark.parametrize(("n", "dim"), [(3, 1), (3, 4), (200, 4), (130, 12), (3, 13), (2, 400)])
def test_log_density_matches_scipy(n, dim):
    df, scale = dim + 2.5, spd(dim)
    batch = lib.sample_wishart(n, df + dim, scale, np.random.default_rng(0))
    expected = stats.wishart.logpdf(np.moveaxis(batch, 0, -1), df, scale)
    close(lib.wishart_log_p(batch, df, scale), expected)
    close(lib.wishart_log_p(batch[0], df, scale), expected[0])


def test_a_batch_of_several_axes_and_blocks_gives_each_matrix_its_own_value():
    batch = lib.sample_wishart(6_000, 12, spd(10), np.random.default_rng(0)).reshape(3, -1, 10, 10)
    log_p = lib.wishart_log_p(batch, 12, spd(10))
    assert log_p.shape == (3, 2_000)
    close(log_p[:, ::333], lib.wishart_log_p(batch[:, ::333], 12, spd(10)))


@pytest.mark.parametrize(
    ("condition", "size", "rtol"), [(10, 1, 1e-13), (10, 1e150, 1e-13), (1e10, 1, 1e-6)]
)
def test_log_density_is_as_accurate_as_the_conditioning_allows(condition, size, rtol):
    scale = spd(4, condition)
    batch = size * lib.sample_wishart(100, 9, scale, np.random.default_rng(0))
    expected = float(oracles.wishart_log_p(exact(batch[0]), 9, exact(scale)))
    close(lib.wishart_log_p(batch, 9, scale)[0], expected, rtol)


def test_in_one_dimension_it_is_a_gamma():
    close(lib.wishart_log_p([[0.7]], 0.5, [[3.0]]), stats.gamma.logpdf(0.7, 0.25, scale=6))


@pytest.mark.parametrize(("dim", "df"), [(1, 0.5), (3, 3.5), (13, 15)])
def test_draws_have_the_chi_squared_forms_of_a_wishart(dim, df):
    rng, scale = np.random.default_rng(0), spd(dim, 100)
    draws = lib.sample_wishart(10_000, df, scale, rng)
    inverses = np.linalg.inv(draws)
    assert np.array_equal(draws, draws.mT)
    for a in rng.normal(size=(3, dim)):
        assert follows(draws @ a @ a / (a @ scale @ a), stats.chi2(df))
        assert not follows(draws @ a @ a / (a @ scale @ a), stats.chi2(df + 1))
        assert follows(a @ np.linalg.inv(scale) @ a / (inverses @ a @ a), stats.chi2(df - dim + 1))


@pytest.mark.parametrize("offset", [0, 1e8])
def test_posterior_adds_the_scatter_to_the_inverse_scale_in_one_step_or_many(offset):
    X, mean = np.random.default_rng(0).normal(size=(7, 3)) + offset, np.full(3, offset)
    df, scale = lib.precision_posterior(X, mean, 4, spd(3))
    assert df == 11
    close(scale, np.linalg.inv(np.linalg.inv(spd(3)) + (X - mean).T @ (X - mean)))
    belief = (4, spd(3))
    for rows in np.split(X, [0, 1, 4]):
        belief = lib.precision_posterior(rows, mean, *belief)
    assert belief[0] == df
    close(belief[1], scale)
