import numpy as np
import pytest
from scipy.linalg import block_diag
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

import lib
from tests.lib.oracles import close, exact, rounded, spd


def journey(steps, dim, seen):
    rng = np.random.default_rng(0)
    fixes = rng.normal(size=(steps, seen))
    fixes[[0, 3, 4]] = np.nan
    F, H = rng.normal(size=(dim, dim)) / dim**0.5, rng.normal(size=(seen, dim))
    return fixes, rng.normal(size=dim), spd(dim), F, spd(dim, seed=1), H, spd(seen, seed=2)


@pytest.mark.parametrize(("dim", "seen"), [(1, 1), (4, 2), (2, 3)])
def test_the_filter_and_its_likelihood_match_statsmodels(dim, seen):
    fixes, mean, cov, F, Q, H, R = problem = journey(12, dim, seen)
    model = KalmanFilter(
        seen, dim, transition=F, state_cov=Q, design=H, obs_cov=R, selection=np.eye(dim)
    )
    model.bind(fixes)
    model.initialize_known(F @ mean, F @ cov @ F.T + Q)
    theirs, (means, covs) = model.filter(), lib.kalman_filter(*problem)
    close(means, theirs.filtered_state.T, rtol=1e-8)
    close(covs, theirs.filtered_state_cov.T, rtol=1e-8)
    close(lib.filter_log_likelihood(*problem), theirs.llf, rtol=1e-8)


def test_the_last_belief_is_the_joint_normal_conditioned_on_every_fix():
    fixes, mean, cov, F, Q, H, R = problem = journey(7, 3, 2)
    # Each state is a linear map of the start and the seven pushes.
    state, rows = np.eye(3, 24), []
    for t in range(7):
        state = F @ state + np.eye(3, 24, 3 * t + 3)
        rows.append(H @ state)
    A = np.vstack([*rows, state])
    joint_cov = A @ block_diag(cov, *[Q] * 7) @ A.T + block_diag(*[R] * 7, np.zeros((3, 3)))
    joint, seen = (A[:, :3] @ mean, joint_cov), np.flatnonzero(~np.isnan(fixes))
    expected_mean, expected_cov = lib.condition(fixes.flat[seen], seen, *joint)
    means, covs = lib.kalman_filter(*problem)
    close(means[-1], expected_mean[-3:])
    close(covs[-1], expected_cov[-3:, -3:])
    log_p = lib.compute_log_p([fixes.flat[seen]], *lib.marginal(seen, *joint))
    close(lib.filter_log_likelihood(*problem), log_p[0])


def test_a_vague_belief_survives_a_precise_fix():
    cov, H, R = 1e16 * spd(2), spd(2, seed=1), spd(2, seed=2)
    expected = (exact(cov) ** -1 + exact(H).T * exact(R) ** -1 * exact(H)) ** -1
    close(lib.update([1, 2], [0, 0], cov, H, R)[1], rounded(expected))


def test_a_known_state_and_a_singular_push_are_allowed():
    mean, cov = lib.predict([1, 2], np.zeros((2, 2)), [[1, 1], [0, 1]], [[0.25, 0.5], [0.5, 1]])
    close(mean, [3, 2])
    close(cov, [[0.25, 0.5], [0.5, 1]])


def test_with_no_fix_the_likelihood_is_one():
    fixes, *model = journey(5, 2, 1)
    assert lib.filter_log_likelihood(fixes * np.nan, *model) == 0
