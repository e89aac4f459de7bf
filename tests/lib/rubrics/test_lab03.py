"""lab03 marks the mean and the covariance apart."""

import pytest

from lib.rubrics import lab03
from tests.lib.rubrics.mistakes import mistaken
from tests.lib.rubrics.test_rubrics import marks_lost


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
    assert marks_lost(exercise, mistaken(exercise, name)) == lost
