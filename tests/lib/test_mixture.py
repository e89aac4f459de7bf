import numpy as np
import pytest
from scipy import stats
from sklearn.mixture import GaussianMixture

import lib
from tests.lib.oracles import close, spd


def clusters(dim, seed=0):
    """Return 90 points from three overlapping components, and the mixture that they came from."""
    rng = np.random.default_rng(seed)
    covs = np.array([spd(dim, seed=k) for k in range(3)])
    truth = lib.Mixture(np.array([2, 3, 4]) / 9, rng.normal(size=(3, dim)) * 4 / dim**0.5, covs)
    parts = [lib.sample_mvn(round(90 * w), m, c, rng) for w, m, c in zip(*truth, strict=True)]
    return np.vstack(parts), truth


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("dim", [1, 4, 13])
def test_five_steps_of_em_match_scikit_learn(dim):
    X, truth = clusters(dim)
    start = {"weights_init": [1 / 3] * 3, "precisions_init": [np.eye(dim)] * 3}
    theirs = GaussianMixture(
        3, tol=0, reg_covar=0, max_iter=5, init_params="random", means_init=truth.means, **start
    ).fit(X)
    ours = lib.fit_mixture(X, [truth.means], tolerance=1e-300, max_steps=5)
    close(ours.weights, theirs.weights_, rtol=1e-8)
    close(ours.means, theirs.means_, rtol=1e-8)
    close(ours.covs, theirs.covariances_, rtol=1e-8)
    close(lib.mixture_log_p(X, ours), theirs.score_samples(X), rtol=1e-8)
    close(lib.responsibilities(X, ours), theirs.predict_proba(X), atol=1e-8)


def test_no_step_lowers_the_likelihood():
    X, _ = clusters(2)
    resp, scores = np.random.default_rng(0).dirichlet(np.ones(3), len(X)), []
    for _ in range(30):
        mixture = lib.m_step(X, resp)
        resp = lib.responsibilities(X, mixture)
        scores.append(lib.mixture_log_p(X, mixture).sum())
    assert (np.diff(scores) > 0).all()


def test_a_far_point_keeps_a_finite_density_and_goes_to_the_widest_component():
    mixture = lib.Mixture([0.75, 0.25], [[0.0], [0.0]], [[[1.0]], [[4.0]]])
    close(lib.mixture_log_p([[1e3]], mixture), np.log(0.25) + stats.norm.logpdf([1e3], scale=2))
    close(lib.responsibilities([[1e3]], mixture), [[0, 1]])
    with pytest.raises(ValueError, match=r"^X must lie near"):
        lib.responsibilities([[1e200]], mixture)


def test_the_prior_gives_the_mode_of_a_normal_wishart_posterior():
    (X, _), count, guess = clusters(2), 3.0, spd(2)
    prior = lib.NormalWishart(np.zeros(2), 1e-12, count + 2, np.linalg.inv(count * guess))
    posterior = lib.normal_wishart_posterior(X, prior)
    fit = lib.m_step(X, np.ones((len(X), 1)), count, guess)
    close(fit.covs[0], np.linalg.inv((posterior.df - 2) * posterior.scale))


def test_a_collapse_is_refused_and_a_prior_prevents_it():
    X, starts = [[0.0], [1.0], [2.0], [50.0]], [[[1.0], [50.0]]]
    with pytest.raises(ValueError, match="collapsed"):
        lib.fit_mixture(X, starts)
    close(lib.fit_mixture(X, starts, prior_count=1).covs.ravel(), [3 / 4, 1 / 2])


def test_the_likeliest_run_is_kept_wherever_it_stands():
    X = np.add.outer([0, 10, 20], [-1.0, 0, 1]).reshape(-1, 1)
    good, bad = [[0], [10], [20]], [[-1], [1], [15]]
    for starts in ([good, bad, bad], [bad, good, bad], [bad, bad, good]):
        close(lib.fit_mixture(X, starts, prior_count=1, max_steps=20).means, good, atol=1e-9)
