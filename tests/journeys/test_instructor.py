"""An instructor who uses formgrader and nbgrader's exchange, and the pages that come of it."""

import os
import pwd
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from grader import grading, releasing
from grader.cli import main
from grader.course import Course
from grader.course.creating import create_course
from grader.demo.synthetic import answered, model_answers
from grader.records.marks import lab_marks
from tests.journeys.browser import as_account, chromium, jupyterlab, new_page
from tests.journeys.environments import isolated

PICKS_THE_LEAST = {"assign": "def assign(log_p):\n    return log_p.argmin(axis=1)"}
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
WIDE_WRITING = f"{'unbroken' * 30}\n\n$$ {' + '.join('abcdefghij' * 4)} $$"


@pytest.fixture(scope="module")
def shared():
    """Other accounts cannot enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def course(shared, tmp_path_factory):
    """lab01, with three submissions placed by hand and graded."""
    root = tmp_path_factory.mktemp("instructor") / "course"
    create_course(root)
    (shared / "exchange").mkdir()
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(shared / 'exchange')!r}\n")
        config.write("c.DailyPenalty.percent_per_day = 10\n")
        config.write("c.Grader.preload = ['matplotlib.pyplot']\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root)
        patch.setenv("GRADER_COURSE", str(root))
        patch.chdir(root)
        course = Course.load(root)
        releasing.release(course, ["lab01"])
        vectorised = model(course)["compute_log_p"]
        for student, answers in {
            "loops-and-stops-time": {"compute_log_p": REPLACES_CLOCKS.format(step=1e-9) + LOOPS},
            "hurries-time": {"compute_log_p": REPLACES_CLOCKS.format(step=1) + vectorised},
            "writes-long-lines": {"assign": f"def assign(log_p)\n    return {'0 + ' * 60}0"},
        }.items():
            work(course, course.folder("submitted", "lab01", student), answers, WIDE_WRITING)
        grading.grade(course, "lab01", course.students("lab01"))
        yield course


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def formgrader(course, browser):
    with jupyterlab(
        Path(sys.executable), course.root, course.root.parent / "home", browser
    ) as page:
        yield page


def model(course):
    return model_answers(nbformat.read(course.folder("source", "lab01") / "which_star.ipynb", 4))


def work(course, folder, changes, writing="", name="which_star"):
    blank = nbformat.read(course.folder("release", "lab01") / "which_star.ipynb", 4)
    notebook = answered(blank, model(course) | changes)
    notebook.cells.append(nbformat.v4.new_markdown_cell(writing))
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, folder / f"{name}.ipynb")


def exported(course):
    with course.gradebook() as gradebook:
        return {s: mark.score for s, mark in lab_marks(course, gradebook, "lab01").students.items()}


def press(page, address, row, button):
    """The text of the dialog that a button of formgrader's ends in."""
    page.goto(f"/formgrader/{address}")
    page.locator("tr", has_text=row).locator(f"td.{button} a").click()
    expect(page.locator(".modal-title")).to_be_visible()
    return page.inner_text(".modal").removeprefix("×").strip()


def test_replacing_the_clocks_neither_wins_nor_loses_a_speed_mark(course):
    assert exported(course).items() >= {"loops-and-stops-time": 18, "hurries-time": 20}.items()


@pytest.mark.parametrize("path", ["feedback/writes-long-lines/lab01/*.html", "reports/lab01.html"])
def test_the_pages_fit_a_phone_and_follow_dark_mode_but_not_into_print(course, browser, path):
    (file,) = course.root.glob(path)
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
    with new_page(browser, course.root.as_uri(), **phone) as page:
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("#total-mark, dd").first.bounding_box()["y"] < 200
        clipped = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
        assert page.locator("pre, .students").evaluate_all(clipped) == 0
        expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
        page.emulate_media(media="print")
        expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
        assert page.locator("p").evaluate_all("all => all.every(each => each.checkVisibility())")


