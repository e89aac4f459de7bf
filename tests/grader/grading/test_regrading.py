"""What a later `grader grade` does again, and what it leaves alone."""

import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
import sys
import time
from contextlib import closing, redirect_stderr, redirect_stdout

import pytest
from nbgrader.api import MissingEntry

from grader import grading
from grader.cli import main
from grader.course import database
from grader.errors import UserError
from grader.running import Pool
from tests.grader import tiny as t
from tests.grader.kinds import FULL

pytestmark = pytest.mark.usefixtures("one_pool")


@pytest.fixture(scope="module")
def graded_once(new_tiny):
    """Graded as in a fresh clone, with no release first."""
    tiny = new_tiny()
    (tiny.root / "gradebook.db").unlink()
    shutil.rmtree(tiny.root / ".grader")
    tiny.submit("all-right", timestamp="2030-01-03 12:00:00 UTC")
    tiny.submit("adds-one", total=t.WRONG_TOTAL)
    assert tiny.grade() == 0
    return tiny


@pytest.fixture
def graded(graded_once, tmp_path):
    return t.Tiny(shutil.copytree(graded_once.root, tmp_path / "moved"))


@pytest.fixture
def no_running(monkeypatch):
    monkeypatch.setattr(grading, "Pool", lambda *_, **__: pytest.fail("Code was run."))


def states(tiny, lab="sums"):
    return {student: status.state for student, status in tiny.statuses(lab).items()}


def awaiting(tiny, student, lab="sums"):
    with tiny.course.gradebook() as gradebook:
        grades = gradebook.find_submission_notebook(lab, lab, student).grades
        return {grade.name for grade in grades if grade.needs_manual_grade}


def total(tiny, student):
    with tiny.course.gradebook() as gradebook:
        submission = gradebook.find_submission("sums", student)
        return submission.score - submission.late_submission_penalty


@pytest.mark.usefixtures("no_running")
def test_with_only_the_prose_changed_nothing_is_run_or_written(graded, capsys):
    cells = t.sums_cells()
    cells[0].source += " Reworded."
    graded.write_source("sums", cells)
    outputs = [*graded.root.glob("[af]*/*/sums/*"), graded.root / "gradebook.db"]
    before = [path.stat().st_mtime_ns for path in outputs]
    assert graded.grade() == 0
    assert "(0 now, 2 unchanged)" in capsys.readouterr().out
    assert [path.stat().st_mtime_ns for path in outputs] == before


@pytest.mark.usefixtures("no_running")
def test_marks_comments_and_deadlines_reach_the_page_without_running_code(graded):
    graded.configure('c.LateSubmissionPlugin.penalty_method = "zero"')
    with graded.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("sums", duedate="2030-01-02 09:00:00 UTC")
    graded.mark("adds-one", "total-right", 1.5)
    graded.comment("adds-one", "total", "Nearly **there**.")
    assert graded.grade() == 0
    assert '"total-mark">3.5 / 5' in graded.page("adds-one")
    assert "Nearly <strong>there</strong>." in graded.page("adds-one")
    assert "1 day 3 hours late</td><td>−5" in graded.page("all-right")
    assert total(graded, "all-right") == 0

    with graded.course.gradebook() as gradebook:
        gradebook.grant_extension("sums", "all-right", days=2)
    graded.statuses()
    assert total(graded, "all-right") == 5
    graded.grade()
    assert '"total-mark">5 / 5' in graded.page("all-right")


def test_a_changed_resubmission_alone_is_graded_afresh(graded, capsys):
    notes = graded.write("feedback/adds-one/sums/notes.pdf", "by hand")
    graded.mark("adds-one", "total-right", 1)
    graded.mark("adds-one", "mean-right", 1)
    with graded.course.gradebook() as gradebook:
        gradebook.find_grade("total-empty", "sums", "sums", "adds-one").extra_credit = -1
        gradebook.db.commit()
    graded.submit("adds-one")
    assert states(graded) == {"all-right": "graded", "adds-one": "pending"}
    assert graded.grade() == 1
    assert "(1 now, 1 unchanged)" in capsys.readouterr().out
    assert graded.scores("adds-one") == FULL
    assert awaiting(graded, "adds-one") == {"total-right", "total-empty"}
    assert notes.read_text() == "by hand"


def test_a_broken_resubmission_leaves_no_old_automatic_mark(graded):
    graded.mark("all-right", "mean-right", 1)
    graded.write("submitted/all-right/sums/sums.ipynb", "{")
    assert graded.grade() == 1
    with pytest.raises(MissingEntry):
        graded.scores("all-right")
    assert not (graded.root / "autograded/all-right/sums").exists()
    assert "Not graded" in graded.page("all-right")

    graded.submit("all-right")
    assert graded.grade() == 0
    assert total(graded, "all-right") == 4


