import numpy as np
import pytest
from scipy import stats

import lib
from tests.lib.oracles import close, exact, follows, mp, spd


def exact_log_p(corr, eta):
    """Lewandowski, Kurowicka and Joe's normaliser, a product of beta functions."""
    dim, eta, volume = len(corr), mp.mpf(eta), 0
    for k in range(1, dim):
        a = eta + mp.mpf(k - 1) / 2
        volume += k * ((2 * a - 1) * mp.log(2) + mp.log(mp.beta(a, a)))
    log_det = 0 if np.array_equal(corr, np.eye(dim)) else mp.log(mp.det(exact(corr)))
    return float((eta - 1) * log_det - volume)


def correlations(cov):
    scales = np.sqrt(cov.diagonal())
    return cov / np.outer(scales, scales)


@pytest.mark.parametrize("eta", [1e-12, 0.5, 1, 4.5, 1000, 4e5, 1e9])
def test_log_density_matches_the_exact_formula(eta):
    for corr in (correlations(spd(2)), correlations(spd(6)), np.eye(3), np.eye(400)):
        close(lib.lkj_log_p(corr, eta), exact_log_p(corr, eta), rtol=1e-11)


def test_log_density_is_accurate_at_condition_1e10():
    corr = correlations(spd(5, 1e10))
    close(lib.lkj_log_p([corr] * 100, 3), [exact_log_p(corr, 3)] * 100, rtol=1e-6)


def test_small_cases_have_their_known_densities():
    assert lib.lkj_log_p([[1]], 2) == lib.lkj_cholesky_log_p([[1]], 2) == 0
    close(lib.lkj_log_p([[1, 0.3], [0.3, 1]], 2.5), stats.beta.logpdf(0.3, 2.5, 2.5, -1, 2))
    close(lib.lkj_log_p(np.eye(3), 1), -np.log(np.pi**2 / 2))  # The elliptope's volume.


@pytest.mark.parametrize("validate", [True, False])
@pytest.mark.parametrize("dim", [2, 5, 20])
def test_the_density_over_the_factor_adds_the_jacobian(dim, validate):
    L = lib.sample_lkj_cholesky(120, dim, 2, np.random.default_rng(0)).reshape(4, 30, dim, dim)
    jacobian = sum((dim - 1 - i) * np.log(L[..., i, i]) for i in range(dim))
    log_p = lib.lkj_cholesky_log_p(L, 1.7, validate=validate)
    close(log_p, lib.lkj_log_p(L @ L.mT, 1.7) + jacobian)


@pytest.mark.parametrize(("dim", "eta"), [(2, 0.5), (3, 1), (5, 3), (13, 1)])
def test_every_sampled_correlation_has_its_beta_distribution(dim, eta):
    L = lib.sample_lkj_cholesky(10_000, dim, eta, np.random.default_rng(0))
    corr, a = L @ L.mT, eta - 1 + dim / 2
    close(corr.diagonal(0, 1, 2), np.ones((10_000, dim)))
    assert not np.triu(L, 1).any()
    for i, j in zip(*np.tril_indices(dim, -1), strict=True):
        assert follows(corr[:, i, j], stats.beta(a, a, -1, 2))


def test_cov_from_scales_undoes_the_split_into_scales_and_correlations():
    covs = np.array([spd(3, seed=seed) for seed in range(2)])
    scales, corr = np.sqrt(covs.diagonal(0, 1, 2)), [correlations(cov) for cov in covs]
    close(lib.cov_from_scales(scales, corr), covs)
    close(lib.cov_from_scales(scales[0], corr[0]), covs[0])