def test_late_work_marked_by_hand_has_one_mark_everywhere(course, formgrader):
    page, submissions = formgrader, "manage_submissions/lab01"
    work(course, folder := course.folder("submitted", "lab01", "a-day-late"), PICKS_THE_LEAST)
    (folder / "timestamp.txt").write_text("2001-01-02 08:00:00 UTC")
    assert main(["due", "lab01", "2001-01-01 17:00 UTC"]) == 0
    assert press(page, submissions, "a-day-late", "autograde").startswith("Success")

    with course.gradebook() as gradebook:
        row = gradebook.find_submission_notebook("which_star", "lab01", "a-day-late").id
    page.goto(f"/formgrader/submissions/{row}/")
    page.wait_for_function("formgrader.grades?.loaded && formgrader.comments?.loaded")
    for field, text in {"#assign-right": "1", "#assign-comment": "Take the largest."}.items():
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(field).fill(text)
            page.locator(field).blur()
    assert press(page, submissions, "a-day-late", "generate-feedback").startswith("Success")

    expect(page.locator("tr", has_text="a-day-late").locator(".score")).to_have_text("17.1 / 20")
    assert exported(course)["a-day-late"] == 17.1
    feedback = (course.folder("feedback", "lab01", "a-day-late") / "which_star.html").read_text()
    assert '"total-mark">17.1 / 20' in feedback
    assert "Take the largest." in feedback
    assert "<b>17.1</b>" in (course.root / "reports/lab01.html").read_text()
    assert main(["due", "lab01", "none"]) == 0


@pytest.fixture
def python(shared, monkeypatch):
    """An interpreter that other accounts can run: a copy, if this one is in a private folder."""

    def is_public(folder):
        return all(path.stat().st_mode & 0o001 for path in Path(folder, "bin").parents)

    if os.getuid() != 0 or not is_public(sys.prefix):
        pytest.skip("separate accounts need root, and an environment that they can read")
    if is_public(sys.base_prefix):
        return Path(sys.executable)
    unused = shutil.ignore_patterns("test", "site-packages", "config-*", "share", "*.opt-?.pyc")
    copy = shutil.copytree(sys.base_prefix, shared / "python", symlinks=True, ignore=unused)
    for place in (Path(sysconfig.get_path("purelib")).relative_to(sys.prefix), "share", "etc"):
        (copy / place).symlink_to(Path(sys.prefix, place))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(copy / "lib"))
    return copy / "bin/python3"


def test_two_accounts_get_the_lab_and_their_own_feedback(course, formgrader, python, shared):
    taken = {user.pw_uid for user in pwd.getpwall()}
    free = (uid for uid in range(61_000, 62_000) if uid not in taken)
    uids = dict(zip(("renames", "has-a-spare"), free, strict=False))
    for student, uid in uids.items():
        (shared / student).mkdir(0o700)
        os.chown(shared / student, uid, uid)
        (shared / student / "nbgrader_config.py").write_text(
            f"c.Exchange.root = {str(shared / 'exchange')!r}\n"
            f"c.CourseDirectory.student_id = {student!r}\n"
            "c.CourseDirectory.course_id = 'gaussian-labs'\n"
        )

    def nbgrader(command):
        home, account = shared / "renames", as_account(uids["renames"])
        words = [python, "-m", "nbgrader", command, "lab01"]
        subprocess.run(words, cwd=home, env=isolated(HOME=home), check=True, **account)

    def lab_button(button):
        return press(formgrader, "manage_assignments", "lab01", button)

    work(course, course.folder("release", "lab01"), {})
    assert "set-aside" in lab_button("release")
    home = shared / "has-a-spare"
    with jupyterlab(python, home, home, formgrader.context.browser, uids[home.name]) as page:
        page.goto("/lab")
        page.get_by_role("menuitem", name="Nbgrader").click()
        page.get_by_role("menuitem", name="Assignment List").click()

        def click(button):
            with page.expect_response(lambda response: "/assignments/" in response.url):
                page.get_by_role("button", name=button, exact=True).click()

        click("Fetch")
        assert "argmax(axis=1)" not in (home / "lab01/which_star.ipynb").read_text()
        work(course, home / "lab01", PICKS_THE_LEAST)
        nbformat.write(nbformat.v4.new_notebook(), home / "lab01/Untitled.ipynb")
        click("Submit")
        work(course, shared / "renames/lab01", {}, name="my work")
        os.chown(shared / "renames/lab01", uids["renames"], -1)
        nbgrader("submit")

        assert lab_button("collect").startswith("Success")
        grading.grade(course, "lab01", list(uids))
        assert "hurries-time: not sent by the exchange" in lab_button("release-feedback")
        nbgrader("fetch_feedback")
        click("Fetch Feedback")
        expect(page.get_by_text("(view feedback)")).to_be_visible()

    for student, total in {"renames": "20 / 20", "has-a-spare": "18 / 20"}.items():
        (text,) = {file.read_text() for file in shared.glob(f"{student}/lab01/feedback/*/*.html")}
        assert f"for {student}" in text
        assert f'"total-mark">{total}' in text
