"""The Ellipse rule judges the curve, and not the way in which it was traced."""

from dataclasses import replace

import numpy as np
import pytest

from labkit.rules import Ellipse, Unreadable

COUNT = 40
CENTRE = np.array([1.5, -0.7])
MATRIX = np.array([[3.0, 1.2], [1.2, 1.0]])
RULE = Ellipse(CENTRE, MATRIX, COUNT)
CHOLESKY = np.linalg.cholesky(MATRIX)
EIGENVALUES, EIGENVECTORS = np.linalg.eigh(MATRIX)
CLOSED = np.linspace(0, 2 * np.pi, COUNT)
OPEN = np.linspace(0, 2 * np.pi, COUNT, endpoint=False)


def traced(angles=CLOSED, factor=CHOLESKY, centre=CENTRE):
    return centre + np.column_stack([np.cos(angles), np.sin(angles)]) @ factor.T


def codes(points, rule=RULE):
    reading = rule.read(points.astype(float))
    return [rule.explain(part, reading).code for part in rule.wrong_parts(reading)]


@pytest.mark.parametrize("start", [0, 1, np.pi, -np.pi / 2, 100])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("angles", [CLOSED, OPEN], ids=["closed", "open"])
def test_an_outline_may_start_anywhere_and_run_either_way(angles, direction, start):
    assert codes(traced(start + direction * angles)) == []


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_eigenvectors_may_have_either_sign_and_order(order, signs):
    assert codes(traced(factor=(EIGENVECTORS * np.sqrt(EIGENVALUES) * signs)[:, order])) == []


def test_points_may_be_evenly_spaced_as_seen_from_the_centre():
    rays = traced(OPEN, np.eye(2), centre=0)
    distances = np.linalg.norm(np.linalg.solve(CHOLESKY, rays.T), axis=0)
    assert codes(CENTRE + rays / distances[:, None]) == []


@pytest.mark.parametrize("seed", range(20))
def test_a_cholesky_outline_in_float32_passes_at_any_size_and_tilt(seed):
    rng = np.random.default_rng(seed)
    size = 10 ** rng.uniform(-1, 3)
    axes = np.linalg.qr(rng.normal(size=(2, 2))).Q * size * [1, rng.uniform(0.05, 1)]
    centre, matrix = size * rng.normal(size=2), axes @ axes.T
    points = traced(factor=np.linalg.cholesky(matrix), centre=centre).astype(np.float32)
    assert codes(points, Ellipse(centre, matrix, COUNT)) == []


@pytest.mark.parametrize("turns", [0.25, 0.5, 0.75, 0.9, 1.25, 2])
def test_an_arc_or_a_second_lap_fails_on_its_outline_alone(turns):
    assert codes(traced(turns * CLOSED)) == ["outline"]


@pytest.mark.parametrize(
    "angles",
    [
        np.random.default_rng(0).permutation(OPEN),
        np.concatenate([OPEN[:20], OPEN[:19:-1]]),
        np.linspace(0, 360, COUNT),
    ],
    ids=["shuffled", "two-halves", "degrees"],
)
def test_scrambled_points_fail_on_their_outline_alone(angles):
    assert codes(traced(angles)) == ["outline"]


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (traced(centre=CENTRE + 0.01), ["centre"]),
        (traced(factor=1.01 * CHOLESKY), ["axes"]),
        (traced(factor=CHOLESKY.T), ["tilt"]),
        (traced(CLOSED / 2, MATRIX, centre=0), ["centre", "axes", "outline"]),
    ],
)
def test_each_wrong_part_is_named(points, expected):
    assert codes(points) == expected


def test_only_the_judged_parts_count():
    points = traced(factor=MATRIX)
    assert codes(points, replace(RULE, judged=("centre", "outline"))) == []
    assert codes(points, replace(RULE, judged=("shape",))) == ["axes"]


@pytest.mark.parametrize(
    "points",
    [
        np.zeros((COUNT, 2)),
        traced(factor=np.ones((2, 2))),
        traced() ** 3,
        np.column_stack([np.cosh(OPEN - 3), np.sinh(OPEN - 3)]),
        traced(np.arange(COUNT) * np.pi / 2),
        np.random.default_rng(0).normal(size=(COUNT, 2)),
    ],
    ids=["one-point", "line", "bent", "hyperbola", "four-corners", "cloud"],
)
def test_points_that_fix_no_ellipse_are_refused(points):
    with pytest.raises(Unreadable, match="do not lie on an ellipse"):
        RULE.read(points)


def test_nan_is_refused_with_the_reason():
    with pytest.raises(Unreadable, match="nan or inf"):
        RULE.read(traced(factor=CHOLESKY * np.nan))


def test_a_circle_is_described_with_no_tilt():
    reading = RULE.read(traced(factor=np.eye(2)))
    assert RULE.contrast("shape", reading).startswith("your ellipse has half-axes [1, 1], not")


def test_transposed_points_are_refused_with_the_reason():
    with pytest.raises(Unreadable, match=r"\(2, 40\).*\(40, 2\)"):
        RULE.read(traced().T)


def test_the_contrast_gives_half_axes_and_tilts():
    rule = Ellipse(CENTRE, np.diag([4.0, 1.0]), COUNT)
    reading = rule.read(traced(factor=np.diag([1.0, 3.0])))
    expected = "your ellipse has half-axes [3, 1] at 90°, not half-axes [2, 1] at 0°"
    assert rule.contrast("shape", reading) == expected