def test_changed_tests_are_regraded_and_manual_work_stays(graded):
    graded.mark("adds-one", "total-right", 1)
    graded.mark("adds-one", "total-empty", 0.25)
    graded.comment("adds-one", "total", "Nearly.")
    cells = [cell for cell in t.sums_cells() if cell.id != "total-empty"]
    cells[-1].metadata.nbgrader.points = 4
    graded.write_source("sums", [*cells, t.hidden_test("mean-one", 3, "assert mean([7]) == 7")])
    assert set(states(graded).values()) == {"pending"}
    assert graded.grade() == 0
    assert graded.scores("adds-one") == {"total-right": 0, "mean-right": 4, "mean-one": 3}
    assert total(graded, "adds-one") == 8
    assert "Nearly." in graded.page("adds-one")
    removed = json.loads((graded.root / "removed-marks.log").read_text())
    assert (removed["student"], removed["manual_score"]) == ("adds-one", 0.25)


@pytest.mark.parametrize(
    ("path", "addition"),
    [
        ("answers/__init__.py", "# changed"),
        ("source/sums/data.txt", "8"),
        ("nbgrader_config.py", "c.Grader.cpu_seconds = 2"),
        ("autograded/all-right/sums/sums.ipynb", " "),
    ],
)
def test_a_change_to_what_a_mark_rests_on_makes_it_pending(graded, path, addition):
    (graded.root / path).chmod(0o644)
    graded.write(path, (graded.root / path).read_text() + addition)
    assert states(graded)["all-right"] == "pending"


def test_a_score_written_by_another_program_is_pending(graded):
    with graded.course.gradebook() as gradebook:
        gradebook.find_grade("total-right", "sums", "sums", "adds-one").auto_score = 2
        gradebook.db.commit()
    assert states(graded) == {"all-right": "graded", "adds-one": "pending"}


def test_one_student_can_be_forced_with_every_cell_run(graded, capsys):
    notebook = graded.root / "autograded/adds-one/sums/sums.ipynb"
    assert t.find(json.loads(notebook.read_text()), "picture")["outputs"] == []
    assert graded.grade(student="adds-one", force=True, all_cells=True) == 0
    assert "1 graded (1 now" in capsys.readouterr().out
    assert (
        t.find(json.loads(notebook.read_text()), "picture")["outputs"][0]["text"] == "a picture\n"
    )
    with pytest.raises(UserError, match="nothing to grade"):
        graded.grade(student="absent")


def test_a_test_that_fails_the_model_answer_awaits_a_manual_mark(graded, capsys):
    cells = t.sums_cells()
    cells[-1] = t.hidden_test("mean-right", 2, f"assert mean([1]) == {t.HIDDEN_INPUT}")
    graded.write_source("sums", cells)
    assert graded.grade() == 1
    assert "`mean-right`: " in capsys.readouterr().out.partition("Awaiting a manual mark")[2]
    assert graded.scores("all-right") == FULL | {"mean-right": None}
    assert awaiting(graded, "all-right") == {"mean-right"}
    assert "has yet to mark this" in graded.page("all-right")


def test_an_answer_that_ends_a_test_above_its_points_can_be_marked_by_hand(tiny, capsys):
    tiny.write_source("sums", [*t.sums_cells(), t.hidden_test("mean-part", 1, "mean([1])")])
    tiny.submit("returns-too-much", mean=f"def mean(numbers):\n    return {t.HIDDEN_INPUT}")
    assert tiny.grade() == 1
    assert "more than its 1 points" in capsys.readouterr().out
    assert awaiting(tiny, "returns-too-much") == {"mean-part"}
    assert "ended with" not in tiny.page("returns-too-much")
    tiny.mark("returns-too-much", "mean-part", 0)
    assert tiny.grade() == 0
    assert total(tiny, "returns-too-much") == 3


def test_a_fault_in_a_hidden_package_is_not_graded_and_not_shown(graded):
    graded.write("answers/__init__.py", t.ANSWERS.replace("return sum(numbers)", "secret_typo"))
    assert graded.grade() == 1
    assert "secret_typo" in graded.statuses()["all-right"].reason
    assert "secret_typo" not in graded.page("all-right")


def test_a_student_is_not_asked_to_mend_a_time_that_the_instructor_wrote(graded):
    graded.write("submitted/all-right/sums/timestamp.txt", "soon")
    assert graded.grade() == 1
    assert "your instructor can see why" in graded.page("all-right")


