import numpy as np
import pytest
from scipy import stats

import lib
from tests.lib import oracles
from tests.lib.oracles import close, follows, spd


def problem(n=9, dim=3):
    rng = np.random.default_rng(0)
    prior = lib.NormalWishart(rng.normal(size=dim), 0.7, dim + 1.5, spd(dim))
    return rng.normal(size=(n, dim)), prior


@pytest.mark.parametrize(
    ("offset", "condition", "rtol"), [(0, 10, 1e-12), (1e8, 10, 1e-12), (0, 1e10, 1e-6)]
)
def test_posterior_and_evidence_match_the_exact_formulas(offset, condition, rtol):
    X, prior = problem()
    X, prior = X + offset, prior._replace(mean=prior.mean + offset, scale=spd(3, condition))
    mean, scale, evidence = oracles.normal_wishart(X, prior)
    posterior = lib.normal_wishart_posterior(X, prior)
    assert (posterior.kappa, posterior.df) == (9.7, 13.5)
    close(posterior.mean, mean, rtol=1e-13)
    close(posterior.scale, scale, rtol)
    close(lib.log_evidence(X, prior), evidence, rtol)


def test_data_1e8_from_the_prior_mean_keep_their_own_scatter():
    X, prior = problem()
    _, scale, evidence = oracles.normal_wishart(X + 1e8, prior)
    close(lib.normal_wishart_posterior(X + 1e8, prior).scale, scale, rtol=1e-6)
    close(lib.log_evidence(X + 1e8, prior), evidence, rtol=1e-8)


@pytest.mark.parametrize("dim", [1, 3, 400])
def test_prior_plus_likelihood_minus_posterior_is_the_evidence(dim):
    X, prior = problem(dim=dim)
    mean, precision = np.ones(dim), spd(dim, seed=1)
    cov = np.linalg.inv(precision)

    def log_p(belief):
        normal = lib.compute_log_p([mean], belief.mean, cov / belief.kappa)[0]
        return normal + lib.wishart_log_p(precision, belief.df, belief.scale)

    joint = log_p(prior) + lib.compute_log_p(X, mean, cov).sum()
    close(joint - log_p(lib.normal_wishart_posterior(X, prior)), lib.log_evidence(X, prior))


def test_one_at_a_time_equals_batch_and_the_predictives_add_up_to_the_evidence():
    X, prior = problem()
    belief, total = lib.normal_wishart_posterior(X[:0], prior), lib.log_evidence(X[:0], prior)
    for x in X:
        total += lib.predictive_log_p([x], belief)[0]
        belief = lib.normal_wishart_posterior([x], belief)
    close(total, lib.log_evidence(X, prior))
    for stepwise, batch in zip(belief, lib.normal_wishart_posterior(X, prior), strict=True):
        close(stepwise, batch)


@pytest.mark.parametrize("spread", [1, 1e100])
@pytest.mark.parametrize("dim", [1, 3, 400])
def test_predictive_is_the_student_t(dim, spread):
    X, (mean, kappa, df, scale) = problem(dim=dim)
    shape = np.linalg.inv(scale) * (kappa + 1) / (kappa * (df - dim + 1))
    expected = stats.multivariate_t.logpdf(X * spread, mean, shape, df - dim + 1)
    close(lib.predictive_log_p(X * spread, (mean, kappa, df, scale)), expected)


def test_a_certain_belief_predicts_with_the_normal():
    X, prior = problem()
    certain = lib.NormalWishart(prior.mean, 1e14, 1e14, prior.scale / 1e14)
    expected = stats.multivariate_normal.logpdf(X, prior.mean, np.linalg.inv(prior.scale))
    close(lib.predictive_log_p(X, certain), expected)


@pytest.mark.parametrize("dim", [3, 13])
def test_each_sampled_mean_is_normal_given_its_own_precision(dim):
    directions, prior = problem(2, dim)
    means, precisions = lib.sample_normal_wishart(10_000, prior, np.random.default_rng(0))
    A = means - prior.mean
    q = prior.kappa * np.einsum("ni,nij,nj->n", A, precisions, A)
    assert follows(q, stats.chi2(dim))
    for a in directions:
        assert follows(precisions @ a @ a / (a @ prior.scale @ a), stats.chi2(prior.df))
        spread = np.sqrt(a @ np.linalg.inv(prior.scale) @ a / (prior.kappa * 2.5))
        assert follows(A @ a, stats.t(2.5, scale=spread))
