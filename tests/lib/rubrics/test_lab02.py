"""lab02 accepts other conventions, fails near misses, and charges for a mistake in one place."""

import pytest

from lib.rubrics import lab02
from lib.rubrics.kit.specimens import define
from tests.lib.rubrics.mistakes import mistaken
from tests.lib.rubrics.test_rubrics import marks_lost, self_check

SAMPLER = """
import numpy as np, torch
def sample_mvn(n, mean, cov):
    Z, L = torch.randn(n, len(mean)), torch.linalg.cholesky(cov)
    eigenvalues, U = torch.linalg.eigh(cov)
    return {}
"""


@pytest.mark.parametrize(
    "result",
    [
        "mean + Z @ (U * eigenvalues.sqrt()) @ U.T",
        "mean - Z @ (U * eigenvalues.sqrt()).flip(1).T",
        "mean.float() + Z.float() @ L.float().T",
        "[mean + L @ z for z in Z]",
        "mean + torch.distributions.Normal(0, 1).sample(Z.shape) @ L.T",
        "mean.numpy() + np.random.standard_normal(Z.shape) @ L.numpy().T",
    ],
)
def test_any_factor_and_any_source_of_noise_pass(result):
    function = define(SAMPLER.format(result), "sample_mvn")
    assert self_check(lab02.sample_mvn, function).passed
    assert marks_lost(lab02.sample_mvn, function) == set()


@pytest.mark.parametrize(
    "result",
    [
        "mean + 1.15 * Z @ L.T",
        "mean + 0.2 + Z @ L.T",
        "mean + (torch.rand(Z.shape) - 0.5) * 12**0.5 @ L.T",
        "mean + (Z + Z.roll(1, 0)) / 2**0.5 @ L.T",
        "mean + Z[Z[:, 0].argsort()] @ L.T",
        "mean + Z[:, :1].abs() * Z.sign() @ L.T",
    ],
    ids=["wide", "shifted", "matched-uniform", "autocorrelated", "sorted", "dependent"],
)
def test_a_sampler_that_is_nearly_right_fails(result):
    function = define(SAMPLER.format(result), "sample_mvn")
    assert "upright" in marks_lost(lab02.sample_mvn, function)


@pytest.mark.parametrize(
    ("exercise", "name", "lost"),
    [
        (lab02.cov_from_eigen, "turns-clockwise", {"tilted"}),
        (lab02.sample_mvn, "transposes-the-factor", {"tilted", "general"}),
        (lab02.sample_mvn, "rotates-first", {"tilted", "general"}),
        (lab02.sample_mvn, "reads-rows", {"general"}),
        (lab02.ellipse_points, "forgets-the-mean", {"outline"}),
        (lab02.ellipse_points, "draws-half", {"outline"}),
        (lab02.ellipse_points, "forgets-the-roots", {"shape", "radius"}),
        (lab02.ellipse_points, "ignores-the-radius", {"radius"}),
        (lab02.coverage_radius, "uses-math", {"batch"}),
    ],
)
def test_a_mistake_keeps_the_marks_for_what_is_right(exercise, name, lost):
    assert marks_lost(exercise, mistaken(exercise, name)) == lost
