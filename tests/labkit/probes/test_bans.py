"""A ban is about what runs, not how it is spelt."""

import textwrap

import pytest

from labkit.probes.calls import observe
from lib.rubrics import lab01, lab02, lab03, lab06
from lib.rubrics.kit.specimens import define

IMPORTS = """
import functools, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np, scipy.stats, torch
X, m, S = np.array([[1.0, 2], [3, 5], [4, 1]]), np.zeros(2), np.eye(2)
"""
DENSITY, SAMPLER, FIT = lab01.compute_log_p, lab02.sample_mvn, lab03.fit_gaussian
JACOBIAN = lab06.inverse_log_jacobian
MVN = "from numpy.random import multivariate_normal as mvn"


def broken(exercise, above, body):
    source = f"{IMPORTS}\n{above}\ndef f():\n{textwrap.indent(body, '    ')}"
    trial = {"name": "f", "call": "f()", "inputs": {}, "tensors": False, "names": {}}
    [seen] = observe(define(source, "f"), [trial | {"stand_ins": {}, "banned": exercise.banned}])
    assert "error" not in seen
    return seen["banned"]


@pytest.mark.parametrize(
    ("exercise", "above", "body"),
    [
        (SAMPLER, MVN, "mvn(m, S)"),
        (SAMPLER, "", f"{MVN}\nmvn(m, S)"),
        (SAMPLER, f"{MVN}\ndraw = functools.partial(mvn, m)", "draw(S)"),
        (SAMPLER, f"{MVN}\ntools = {{'a': mvn}}", "tools['a'](m, S)"),
        (SAMPLER, f"{MVN}\ndef helper(draw=mvn): draw(m, S)", "helper()"),
        (SAMPLER, f"{MVN}\nclass Kit:\n    def go(self): mvn(m, S)", "Kit().go()"),
        (SAMPLER, "", "np.random.default_rng().multivariate_normal(m, S)"),
        (SAMPLER, "", "getattr(np.random, 'multivariate_normal')(m, S)"),
        (SAMPLER, "draw = np.random.default_rng().multivariate_normal", "draw(m, S)"),
        (SAMPLER, "from scipy.stats import multivariate_normal as N", "N.rvs(m, S)"),
        (SAMPLER, "N = torch.distributions.MultivariateNormal", "N(torch.ones(2), torch.eye(2))"),
        (FIT, "", "torch.tensor(X).T.cov(correction=0)"),
        (FIT, "spread = np.cov", "spread(X.T)"),
        (FIT, "", "list(map(torch.cov, [torch.tensor(X)]))"),
        (FIT, "", "for _ in range(12_000): abs(1)\nnp.cov(X)"),
        (DENSITY, "", "t = threading.Thread(target=scipy.stats.norm.pdf, args=[0])\n"
         "t.start(); t.join()"),
        (DENSITY, "pool = ThreadPoolExecutor(1); pool.submit(int).result()",
         "pool.submit(lambda: scipy.stats.norm.pdf(0)).result(); pool.shutdown()"),
        (JACOBIAN, "from torch.autograd.functional import jacobian as J",
         "J(torch.sin, torch.ones(1))"),
    ],
)  # fmt: skip
def test_a_banned_function_is_seen_under_any_name(exercise, above, body):
    assert broken(exercise, above, body)


@pytest.mark.parametrize(
    ("exercise", "above", "body"),
    [
        (JACOBIAN, "jacobian = lambda P: P", "jacobian(S)"),
        (JACOBIAN, "def jacobian(P): return P", "jacobian(S)"),
        (JACOBIAN, "class Kit:\n    def jacobian(self): pass", "Kit().jacobian()"),
        (SAMPLER, "def multivariate_normal(): np.random.randn(2)", "multivariate_normal()"),
        (
            SAMPLER,
            "class Kit:\n    def multivariate_normal(s): pass",
            "Kit().multivariate_normal()",
        ),
        (SAMPLER, MVN, "if len(m) > 5: mvn(m, S)"),
        (SAMPLER, "", f"{MVN}\nnp.random.default_rng().normal(); scipy.stats.norm.rvs()"),
        (SAMPLER, "", "print('multivariate_normal')"),
        (FIT, "class Fit: cov = S", "cov = Fit().cov"),
        (DENSITY, "", "import scipy.stats\nunused = scipy.stats.norm.pdf"),
    ],
)
def test_a_students_own_names_and_code_that_does_not_run_break_no_ban(exercise, above, body):
    assert not broken(exercise, above, body)
