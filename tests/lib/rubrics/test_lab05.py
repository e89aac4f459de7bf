"""What lab05's rubric must do beyond accepting its own answers and naming its own mistakes."""

import numpy as np
import pytest
from scipy import stats

from lib.rubrics import lab05
from lib.rubrics.lab05.sample_normal_wishart import pairs
from tests.lib.rubrics.mistakes import edited
from tests.lib.rubrics.test_rubrics import marks_lost

POSTERIOR, SAMPLER = lab05.normal_wishart_posterior, lab05.sample_normal_wishart


@pytest.mark.parametrize(
    ("edits", "lost"),
    [
        ({"A.T @ A": "N * torch.cov(X.T, correction=0)"}, set()),
        ({"A.T @ A": "X.T @ X - N * torch.outer(average, average)"}, {"robust"}),
        ({"N, average =": "X = X.float().double(); N, average ="}, {"robust"}),
        ({"df + N": "df + N - 1"}, {"mean"}),
    ],
    ids=["torch-cov", "half-centred", "float32", "df-off-by-one"],
)
def test_a_slip_in_the_update_costs_only_its_own_marks(edits, lost):
    assert marks_lost(POSTERIOR, edited(POSTERIOR, edits)) == lost


@pytest.mark.parametrize("joint", [False, True])
def test_the_laws_hold_for_many_pairs_drawn_with_scipy(joint):
    rng = np.random.default_rng(0)
    call = pairs(rng, 30_000, 3, joint)
    n, mean, kappa, df, scale = call.inputs.values()
    precisions = stats.wishart(df, scale).rvs(n, rng)
    noise = np.linalg.cholesky(np.linalg.inv(kappa * precisions)) @ rng.normal(size=(n, 3, 1))
    assert not call.rule.wrong_parts(call.rule.read([mean + noise[..., 0], precisions]))
    assert call.rule.wrong_parts(call.rule.read([mean + 1.1 * noise[..., 0], precisions]))


@pytest.mark.parametrize(
    ("edits", "lost"),
    [
        ({"tensor(df)": "tensor(df - 1)"}, {"apart", "together"}),
        ({"tensor(df)": "tensor(df + 1)"}, {"apart", "together"}),
        ({"randn(n, len(mean), 1)": "randn(len(mean), 1).expand(n, -1, 1)"}, {"apart", "together"}),
        ({"(kappa * precisions)": "(kappa * precisions[0])"}, {"apart", "together"}),
        ({"(kappa * precisions)": "(kappa * precisions.roll(1, 0))"}, {"together"}),
    ],
    ids=["df-low", "df-high", "shared-noise", "first-precision", "neighbour's-precision"],
)
def test_a_sampler_that_is_nearly_right_fails(edits, lost):
    assert marks_lost(SAMPLER, edited(SAMPLER, edits)) == lost


def test_a_predictive_in_float32_gets_full_marks():
    edits = {"D = len": "X, mean, scale = X.float(), mean.float(), scale.float(); D = len"}
    assert marks_lost(lab05.predictive_log_p, edited(lab05.predictive_log_p, edits)) == set()


def test_an_evidence_in_float32_gets_full_marks():
    edits = {"2 * scale": "2 * scale.float()", "tensor(df / 2)": "tensor(df / 2).float()"}
    assert marks_lost(lab05.log_evidence, edited(lab05.log_evidence, edits)) == set()
