"""lab03 marks the mean and the covariance apart, and charges for a mistake once."""

import pytest

from lib.rubrics import lab03
from lib.rubrics.kit.specimens import define
from tests.lib.rubrics.mistakes import mistaken
from tests.lib.rubrics.test_rubrics import marks_lost, self_check

WRONG_MARGINALS = [
    "raise NotImplementedError()",
    "return mean[indices], cov[indices, indices]",
    "return mean[np.sort(indices)], cov[np.ix_(np.sort(indices), np.sort(indices))]",
]
CONDITION = """
import numpy as np
def marginal(indices, mean, cov):
    {marginal}
def condition(values, indices, mean, cov):
    rest = [i for i in range(len(mean)) if i not in indices]
    mean_a, cov_aa = marginal(rest, mean, cov)
    mean_b, cov_bb = marginal(indices, cov=cov, mean=mean)
    cov_ab = marginal([*rest, *indices], mean, cov)[1][: len(rest), len(rest) :]
    W = cov_ab @ np.linalg.inv(cov_bb)
    return mean_a + W @ (values - mean_b), cov_aa {sign} W @ cov_ab.T
"""


@pytest.mark.parametrize("marginal", WRONG_MARGINALS)
def test_a_wrong_marginal_costs_nothing_in_condition(marginal):
    function = define(CONDITION.format(marginal=marginal, sign="-"), "condition")
    assert marks_lost(lab03.condition, function) == set()
    assert self_check(lab03.condition, function).findings[0].code == "earlier-exercise"


@pytest.mark.parametrize("marginal", WRONG_MARGINALS)
def test_a_wrong_marginal_does_not_hide_a_mistake_in_condition(marginal):
    function = define(CONDITION.format(marginal=marginal, sign="+"), "condition")
    assert marks_lost(lab03.condition, function) == {"cov"}


@pytest.mark.parametrize(
    ("exercise", "name", "lost"),
    [
        (lab03.fit_gaussian, "divides-by-n-minus-1", {"cov", "robust"}),
        (lab03.fit_gaussian, "changes-its-input", {"robust"}),
        (lab03.class_probabilities, "ignores-the-priors", {"priors"}),
        (lab03.class_probabilities, "leaves-log-space", {"robust"}),
        (lab03.marginal, "pairs-the-indices", {"cov", "order"}),
        (lab03.marginal, "sorts-the-indices", {"order"}),
        (lab03.condition, "forgets-to-centre", {"mean", "order"}),
        (lab03.condition, "keeps-the-covariance", {"cov"}),
        (lab03.condition, "sorts-the-indices", {"order"}),
    ],
)
def test_a_mistake_keeps_the_marks_for_what_is_right(exercise, name, lost):
    assert marks_lost(exercise, mistaken(exercise, name)[0]) == lost


@pytest.mark.parametrize(
    ("exercise", "names"),
    [
        (lab03.fit_gaussian, ("divides-by-n-minus-1", "forgets-to-centre")),
        (lab03.class_probabilities, ("scales-the-logs", "forgets-to-normalise")),
        (lab03.condition, ("forgets-to-centre", "shifts-backwards", "grows-the-covariance")),
    ],
)
def test_several_mistakes_at_once_are_all_named(exercise, names):
    function, mistakes = mistaken(exercise, *names)
    said = {finding.message for finding in self_check(exercise, function).findings}
    assert said == {mistake.message for mistake in mistakes}
