"""What lab04's rubric must do beyond accepting its own answers and naming its own mistakes."""

import pytest

from lib.rubrics import lab04
from lib.rubrics.kit.specimens import define
from tests.lib.rubrics.mistakes import edited
from tests.lib.rubrics.test_rubrics import marks_lost

ONE_DRAW_AT_A_TIME = """
import torch

def sample_wishart(n, df, scale):
    factor = torch.linalg.cholesky(scale)
    sums = []
    for _ in range(n):
        Y = factor @ torch.randn(len(scale), df)
        sums.append(Y @ Y.T)
    return sums
"""


def test_a_loop_over_sums_of_outer_products_gets_the_marks_for_whole_df():
    assert marks_lost(lab04.sample_wishart, define(ONE_DRAW_AT_A_TIME, "sample_wishart")) == {
        "real"
    }


@pytest.mark.parametrize(
    "edits",
    [
        {"tril(-1)": "triu(1)", "torch.arange(D)": "torch.arange(D).flip(0)"},
        {"cholesky(scale) @ B": "cholesky(scale).float() @ B.float()"},
    ],
    ids=["upper-triangle-from-the-far-end", "float32"],
)
def test_another_valid_sampler_gets_full_marks(edits):
    assert marks_lost(lab04.sample_wishart, edited(lab04.sample_wishart, edits)) == set()


@pytest.mark.parametrize(
    "edits",
    [
        {"randn(n, D, D)": "randn(D, D)"},
        {"sample((n,))": "sample()"},
        {"randn(n, D, D)": "randn(n, 1, 1).expand(n, D, D)"},
        {"torch.arange(D)": "torch.arange(D).clamp(max=1)"},
    ],
    ids=["shared-normals", "shared-diagonal", "one-normal-a-draw", "right-only-in-2-d"],
)
def test_a_near_miss_that_is_not_on_the_list_fails(edits):
    answer = edited(lab04.sample_wishart, edits)
    assert marks_lost(lab04.sample_wishart, answer) == {"whole", "real"}


def test_a_wrong_normaliser_keeps_the_marks_for_the_other_terms():
    answer = edited(lab04.wishart_log_p, {"math.log(2)": "math.log(3)"})
    assert marks_lost(lab04.wishart_log_p, answer) == {"right", "robust"}


def test_a_density_in_float32_gets_full_marks():
    answer = edited(
        lab04.wishart_log_p,
        {"D = len": "precisions, scale = precisions.float(), scale.float(); D = len"},
    )
    assert marks_lost(lab04.wishart_log_p, answer) == set()
