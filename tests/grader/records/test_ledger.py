"""What formgrader's pages read from the gradebook."""

import json
from datetime import datetime, timedelta

import pytest
from nbgrader.apps import NbGraderAPI

from grader.labs import Lab
from grader.records.ledger import Ledger
from tests.grader import tiny as t

pytestmark = pytest.mark.usefixtures("one_pool")

LATE = "2030-01-02 08:00:00 UTC"


@pytest.fixture(scope="module")
def graded(new_tiny):
    tiny = new_tiny()
    tiny.configure(
        'c.AssignLatePenalties.plugin_class = "grader.late.DailyPenalty"',
        "c.DailyPenalty.percent_per_day = 20",
    )
    with tiny.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("sums", duedate="2030-01-01 09:00:00 UTC")
        gradebook.add_student("extended-by-nbgrader")
        with gradebook.db.no_autoflush:
            gradebook.add_submission("sums", "extended-by-nbgrader")
        gradebook.grant_extension("sums", "extended-by-nbgrader", days=1)
        ledger = Ledger(gradebook, Lab(tiny.course, "sums"))
        ledger.extend("extended", timedelta(1))
        ledger.extend_until("extended-to-a-date", datetime(2030, 1, 3))
        ledger.extend("resubmits", timedelta(1))
    for student in ("late", "resubmits"):
        tiny.submit(student, timestamp=LATE)
    tiny.grade()
    tiny.mark("resubmits", "mean-right", 1)
    tiny.mark("resubmits", "total-empty", 0.5)
    tiny.comment("resubmits", "mean", "Nearly.")
    tiny.write("submitted/resubmits/sums/sums.ipynb", "{")
    tiny.grade()
    before = formgrader(tiny)

    tiny.write_source("sums", [cell for cell in t.sums_cells() if cell.id != "total-empty"])
    for student in ("resubmits", "extended", "extended-by-nbgrader", "extended-to-a-date"):
        tiny.submit(student, timestamp=LATE)
    tiny.grade()
    return tiny, before


def formgrader(tiny):
    api = NbGraderAPI(tiny.course.coursedir, config=tiny.course.config)
    scores = {s["student"]: s["autograded"] and s["score"] for s in api.get_submissions("sums")}
    return scores, api.get_assignment("sums")["average_score"]


def test_work_that_is_not_graded_has_no_score_and_is_in_no_average(graded):
    _, (scores, average) = graded
    assert scores == {"late": 4, "resubmits": False}
    assert average == 5  # nbgrader averages the lab's own cells, and so takes no penalty off


def test_extensions_and_manual_marks_wait_for_work_that_can_be_graded(graded):
    tiny, _ = graded
    extended = dict.fromkeys(("extended", "extended-by-nbgrader", "extended-to-a-date"), 4)
    assert formgrader(tiny)[0] == extended | {"late": 3.2, "resubmits": 3}
    assert "Nearly." in tiny.page("resubmits")
    removed = json.loads((tiny.root / "removed-marks.log").read_text())
    assert (removed["cell"], removed["manual_score"]) == ("total-empty", 0.5)


def test_a_penalty_adds_no_cell_for_nbgraders_own_commands_to_miss_or_mark(graded):
    tiny, _ = graded
    with tiny.course.gradebook() as gradebook:
        assert gradebook.find_notebook("sums", "sums").task_cells == []
        late = gradebook.find_submission_notebook("sums", "sums", "late")
        assert sorted(grade.to_dict()["auto_score"] for grade in late.grades) == [-0.8, 2, 2]


def test_a_penalty_in_nbgraders_own_column_is_not_taken_twice(graded):
    tiny, _ = graded
    with tiny.course.gradebook() as gradebook:
        gradebook.find_submission_notebook("sums", "sums", "late").late_submission_penalty = 0.8
        gradebook.db.commit()
    assert tiny.statuses()["late"].state == "graded"
    with tiny.course.gradebook() as gradebook:
        late = gradebook.find_submission("sums", "late")
        assert (late.score, late.late_submission_penalty, late.max_score) == (3.2, 0, 4)
