"""Lab 6's classes are built from each other, yet one mistake costs marks once."""

from pathlib import Path

import nbformat
import pytest

from labkit.checking.assess import assess
from labkit.reports import Report
from lib import rubrics
from lib.rubrics import lab06
from tests.lib.rubrics.mistakes import mistaken

NOTEBOOK = Path(__file__).parents[3] / "source/lab06/inverse_wishart.ipynb"
IMPORTS = """
import torch
from torch.distributions import Transform, TransformedDistribution, Wishart, constraints
"""
JACOBIAN = "-(dim + 1) * torch.logdet(precision)"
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
    losers = set()
    for exercise in rubrics.exercises("lab06"):
        for requirement in exercise.marks:
            try:
                exercise.require(names[exercise.name], requirement)
            except AssertionError:
                losers.add(exercise.name)
    return losers


def self_check(exercise, answer):
    return Report(exercise.name, assess(answer, exercise.public))


@pytest.mark.parametrize(
    ("edits", "culprit"),
    [
        ({JACOBIAN: "-2 * dim * precision.logdet()"}, "inverse_log_jacobian"),
        ({JACOBIAN: f"({JACOBIAN}).item()"}, "inverse_log_jacobian"),
        ({f"return {JACOBIAN}": "raise NotImplementedError()"}, "inverse_log_jacobian"),
        ({WAY_BACK: "1 / y"}, "MatrixInverseTransform"),
        ({f"return {WAY_BACK}": "raise NotImplementedError()"}, "MatrixInverseTransform"),
        ({"def _inverse": "def inverse"}, "MatrixInverseTransform"),
        ({"inverse_log_jacobian(x)": "inverse_log_jacobian(y)"}, "MatrixInverseTransform"),
    ],
)
def test_a_fault_that_the_distribution_inherits_costs_marks_only_where_it_was_made(edits, culprit):
    names = notebook(edits)
    assert exercises_that_lose_marks(names) == {culprit}
    report = self_check(lab06.InverseWishart, names["InverseWishart"])
    assert not report.passed
    assert report.findings[0].code == "earlier-exercise"
    assert f"`{culprit}`" in report.findings[0].message


@pytest.mark.parametrize(
    ("way", "fault"),
    [
        ("", {"return torch.linalg.inv(x)": "return 1 / x"}),
        ("", {"return torch.linalg.inv(x)": "raise NotImplementedError()"}),
        (".inv", {WAY_BACK: "y"}),
        (".inv", {WAY_BACK: "torch.linalg.inv(y.detach())"}),
    ],
)
def test_inverting_the_scale_with_a_wrong_transform_costs_marks_once(way, fault):
    names = notebook(fault | {BASE: f"MatrixInverseTransform(){way}(scale)"})
    assert exercises_that_lose_marks(names) == {"MatrixInverseTransform"}


def test_a_gradient_cut_before_a_wrong_transform_still_costs_its_mark():
    names = notebook({WAY_BACK: "y", BASE: "MatrixInverseTransform().inv(scale.detach())"})
    outcomes = self_check(lab06.InverseWishart, names["InverseWishart"]).outcomes
    assert [name for name, outcome in outcomes.items() if not outcome.met] == ["gradients"]


def test_the_stand_in_for_a_wrong_jacobian_is_a_tensor():
    edits = {JACOBIAN: "precision.logdet()", "log_jacobian(x)": "log_jacobian(x).clone()"}
    assert exercises_that_lose_marks(notebook(edits)) == {"inverse_log_jacobian"}


@pytest.mark.parametrize("edits", [{BASE: "-scale"}, {"super().__init__": "print"}])
def test_an_error_that_merely_names_a_shape_gets_no_advice_on_shapes(edits):
    finding = self_check(lab06.InverseWishart, notebook(edits)["InverseWishart"]).findings[0]
    assert finding.code == "raises"
    assert "Write down the shape" not in finding.message


def test_a_fault_of_the_distributions_own_is_named_behind_a_wrong_transform():
    names = notebook({WAY_BACK: "1 / y", BASE: "scale"})
    assert exercises_that_lose_marks(names) == {"MatrixInverseTransform", "InverseWishart"}
    report = self_check(lab06.InverseWishart, names["InverseWishart"])
    assert [finding.code for finding in report.findings] == ["inverse-scale"]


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


@pytest.mark.parametrize(
    ("exercise", "names"),
    [
        (lab06.inverse_log_jacobian, ("counts-every-entry", "flips-the-jacobian")),
        (lab06.InverseWishart, ("leaves-the-scale-uninverted", "gives-the-mean-as-mode")),
        (lab06.covariance_posterior, ("forgets-the-mean", "forgets-the-prior", "adds-half-of-n")),
    ],
)
def test_several_mistakes_at_once_are_all_named(exercise, names):
    answer, mistakes = mistaken(exercise, *names)
    messages = {finding.message for finding in self_check(exercise, answer).findings}
    assert messages == {mistake.message for mistake in mistakes}
