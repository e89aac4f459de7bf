"""Lab 6's classes may be built from each other in many ways, and are checked method by method."""

from pathlib import Path

import nbformat
import pytest

from lib import rubrics
from lib.rubrics import lab06
from tests.lib.rubrics.test_rubrics import marks_lost, self_check

NOTEBOOK = Path(__file__).parents[3] / "source/lab06/inverse_wishart.ipynb"
IMPORTS = """
import torch
from torch.distributions import Transform, TransformedDistribution, Wishart, constraints
"""
WAY_BACK = "torch.linalg.inv(y)"
BASE = "precision_matrix=scale"


def notebook(edits):
    """What the model answers define, once some of their text is replaced."""
    cells = nbformat.read(NOTEBOOK, 4).cells
    text = "\n".join(c.source for c in cells if c.metadata.get("nbgrader", {}).get("solution"))
    for old, new in edits.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    names = {"__name__": "notebook"}
    exec(IMPORTS + text, names)
    return names


def exercises_that_lose_marks(names):
    exercises = rubrics.exercises("lab06")
    return {exercise.name for exercise in exercises if marks_lost(exercise, names[exercise.name])}


@pytest.mark.parametrize("edits", [{WAY_BACK: "y"}, {"def _inverse": "def inverse"}])
def test_the_check_leaves_the_students_transform_as_it_was(edits):
    names = notebook(edits)
    before = dict(vars(names["MatrixInverseTransform"]))
    self_check(lab06.InverseWishart, names["InverseWishart"])
    assert dict(vars(names["MatrixInverseTransform"])) == before


@pytest.mark.parametrize(
    "edits",
    [
        {BASE: "scale.inverse()"},
        {BASE: "MatrixInverseTransform()(scale)"},
        {"MatrixInverseTransform())": "[MatrixInverseTransform().inv])"},
        {"inverse_log_jacobian(x)": "-inverse_log_jacobian(y)"},
        {WAY_BACK: "torch.linalg.solve(y, torch.eye(y.shape[-1]))"},
        {WAY_BACK: "y.float().inverse()", BASE: "precision_matrix=scale.float()"},
    ],
)
def test_other_right_ways_get_full_marks(edits):
    assert exercises_that_lose_marks(notebook(edits)) == set()


def test_a_class_with_one_method_missing_is_not_called_unwritten():
    names = notebook({"inverse_log_jacobian(x)": "super().log_abs_det_jacobian(x, y)"})
    report = self_check(lab06.MatrixInverseTransform, names["MatrixInverseTransform"])
    assert [outcome.met for outcome in report.outcomes.values()] == [True, False, True]
    assert report.written
