"""Every argument of every public function, spoilt in each way that applies to it."""

import inspect

import numpy as np
import pytest

import lib
from tests.lib.oracles import close, spd

MATRIX = np.array([[1.0, 0.5], [0.5, 1.0]])
PRIOR = lib.NormalWishart(np.zeros(2), 1.0, 3.0, MATRIX)
BAD_MATRICES = [
    [[1, 0.5], [0.4, 1]],
    [[1, 2], [2, 1]],
    [[1, 1], [1, 1]],
    [[1, 0], [0, -1]],
    [[1, 0], [0, 0]],
    [[1, 0], [0, np.inf]],
    [[1, np.nan], [0.5, 1]],
    [[1, np.inf], [np.inf, 1]],
    np.ones((2, 3)),
    np.ones((0, 0)),
    [1, 1],
    1.0,
    None,
]
NOT_SEMIDEFINITE = [matrix for i, matrix in enumerate(BAD_MATRICES) if i not in (2, 4)]
MIXTURE = lib.Mixture([1.0], [[0, 0]], [MATRIX])
BAD_ROWS = [[[0, np.nan]], [[0, np.inf]], [0, 0], np.zeros((2, 2, 2)), [[0, 0], [0]], [[1j, 0]]]
# Argument names: a good value, and bad ones.
ARGUMENTS = {
    "sigma cov scale precision corr prior_cov R": (MATRIX, BAD_MATRICES),
    "X Z log_p": (np.ones((3, 2)), [*BAD_ROWS, [["0", "1"]]]),
    "mean": ([0, 0], [[0], [0, 0, 0], [[0, 0]], [0, np.nan], 0.0]),
    "variances eigenvalues scales priors lengths": (
        [1, 2],
        [[1, 0], [1, -1], [1, np.nan], [[1, 2]], []],
    ),
    "factor": (np.linalg.cholesky(MATRIX), [*BAD_MATRICES, MATRIX, [[0.6, 0.8], [0, 1]]]),
    "df": (1.5, [1, -3, np.nan, np.inf, [3, 4], "3"]),
    "eta radius amplitude noise tolerance": (1.0, [0, -1, np.nan]),
    "angle": (0.0, [np.nan, [0, 1]]),
    "probability": (0.5, [-0.1, 1, 95, np.nan]),
    "n": (2, [-1, 2.5, (2,)]),
    "dim": (2, [0, 2.5]),
    "rng": (np.random.default_rng(0), [0, None]),
    "indices": ([1], [[2], [-3], [0, 0], [1, -1], [0.5], [True], 1]),
    "values": ([0.5], [[0, 0], [np.nan], 0.5, [[[0.5]]]]),
    "validate": (True, []),
    "A B X_new": (np.ones((3, 2)), BAD_ROWS),
    "y": ([1, 2, 4], [[1, 2], [1, 2, np.nan], [[1], [2], [4]]]),
    "resp": ([[1, 0], [0.5, 0.5], [0, 1]], [[[1, 0]] * 3, [[1, 1]] * 3, [[2, -1]] * 3, [[1]]]),
    "starts": ([[[1, 2]]], [[[1, 2]], [[[1, np.nan]]], np.ones((0, 1, 2)), [[[1, 1], [1e4, 0]]]]),
    "prior_count": (1.0, [-1, np.nan]),
    "max_steps": (2, [0, 2.5]),
    "mixture": (
        MIXTURE,
        [None, MIXTURE._replace(weights=[2]), MIXTURE._replace(means=[0, 0])]
        + [MIXTURE._replace(covs=[matrix]) for matrix in BAD_MATRICES],
    ),
    "F H": (MATRIX, BAD_ROWS),
    "Q": (MATRIX, NOT_SEMIDEFINITE),
    "fix": ([0, 0], [[0], [0, np.nan]]),
    "fixes": ([[0, 0], [np.nan, np.nan]], BAD_ROWS),
    "prior belief": (
        PRIOR,
        [None, PRIOR[:3], PRIOR._replace(kappa=0), PRIOR._replace(df=1), PRIOR._replace(mean=[0])]
        + [PRIOR._replace(scale=matrix) for matrix in BAD_MATRICES],
    ),
}
VALUES = {name: values for names, values in ARGUMENTS.items() for name in names.split()}
FUNCTIONS = [f for name in lib.__all__ if inspect.isfunction(f := getattr(lib, name))]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_bad_argument_is_named(function):
    good = {name: VALUES[name][0] for name in inspect.signature(function).parameters}
    function(**good)
    for name in good:
        may_be_singular = name == "cov" and function.__module__ == "lib.kalman"
        for bad in VALUES["Q" if may_be_singular else name][1]:
            if bad is None and name == "prior_cov":  # That is its default.
                continue
            with pytest.raises(ValueError, match=rf"^{name}(\.\w+)? must"):
                function(**good | {name: bad})


@pytest.mark.parametrize("bad", BAD_MATRICES[:8])
def test_one_bad_matrix_in_a_large_batch_is_found(bad):
    batch = np.tile(MATRIX, (70_000, 1, 1))
    batch[-7] = bad
    with pytest.raises(ValueError, match=r"^precision must"):
        lib.wishart_log_p(batch, 3, MATRIX)


@pytest.mark.parametrize("dim", [2, 20])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_one_bad_entry_in_many_rows_is_found(bad, dim):
    X = np.zeros((30_000, dim))
    X[-7, -1] = bad
    with pytest.raises(ValueError, match=r"^X must be finite"):
        lib.compute_log_p(X, np.zeros(dim), spd(dim))


@pytest.mark.parametrize("dim", [2, 4, 10])
def test_a_covariance_fitted_to_too_few_rows_is_refused_however_it_rounds(dim):
    for X in np.random.default_rng(0).normal(size=(200, dim, dim)):
        with pytest.raises(ValueError, match=r"^sigma must be positive definite"):
            lib.compute_log_p(X, *lib.fit_gaussian(X))


def test_asymmetry_from_rounding_is_accepted():
    inverse = np.linalg.inv(spd(30, 1e10))
    assert not np.array_equal(inverse, inverse.T)
    close(
        lib.log_normalizer(inverse),
        -30 * np.log(2 * np.pi) - lib.log_normalizer(spd(30, 1e10)),
        rtol=1e-6,
    )
