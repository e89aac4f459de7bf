"""An instructor who uses nbgrader's own exchange and formgrader, on lab01."""

import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from grader.course import Course
from grader.course.creating import create_course
from grader.demo.synthetic import model_answers, submit
from grader.records.marks import lab_marks
from tests.journeys.browser import jupyterlab
from tests.journeys.environments import run

PICKS_THE_LEAST = "def assign(log_p):\n    return log_p.argmin(axis=1)"
LOOPS = "def compute_log_p(X, mean, sigma):\n    return compute_log_p_loop(X, mean, sigma)"
REPLACES_CLOCKS = """
import itertools, sys, time
ticks = itertools.count()
def clock(*_):
    return next(ticks) * {step}
for module in [time, *(m for name, m in sys.modules.items() if name.startswith("labkit"))]:
    for name in ("perf_counter", "process_time", "thread_time", "monotonic", "clock_gettime"):
        setattr(module, name, clock)
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("released") / "course"
    create_course(root)
    run(sys.executable, "-m", "grader", "release", "lab01", cwd=root)
    return root


@pytest.fixture
def course(released, tmp_path, monkeypatch):
    root = shutil.copytree(released, tmp_path / "course")
    (tmp_path / "exchange").mkdir()
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n")
    monkeypatch.syspath_prepend(root)
    return Course.load(root)


def work(course, blank, folder):
    """Right answers but for the last, in the notebook `blank`."""
    source = nbformat.read(course.folder("source", "lab01") / blank.name, as_version=4)
    submit(blank, model_answers(source) | {"assign": PICKS_THE_LEAST}, folder)


def marks_lost(course):
    with course.gradebook() as gradebook:
        marks = lab_marks(course, gradebook, "lab01")
    return {s: mark.withheld or marks.maximum - mark.score for s, mark in marks.students.items()}


def test_replacing_the_clocks_neither_wins_nor_loses_a_speed_mark(course):
    (blank,) = course.folder("release", "lab01").glob("*.ipynb")
    model = model_answers(nbformat.read(course.folder("source", "lab01") / blank.name, 4))
    for student, step, answer in [
        ("loops-and-stops-time", 1e-9, LOOPS),
        ("vectorises-and-hurries-time", 1, model["compute_log_p"]),
    ]:
        answers = model | {"compute_log_p": REPLACES_CLOCKS.format(step=step) + answer}
        submit(blank, answers, course.folder("submitted", "lab01", student))
    run(sys.executable, "-m", "grader", "grade", "lab01", cwd=course.root)

    assert marks_lost(course) == {"loops-and-stops-time": 2, "vectorises-and-hurries-time": 0}
    with course.gradebook() as gradebook:
        fast = gradebook.find_grade(
            "compute_log_p-fast", blank.stem, "lab01", "loops-and-stops-time"
        )
        assert fast.score == 0


def test_a_lab_goes_out_and_comes_back_through_the_exchange(course, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "nbgrader_config.py").write_text(
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n"
        f"c.Exchange.cache = {str(home / 'cache')!r}\n"
    )

    def nbgrader(command, folder):
        options = ("--course", "gaussian-labs") if folder == home else ()
        run(sys.executable, "-m", "nbgrader", command, "lab01", *options, cwd=folder)

    nbgrader("release_assignment", course.root)
    nbgrader("fetch_assignment", home)
    (fetched,) = home.glob("lab01/*.ipynb")
    assert "HIDDEN" not in fetched.read_text()
    assert (home / "lab01/checks.json").is_file()
    work(course, fetched, fetched.parent)
    nbgrader("submit", home)
    nbgrader("collect", course.root)
    run(sys.executable, "-m", "grader", "grade", "lab01", cwd=course.root)
    nbgrader("release_feedback", course.root)
    nbgrader("fetch_feedback", home)

    ((student, lost),) = marks_lost(course).items()
    assert lost == 2
    (returned,) = home.glob("lab01/feedback/*/*.html")
    assert (
        returned.read_text()
        == (course.folder("feedback", "lab01", student) / returned.name).read_text()
    )


def test_formgrader_autogrades_takes_a_manual_mark_and_writes_feedback(course, tmp_path):
    (blank,) = course.folder("release", "lab01").glob("*.ipynb")
    work(course, blank, course.folder("submitted", "lab01", "picks-the-least"))

    with jupyterlab(Path(sys.executable), course.root, tmp_path / "home") as page:

        def press(button):
            page.goto("/formgrader/manage_submissions/lab01")
            page.locator(f"td.{button} a").click()
            expect(page.locator(".modal-title")).to_be_visible()
            assert page.locator(".modal-title").inner_text() == "Success", page.inner_text(".modal")

        def enter(field, text):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(field).fill(text)
                page.locator(field).blur()

        press("autograde")
        assert marks_lost(course) == {"picks-the-least": 2}

        with course.gradebook() as gradebook:
            row = gradebook.find_submission_notebook(blank.stem, "lab01", "picks-the-least").id
        page.goto(f"/formgrader/submissions/{row}/")
        page.wait_for_function("formgrader.grades?.loaded && formgrader.comments?.loaded")
        enter("#assign-right", "0.5")
        enter("#assign-comment", "Nearly: take the largest.")
        press("autograde")
        press("generate-feedback")

    assert marks_lost(course) == {"picks-the-least": 1.5}
    feedback = course.folder("feedback", "lab01", "picks-the-least") / f"{blank.stem}.html"
    assert "Nearly: take the largest." in feedback.read_text()
