"""What a trial reports, and that it leaves the notebook as it found it."""

import subprocess
import sys

import numpy as np
import pytest

from labkit.checking.answer import Answer
from labkit.checking.assess import assess
from lib.rubrics import lab01
from lib.rubrics.kit import Exercise
from lib.rubrics.kit.right_versions import RightVersions
from tests.lib.rubrics.kit.notebooks import notebook, self_check, sheets

BEGIN = "### BEGIN SOLUTION"


def test_what_was_printed_and_raised_on_the_failing_input_is_kept(capsys):
    lines = "print('D is', len(sigma)); assert len(sigma) != 3, 'three'"
    names = notebook("lab01", log_normalizer={BEGIN: lines})
    outcome = self_check("lab01", names, "log_normalizer")["right"]
    assert outcome.printed == "D is 3\n"
    assert (outcome.error.type, outcome.error.line) == ("AssertionError", lines)
    assert capsys.readouterr().out == ""


def test_a_blank_method_is_named():
    names = notebook(
        "lab06",
        InverseWishart={"def mode(self):": "def mode(self):\n        raise NotImplementedError"},
    )
    sheet = sheets("lab06")["InverseWishart"]
    [finding] = assess(names["InverseWishart"], sheet)["mode"].findings
    assert "`InverseWishart.mode` is not written" in finding.message


@pytest.mark.parametrize(
    "wrapping",
    ["lambda s, f={0}: f(s)", "(lambda f: lambda *a: f(*a))({0})", "functools.partial({0})"],
)
def test_a_wrapped_function_is_checked_as_part_of_its_notebook(wrapping):
    names = notebook("lab01", log_normalizer={BEGIN: "D"})
    exec(f"log_normalizer = {wrapping.format('log_normalizer')}", names)
    answer = Answer(names["log_normalizer"], sheets("lab01")["log_normalizer"])
    assert answer.notebook_names()["D"] == "missing"


class Deadline(BaseException):
    pass


def test_a_deadline_passes_through_and_everything_is_put_back():
    names = notebook("lab01", compute_log_p={BEGIN: "raise Deadline"})
    names["Deadline"] = Deadline

    def state():
        hooks = sys.gettrace(), sys.getprofile(), sys.stdout
        return hooks, dict(names), names["log_normalizer"].__code__, np.geterr()

    before, right = state(), RightVersions([lab01.log_normalizer])
    sheet = sheets("lab01")["compute_log_p"]
    answer = Answer(names["compute_log_p"], sheet, right.descriptions, right.ask)
    with pytest.raises(Deadline):
        answer.attempt(sheet.requirements["right"].cases)
    assert state() == before


def test_an_input_with_gaps_does_not_count_as_changed():
    exercise = Exercise("f", reference=np.nansum, inputs=lambda rng: [{"x": np.array([1, np.nan])}])
    assert exercise.unmet(np.nansum) == []
    assert exercise.unmet(lambda x: np.nan_to_num(x, copy=False).sum()) == ["right"]


def test_a_numpy_lab_never_imports_torch():
    program = """
import sys
from tests.lib.rubrics.kit.notebooks import lost, notebook, self_check
names = notebook("lab03", marginal="def marginal(indices, mean, cov): pass")
assert set(lost("lab03", names)) == {"marginal"}
self_check("lab03", names, "condition")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
