"""Lab 7's sampler is judged by its distribution, and its supplied chain reaches the posterior."""

from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pytest
import torch
from scipy import stats

import lib
from labkit.checking.answer import Answer
from labkit.checking.assess import assess
from labkit.checking.verdict import decide
from labkit.reports import Report
from lib.rubrics import lab07
from lib.rubrics.lab07.sample_lkj_cholesky import lkj_law
from tests.lib.rubrics.mistakes import edited, mistaken

NOTEBOOK = Path(__file__).parents[3] / "source/lab07/lkj_priors.ipynb"
SAMPLER = lab07.sample_lkj_cholesky


def unmet(sheet, answer):
    return [k for k, r in sheet.requirements.items() if not decide(Answer(answer, sheet), r).met]


def codes(sheet, answer):
    return [finding.code for finding in Report(sheet.name, assess(answer, sheet)).findings]


def test_the_biased_sampler_of_torch_2_13_fails_by_its_distribution_even_with_no_ban():
    answer = mistaken(SAMPLER, "calls-torch")
    assert unmet(replace(SAMPLER.hidden, banned=()), answer) == ["right"]
    assert codes(replace(SAMPLER.public, banned=()), answer) == ["biased-rows"]


@pytest.mark.parametrize(
    "edits",
    [
        {"2 * eta + dim": "2 * eta + 1 + dim"},
        {"2 * eta + dim": "2 * eta - 1 + dim"},
        {"2 * eta": "eta"},
        {"Chi2(dfs)": "Chi2(dfs.floor())"},
        {".sample((n,))": ".sample()"},
        {"randn(n, dim, dim)": "randn(n, 1, dim).expand(n, dim, dim)"},
        {"return rows /": "rows[1::2] = rows[::2]; return rows /"},
    ],
    ids=["df+1", "df-1", "eta-once", "whole-df", "one-chi2", "rows-share-normals", "repeats"],
)
def test_a_near_miss_of_the_sampler_fails_on_public_and_hidden_inputs(edits):
    answer = edited(SAMPLER, edits)
    assert "right" in unmet(SAMPLER.public, answer)
    assert "right" in unmet(SAMPLER.hidden, answer)


@pytest.mark.parametrize(("dim", "eta"), [(2, 0.7), (3, 1.0), (5, 3.5)])
def test_the_law_accepts_the_correlations_of_scipys_wishart(dim, eta):
    n = 20_000
    covs = stats.wishart(2 * eta + dim - 1, np.eye(dim)).rvs(n, random_state=0)
    factors = np.linalg.cholesky(covs)
    law = lkj_law(n, dim, eta)
    assert not law.wrong_parts(law.read(factors / np.linalg.norm(factors, axis=2, keepdims=True)))


@pytest.mark.parametrize(
    "result",
    ["123.4 + likelihood + on_scales + on_corr", "(likelihood + on_scales + on_corr).float()"],
)
def test_the_posterior_may_have_any_constant_or_be_float32(result):
    answer = edited(lab07.log_posterior, {"likelihood + on_scales + on_corr": result})
    assert unmet(lab07.log_posterior.hidden, answer) == []


def test_a_slip_in_the_prior_on_the_scales_keeps_the_marks_for_the_likelihood():
    answer = mistaken(lab07.log_posterior, "misses-a-bracket")
    assert unmet(lab07.log_posterior.hidden, answer) == ["priors"]


def test_a_likelihood_without_the_scales_in_its_determinant_loses_its_marks():
    edits = {"return likelihood": "return len(X) * scales.log().sum(-1) + likelihood"}
    assert "likelihood" in unmet(lab07.log_posterior.hidden, edited(lab07.log_posterior, edits))


def test_a_density_may_be_a_tensor_that_holds_one_number():
    answer = edited(lab07.lkj_log_p, {"+ constant": "+ constant[None]"})
    assert unmet(lab07.lkj_log_p.hidden, answer) == []


@pytest.fixture
def notebook():
    """The model answers and the supplied sampler, with the notebook's settings."""
    names = {"torch": torch, "MultivariateNormal": torch.distributions.MultivariateNormal}
    for cell in nbformat.read(NOTEBOOK, 4).cells:
        supplied = cell.source.startswith(("def metropolis", "def factor_log_jacobian"))
        if supplied or cell.metadata.get("nbgrader", {}).get("solution"):
            exec(cell.source.partition("with labkit")[0], names)
    dtype, threads = torch.get_default_dtype(), torch.get_num_threads()
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield names
    torch.set_default_dtype(dtype)
    torch.set_num_threads(threads)


def test_the_chain_agrees_at_d_3_with_draws_from_the_prior_weighted_by_the_likelihood(notebook):
    """The weighted draws need no Jacobian. Leaving out any of the chain's moves these moments."""
    X, rng, n = np.array([[0.9, 0.6, -0.8], [-1.1, -0.4, 0.3]]), np.random.default_rng(0), 200_000
    factors, scales = lib.sample_lkj_cholesky(n, 3, 1.5, rng), np.abs(rng.normal(size=(n, 3)))
    roots = scales[..., None] * factors
    q = (np.linalg.solve(roots, X.T[None]) ** 2).sum(axis=(1, 2))
    weights = np.exp(-q / 2) / np.linalg.det(roots) ** len(X)

    def moments(scales, corr, weights=None):
        r = corr[:, [1, 2, 2], [0, 0, 1]]
        return np.average(np.hstack([scales, r, r**2]), axis=0, weights=weights)

    def target(s, R):
        return notebook["log_posterior"](torch.tensor(X), s, R, 1.5, 1.0)

    chains = notebook["metropolis"](target, torch.ones(3), step=0.35, chains=400, steps=700)
    kept = (part[notebook["WARM_UP"] :].flatten(0, 1).numpy() for part in chains)
    assert moments(*kept) == pytest.approx(
        moments(scales, factors @ factors.mT, weights), abs=0.015
    )
