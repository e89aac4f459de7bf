"""A release tries the rubric, and the notebook decides what the self-check holds."""

import os
import subprocess
import sys

import nbformat
import numpy as np
import pytest

from labkit.checking import storage
from lib import rubrics
from lib.rubrics.kit import Exercise, Marks, Mistake, numbers
from lib.rubrics.kit.publishing import publish
from tests.grader.tiny import cell


def squares(x):
    return np.sum(x**2)


def cubes(x):
    return np.sum(x**3)


def calls(rng):
    return [{"x": numbers(rng, size)} for size in (3, 5)]


def exercise(name="norm", **parts):
    marks = {"wide": Marks("wide", calls, needs=("right",)), "spare": Marks("spare", calls)}
    return Exercise(name, reference=squares, inputs=calls, marks=marks, **parts)


def published(folder, exercises, *tests):
    cells = [cell("code", test, f"t{n}", grade=True, points=1) for n, test in enumerate(tests)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "lab.ipynb")
    publish({each.name: each for each in exercises}, folder)
    return {name: list(sheet.requirements) for name, sheet in storage.load(folder).items()}


def test_the_test_cells_decide_the_exercises_their_order_and_their_requirements(tmp_path):
    assert list(
        published(
            tmp_path,
            map(exercise, "abc"),
            "lab.c.require(\n    c, 'wide'\n)",
            "# lab.b.require(b, 'right')\nlab.a.require(a)",
        ).items()
    ) == [("c", ["right", "wide"]), ("a", ["right"])]


CUBED = Mistake("cubes", "power", "You cube.", {"**2": "**3"})


@pytest.mark.parametrize(
    ("parts", "test", "reason"),
    [
        ({}, "lab.gone.require(gone)", "a test of gone, but its rubric has no gone"),
        ({}, "lab.norm.require(norm, 'fast')", "tests 'fast', but the rubric has only 'right'"),
        ({"answers": (squares, cubes)}, "", "right answer cubes does not pass"),
        ({"mistakes": (Mistake("same", "", "No.", {"x**2": "x*x"}),)}, "", "same loses no marks"),
        ({"mistakes": (Mistake("stale", "", "No.", {"y": "z"}),)}, "", "'y' must occur once"),
        (
            {"mistakes": (CUBED, Mistake("twin", "twin", "Other words.", base=cubes))},
            "",
            "twin does not get its own message. It is told: You cube.",
        ),
        ({"number": 1}, "lab.second.require(f)\nlab.norm.require(f)", "after number 2"),
    ],
)
def test_a_faulty_rubric_is_refused_with_the_reason(tmp_path, parts, test, reason):
    exercises = [exercise(**parts), exercise("second", number=2)]
    with pytest.raises(ValueError, match=reason):
        published(tmp_path, exercises, test or "lab.norm.require(norm)")
    assert not (tmp_path / storage.FILE_NAME).exists()


def test_a_lab_that_tests_a_missing_rubric_is_refused(tmp_path):
    published(tmp_path, [exercise()], "lab.norm.require(norm)")
    with pytest.raises(ValueError, match="has none for it"):
        rubrics.publish(tmp_path)


def test_a_notebook_inside_a_course_gets_that_courses_rubric(tmp_path):
    for name in ("nbgrader_config.py", "lib/rubrics/lab03.py", "autograded/someone/lab03/data"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()

    def imported():
        command = [sys.executable, "-c", "from lib.rubrics import lab03; print(lab03.__file__)"]
        variables = {name: value for name, value in os.environ.items() if name != "GRADER_COURSE"}
        folder = tmp_path / "autograded/someone/lab03"
        return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)

    assert imported().stdout.strip() == str(tmp_path / "lib/rubrics/lab03.py")
    (tmp_path / "lib/rubrics/lab03").mkdir()
    (tmp_path / "lib/rubrics/lab03/__init__.py").touch()
    assert "are both its rubric. Remove one." in imported().stderr
