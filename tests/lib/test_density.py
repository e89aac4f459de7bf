import threading
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

import lib
from tests.lib import oracles
from tests.lib.oracles import close, spd

LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[::-1, ::2],
    "float32": np.float32,
    "integer": lambda X: X.astype(int),
}
# Each kernel, with one block and with several, the last of them short.
SHAPES = [(1, 1), (11, 3), (50_001, 2), (4_001, 12), (6_154, 13), (5, 70), (9, 200), (400, 261)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("n", "dim"), SHAPES)
def test_log_densities_match_scipy_and_leave_their_arguments_alone(n, dim, layout):
    rng = np.random.default_rng(0)
    X = LAYOUTS[layout](3 * rng.normal(size=(n, dim)))
    mean, cov = rng.normal(size=dim), spd(dim)
    variances = cov.diagonal()
    before = [array.copy() for array in (X, mean, cov)]
    full = stats.multivariate_normal.logpdf(
        X, mean, stats.Covariance.from_cholesky(np.linalg.cholesky(cov))
    )
    diagonal = stats.norm.logpdf(X, mean, np.sqrt(variances)).sum(axis=1)
    close(lib.compute_log_p(X, mean, cov), np.reshape(full, n))
    close(lib.compute_log_p(X, mean, np.diag(variances)), diagonal)
    close(lib.compute_log_p_diag(X, mean, variances), diagonal)
    close(lib.standard_normal_log_p(X), stats.norm.logpdf(X.astype(float)).sum(axis=1))
    assert all(map(np.array_equal, before, (X, mean, cov)))


@pytest.mark.parametrize("dim", [3, 14])
@pytest.mark.parametrize(
    ("condition", "offset", "spread", "rtol"),
    [(10, 0, 1, 1e-13), (10, 1e8, 1, 1e-13), (10, 0, 1e100, 1e-13), (1e10, 0, 1, 1e-6)],
    ids=["plain", "offset", "far-tail", "ill-conditioned"],
)
def test_log_density_is_as_accurate_as_the_conditioning_allows(
    dim, condition, offset, spread, rtol
):
    rng = np.random.default_rng(1)
    cov, mean = spd(dim, condition), offset + rng.normal(size=dim)
    X = mean + spread * lib.sample_mvn(30, np.zeros(dim), cov, rng)
    expected = [oracles.normal_log_p(x, mean, cov) for x in X[:2]]
    close(lib.compute_log_p(X, mean, cov)[:2], expected, rtol)
    close(lib.compute_log_p(X[:2], mean, cov), expected, rtol)


def test_units_do_not_matter():
    X, units = np.array([[1.0, 2.0, 3.0]]), np.array([1e-100, 1, 1e100])
    rescaled = lib.compute_log_p(X * units, np.zeros(3), spd(3) * np.outer(units, units))
    close(rescaled, lib.compute_log_p(X, np.zeros(3), spd(3)))


def test_log_normalizer_is_right_where_the_determinant_underflows():
    close(lib.log_normalizer(0.1 * np.eye(400)), -200 * np.log(0.2 * np.pi))


def test_a_finite_row_beyond_float64_gets_minus_infinity_and_spares_the_others():
    log_p = lib.compute_log_p([[1e308, 1e308], [-1e308, 0]], [-1e308, 0], spd(2))
    assert log_p[0] == -np.inf
    close(log_p[1], lib.log_normalizer(spd(2)))


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_threads_keep_to_the_blas_limit_change_no_value_and_end_with_the_call(limit, monkeypatch):
    X, mean, cov = np.random.default_rng(0).normal(size=(100_001, 10)), np.ones(10), spd(10)
    expected = np.concatenate([lib.compute_log_p(rows, mean, cov) for rows in np.array_split(X, 9)])
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: (started.append(self), start(self)))
    with threadpool_limits(limit):
        close(lib.compute_log_p(X, mean, cov), expected, rtol=1e-14)
        assert min(limit - 1, 1) <= len(started) < limit
        for row in range(0, 16_000, 4_000):
            spoilt = X.copy()
            spoilt[50_000 + row] = np.nan
            with pytest.raises(ValueError, match=r"^X must be finite"):
                lib.compute_log_p(spoilt, mean, cov)
    assert not any(thread.is_alive() for thread in started)


def test_no_rows_give_no_values():
    assert lib.compute_log_p(np.empty((0, 20)), np.zeros(20), spd(20)).shape == (0,)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dim", [3, 20])
def test_memory_beyond_the_result_does_not_grow_with_n(dim, layout):
    def extra(n):
        X, mean, cov = LAYOUTS[layout](np.ones((n, dim))), np.zeros(dim), spd(dim)
        tracemalloc.start()
        result = lib.compute_log_p(X, mean, cov)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - result.nbytes

    with threadpool_limits(1):  # Each thread has its own block.
        assert extra(200_000) < extra(50_000) + 50_000