@pytest.mark.parametrize(
    ("line", "preload"),
    [("print('a torch')", ("numpy",)), ("import math, torch", ("numpy", "torch"))],
)
def test_torch_is_preloaded_only_for_work_that_imports_it(tiny, monkeypatch, line, preload):
    def stop(settings, scheduler):
        raise InterruptedError(settings.preload)

    monkeypatch.setattr(grading, "Pool", stop)
    tiny.configure('c.Grader.preload = ["numpy", "torch"]')
    tiny.submit("adds-a-line", imports=line)
    with pytest.raises(InterruptedError) as stopped:
        tiny.grade()
    assert stopped.value.args == (preload,)


def test_written_answers_wait_for_a_mark_unless_they_are_blank(tiny):
    tiny.submit("explains", "essay", explain="They cancel.")
    tiny.submit("says-nothing", "essay")
    beside = t.insert(tiny.notebook("essay"), "explain", "They cancel.", kind="markdown")
    tiny.write("submitted/answers-beside/essay/essay.ipynb", beside)
    stripped = t.strip(tiny.notebook("essay", explain="They cancel."))
    tiny.write("submitted/stripped/essay/essay.ipynb", stripped)
    assert tiny.grade("essay") == 1
    assert tiny.scores("says-nothing", "essay") == {"double-right": 1, "explain": 0, "tidy": None}
    for student in ("explains", "answers-beside", "stripped"):
        assert awaiting(tiny, student, "essay") == {"explain", "tidy"}
        assert "They cancel." in tiny.page(student, "essay")
    assert "A cell that you added" not in tiny.page("stripped", "essay")

    tiny.mark("explains", "explain", 2, "essay")
    tiny.mark("explains", "tidy", 2, "essay")
    assert tiny.grade("essay", student="explains", force=True) == 0
    assert '"total-mark">5 / 6' in tiny.page("explains", "essay")


def test_grading_waits_for_a_locked_gradebook_and_says_so(graded, monkeypatch):
    with closing(sqlite3.connect(graded.root / "gradebook.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(database.log, "warning", lambda message: other.rollback())
        assert graded.grade() == 0
        assert not other.in_transaction


def test_the_report_is_rewritten_with_every_change(graded):
    report = graded.root / "reports/sums.html"
    before = report.read_text()
    graded.mark("adds-one", "total-right", 1.75)
    graded.grade(student="all-right")
    assert "3.75" in report.read_text()
    assert "3.75" not in before


def run_in_a_child(tiny, log):
    """`grader grade sums`, as a terminal starts it: in a group of its own, and open to Ctrl-C."""
    os.setsid()
    grading.Pool = Pool  # one of its own, to be interrupted with it
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(tiny.root)
    with log.open("a", buffering=1) as printed, redirect_stdout(printed), redirect_stderr(printed):
        sys.exit(main(["grade", "sums"]))


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_after_ctrl_c_and_a_kill_two_graders_at_once_finish_the_rest(tiny, tmp_path):
    students, log = [f"slow-{n}" for n in range(4 * os.cpu_count())], tmp_path / "printed"
    for student in students:
        tiny.submit(student, imports="import time\ntime.sleep(0.2)")

    def start():
        grader = multiprocessing.get_context("fork").Process(
            target=run_in_a_child, args=(tiny, log)
        )
        grader.start()
        return grader

    def pages():
        return len(list(tiny.root.glob("feedback/*/sums/sums.html")))

    for ending in (signal.SIGINT, signal.SIGKILL):
        before, grader = pages(), start()
        while pages() == before and grader.is_alive():
            time.sleep(0.01)
        os.killpg(grader.pid, ending)
        grader.join()
        assert grader.exitcode == (130 if ending == signal.SIGINT else -signal.SIGKILL)
        done = [student for student, state in states(tiny).items() if state == "graded"]
        assert before < len(done) < len(students)
        with tiny.course.gradebook() as gradebook:
            assert [s.score for s in gradebook.assignment_submissions("sums")] == [5] * len(done)

    for grader in [start(), start()]:
        grader.join()
    assert f"({len(students) - len(done)} now" in log.read_text()
    assert "(0 now" in log.read_text()
    assert "Traceback" not in log.read_text()
    assert all(tiny.scores(student) == FULL for student in students)
    assert pages() == len(students)


def test_a_mark_is_looked_at_again_if_the_text_beside_the_answer_changes(tiny):
    def hand_in(text):
        notebook = t.insert(tiny.notebook("essay"), "explain", text, kind="markdown")
        tiny.write("submitted/writes-below/essay/essay.ipynb", notebook)
        tiny.grade("essay")
        return awaiting(tiny, "writes-below", "essay")

    hand_in("It doubles.")
    tiny.mark("writes-below", "explain", 3, "essay")
    assert "explain" not in hand_in("It doubles.")
    assert "explain" in hand_in("It halves.")
