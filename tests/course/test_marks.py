"""The labs' notebooks get the right marks, from `grader` and from stock nbgrader alike."""

import shutil
import subprocess
import sys

import pytest

from grader.course import CONFIG_FILE, Course
from grader.demo.synthetic import model_answers, submit
from grader.records.marks import lab_marks
from labkit.checking.assess import assess
from lib import rubrics
from lib.rubrics.kit.specimens import define
from tests.course.labs import LABS, ROOT, notebook, notebook_path, points


def run(folder, *command):
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def nth_of_each(lab, kind):
    """One student for each n, who has the nth answer or mistake of every exercise."""
    students = {}
    for exercise in rubrics.exercises(lab):
        for n, specimen in enumerate(getattr(exercise, kind)):
            students.setdefault(f"{kind}-{n}", {})[exercise] = specimen
    return students


def hand_in(folder, lab, students):
    """Submit the blank and these students, and return the marks that each must get."""
    released, model = notebook_path("release", lab), model_answers(notebook("source", lab))
    submit(released, {}, folder / "submitted" / "blank" / lab)
    expected = {"blank": dict.fromkeys(points(lab), 0)}
    for student, specimens in students.items():
        cells = {exercise.name: exercise.source(s) for exercise, s in specimens.items()}
        submit(released, model | cells, folder / "submitted" / student / lab)
        expected[student] = dict(points(lab))
        for exercise in specimens if student.startswith("mistakes") else ():
            outcomes = assess(define(cells[exercise.name], exercise.name), exercise.public)
            lost = [
                f"{exercise.name}-{name}" for name, outcome in outcomes.items() if not outcome.met
            ]
            expected[student] |= dict.fromkeys(lost, 0)
    return expected


def recorded(course, lab):
    with course.gradebook() as gradebook:
        return {
            row.student_id: {grade.name: grade.auto_score for grade in row.notebooks[0].grades}
            for row in gradebook.assignment_submissions(lab)
        }


@pytest.mark.parametrize("lab", LABS)
def test_grader_gives_the_marks_and_diagnoses_that_the_self_check_foretells(lab, tmp_path):
    shutil.copytree(ROOT / "source" / lab, tmp_path / "source" / lab)
    shutil.copy(ROOT / CONFIG_FILE, tmp_path)
    mistaken = nth_of_each(lab, "mistakes")
    expected = hand_in(tmp_path, lab, {"model": {}} | nth_of_each(lab, "answers") | mistaken)
    run(tmp_path, "grader", "grade", lab)

    course = Course.load(tmp_path)
    assert recorded(course, lab) == expected
    with course.gradebook() as gradebook:
        told = {s: mark.status for s, mark in lab_marks(course, gradebook, lab).students.items()}
    assert {status.reason for status in told.values()} == {""}
    for student, mistakes in mistaken.items():
        found = {(test.exercise, f.code) for test in told[student].tests for f in test.findings}
        assert found >= {(exercise.name, mistake.code) for exercise, mistake in mistakes.items()}


@pytest.mark.parametrize("lab", ["lab01", "lab04"])
def test_stock_nbgrader_gives_the_same_marks(lab, tmp_path):
    shutil.copytree(ROOT / "source" / lab, tmp_path / "source" / lab)
    (tmp_path / CONFIG_FILE).touch()
    students = nth_of_each(lab, "answers") | nth_of_each(lab, "mistakes")
    expected = hand_in(
        tmp_path, lab, {name: students[name] for name in ("answers-1", "mistakes-3")}
    )
    run(tmp_path, "nbgrader", "generate_assignment", lab)
    run(tmp_path, "nbgrader", "autograde", lab)
    assert recorded(Course.load(tmp_path), lab) == expected


@pytest.mark.parametrize("lab", LABS)
def test_no_test_cell_gives_a_result_that_stock_nbgrader_would_read_as_a_score(lab):
    cells = notebook("source", lab).cells
    tests = [cell for cell in cells if cell.metadata.get("nbgrader", {}).get("grade")]
    assert all(cell.execution_count for cell in tests)
    assert {output.get("name") for cell in tests for output in cell.outputs} <= {"stdout"}
