import numpy as np
import pytest
from scipy import stats

import lib
from tests.lib.oracles import close, spd


def test_the_first_eigenvalue_belongs_to_the_axis_at_the_angle():
    cov = lib.cov_from_eigen(0.3, [0.25, 4])
    axis, across = np.array([np.cos(0.3), np.sin(0.3)]), np.array([-np.sin(0.3), np.cos(0.3)])
    close(cov @ axis, 0.25 * axis)
    close(cov @ across, 4 * across)


def test_ellipse_points_go_once_round_at_the_radius():
    mean, cov = np.array([1.0, -2.0]), spd(2)
    points = lib.ellipse_points(2000, mean, cov, radius=2.5)
    A = points - mean
    close(np.vecdot(A, A @ np.linalg.inv(cov)), np.full(2000, 2.5**2))
    assert np.array_equal(points[0], points[-1])
    signed_area = (A[:-1, 0] * A[1:, 1] - A[1:, 0] * A[:-1, 1]).sum() / 2
    close(signed_area, np.pi * 2.5**2 * np.sqrt(np.linalg.det(cov)), rtol=1e-5)


@pytest.mark.parametrize("dim", [1, 2, 7, 400])
@pytest.mark.parametrize("probability", [1e-30, 0.5, 0.95, 1 - 1e-12])
def test_coverage_radius_is_the_chi_quantile_and_coverage_undoes_it(probability, dim):
    radius = lib.coverage_radius(probability, dim)
    close(radius, stats.chi.ppf(probability, dim))
    close(lib.coverage(radius, dim), probability)


def test_coverage_has_its_closed_form_in_the_plane():
    close(lib.coverage(1), 1 - np.exp(-0.5))
    close(lib.coverage_radius(0.95), np.sqrt(-2 * np.log(0.05)))
