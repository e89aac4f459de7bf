"""nbgrader's own commands and formgrader's buttons, with our configuration."""

import shutil
from pathlib import Path

import nbgrader
import pytest
from nbgrader.apps import NbGraderAPI

from tests.grader import tiny as t
from tests.grader.kinds import FULL

pytestmark = pytest.mark.usefixtures("one_pool")


def command(tiny, *arguments):
    process = tiny.start("nbgrader", *arguments)
    printed = process.communicate()[0]
    return process.returncode, printed


def buttons(tiny):
    course = tiny.course
    return NbGraderAPI(course.coursedir, config=course.config)


def test_nbgrader_gives_the_same_marks_and_pages_as_grader(tiny, tmp_path):
    (tiny.root / "gradebook.db").unlink()
    tiny.submit("imports-the-answer", total="from answers import total")
    tiny.write("submitted/renamed/sums/lab (1).ipynb", tiny.notebook())
    tiny.write("submitted/subfolder/sums/work/sums.ipynb", tiny.notebook())
    tiny.write("submitted/truncated/sums/sums.ipynb", '{"cells": [')
    twin = t.Tiny(shutil.copytree(tiny.root, tmp_path / "twin"))
    twin.grade()

    status, printed = command(tiny, "autograde", "sums")
    assert (status, "3 graded" in printed, "is cut short" in printed) == (1, True, True)
    assert "Traceback" not in printed
    assert not (tiny.root / "feedback").exists()
    assert buttons(tiny).generate_feedback("sums")["success"]
    assert tiny.statuses() == twin.statuses()
    assert all(tiny.page(student) == twin.page(student) for student in twin.statuses())
    assert tiny.scores("renamed") == tiny.scores("subfolder") == FULL
    assert tiny.scores("imports-the-answer")["total-right"] == 0


def test_the_buttons_grade_one_student_and_notice_a_resubmission(tiny):
    tiny.submit("resubmits", total=t.WRONG_TOTAL)
    tiny.submit("not-asked-for")
    assert buttons(tiny).autograde("sums", "resubmits")["success"]
    tiny.submit("resubmits")
    assert buttons(tiny).autograde("sums", "resubmits", force=False)["success"]
    result = buttons(tiny).generate_feedback("sums")
    assert not result["success"]
    assert "No feedback yet for not-asked-for" in result["log"]
    assert '"total-mark">5 / 5' in tiny.page("resubmits")
    assert tiny.statuses()["not-asked-for"].state == "pending"
    assert buttons(tiny).get_autograded_students("sums") == {"resubmits"}


def test_the_generate_button_keeps_the_release_when_it_fails(tiny):
    released = tiny.root / "release/sums/sums.ipynb"
    before = released.read_bytes()
    released.unlink()
    assert buttons(tiny).generate_assignment("sums")["success"]
    tiny.write("source/sums/sums.ipynb", "{")
    result = buttons(tiny).generate_assignment("sums")
    assert not result["success"]
    assert "not a readable notebook" in result["log"]
    assert released.read_bytes() == before


def test_the_generate_button_reports_the_manual_marks_that_it_removes(tiny):
    tiny.submit("marked-by-hand")
    tiny.grade()
    tiny.mark("marked-by-hand", "total-empty", 0.5)
    tiny.write_source("sums", [cell for cell in t.sums_cells() if cell.id != "total-empty"])
    assert "are now in removed-marks.log" in buttons(tiny).generate_assignment("sums")["log"]


def test_the_quickstart_lab_of_nbgrader_is_graded_unchanged(tiny):
    example = Path(nbgrader.__file__).parent / "docs/source/user_guide"
    shutil.copytree(example / "source/ps1", tiny.root / "source/ps1")
    shutil.copy(example / "source/header.ipynb", tiny.root / "source")
    tiny.configure('c.IncludeHeaderFooter.header = "source/header.ipynb"')
    assert tiny.release("ps1") == 0
    shutil.copytree(tiny.root / "source/ps1", tiny.root / "submitted/model/ps1")
    shutil.copytree(tiny.root / "release/ps1", tiny.root / "submitted/blank/ps1")
    shutil.copytree(tiny.root / "source/ps1", tiny.root / "submitted/one-of-two/ps1")
    (tiny.root / "submitted/one-of-two/ps1/problem2.ipynb").unlink()
    tiny.grade("ps1")

    tests = {
        "correct_squares": 1,
        "squares_invalid_input": 1,
        "correct_sum_of_squares": 0.5,
        "sum_of_squares_uses_squares": 0.5,
    }
    for student in ("model", "one-of-two"):
        assert tiny.scores(student, "ps1").items() >= tests.items()
    assert tiny.scores("model", "ps1")["part-a"] is None
    assert not any(tiny.scores("blank", "ps1").values())
    assert "`problem2.ipynb` was not handed in" in tiny.statuses("ps1")["one-of-two"].notes[0]
