"""nbgrader's exchange, with students who use its own classes."""

import json
import shutil

import pytest
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from traitlets.config import Config

from tests.grader import tiny as t
from tests.grader.test_extensions import buttons

pytestmark = [
    pytest.mark.usefixtures("one_pool"),
    # When nbgrader releases feedback, it misspells an argument and leaves a file open.
    pytest.mark.filterwarnings("ignore:Passing unrecognized arguments.*authentictor"),
    pytest.mark.filterwarnings("ignore:unclosed file.*timestamp.txt"),
]

PLUGINS = [
    'c.ExchangeFactory.release_assignment = "grader.exchange.ReleaseAssignment"',
    'c.ExchangeFactory.collect = "grader.exchange.Collect"',
    'c.ExchangeFactory.release_feedback = "grader.exchange.ReleaseFeedback"',
    'c.ExchangeFactory.list = "grader.exchange.List"',
]


@pytest.fixture
def exchange(tiny, tmp_path):
    (root := tmp_path / "exchange").mkdir()
    tiny.configure(f"c.Exchange.root = {str(root)!r}")
    return root


def act(exchange, student, action):
    """Do something as a student, and return their folder for the lab."""
    (home := exchange.parent / student).mkdir(exist_ok=True)
    places = {"root": str(exchange), "cache": str(home / "cache"), "assignment_dir": str(home)}
    config = Config(Exchange=places)
    course = CourseDirectory(course_id="tiny", assignment_id="sums", student_id=student)
    make = getattr(ExchangeFactory(), action)
    make(coursedir=course, authenticator=Authenticator(), config=config).start()
    return home / "sums"


def hand_in(tiny, exchange, student, *names):
    folder = act(exchange, student, "FetchAssignment")
    (folder / "sums.ipynb").unlink()
    for name in names or ["sums"]:
        notebook = {"cells": []} if name == "Untitled" else tiny.notebook()
        (folder / f"{name}.ipynb").write_text(json.dumps(notebook))
    act(exchange, student, "Submit")
    return next(exchange.glob(f"tiny/inbound/{student}+*"))


def fetched(exchange, student):
    pages = act(exchange, student, "FetchFeedback").glob("feedback/*/*.html")
    return {page.stem: page.read_text() for page in pages}


def test_answers_saved_in_the_preview_do_not_go_out(tiny, exchange):
    tiny.configure(*PLUGINS)
    blank = (tiny.root / "release/sums/sums.ipynb").read_text()
    tiny.write("release/sums/sums-Copy1.ipynb", tiny.notebook())
    tiny.write("release/sums/sums.ipynb", tiny.notebook())
    result = buttons(tiny).release_assignment("sums")
    assert result["success"]
    assert "set-aside" in result["log"]
    assert [path.read_text() for path in exchange.rglob("*.ipynb")] == [blank]


@pytest.mark.parametrize("plugins", [PLUGINS, []], ids=["plugins", "earlier-configuration"])
def test_feedback_reaches_everyone_whatever_their_files_are_called(tiny, exchange, plugins):
    tiny.configure(*plugins)
    buttons(tiny).release_assignment("sums")
    sent = {"renames": {"my work"}, "has-a-spare": {"sums", "Untitled"}}
    for student, names in sent.items():
        hand_in(tiny, exchange, student, *names)
    tiny.submit("by-hand")
    assert buttons(tiny).collect("sums")["success"]
    tiny.grade()
    result = buttons(tiny).release_feedback("sums")
    assert ("by-hand: not sent by the exchange" in result["log"]) == bool(plugins)
    for student, names in sent.items():
        assert fetched(exchange, student) == dict.fromkeys(names, tiny.page(student))


def test_odd_submissions_are_named_and_stop_no_other(tiny, exchange):
    tiny.configure(*PLUGINS, "c.CourseDirectory.max_dir_size = 100")
    buttons(tiny).release_assignment("sums")
    (hand_in(tiny, exchange, "too-large") / "data.bin").write_bytes(bytes(200_000))
    (hand_in(tiny, exchange, "links") / "a.ipynb").symlink_to(tiny.root / "source/sums/sums.ipynb")
    (hand_in(tiny, exchange, "no-time") / "timestamp.txt").write_text("")
    shutil.copytree(hand_in(tiny, exchange, "all-right"), exchange / "tiny/inbound/a+sums+soon+b")
    result = buttons(tiny).collect("sums")
    assert not result["success"]
    assert all(word in result["log"] for word in ("too big", "holds a link", "a+sums+soon"))
    listed = [row["student"] for row in buttons(tiny).get_submissions("sums")]
    assert listed == ["all-right", "links", "no-time", "too-large"]

    assert tiny.grade() == 1
    assert tiny.statuses()["links"].state == "not graded"
    assert "timestamp" in (tiny.root / "reports/sums.html").read_text()
    tiny.mark("all-right", "mean-right", 1)
    tiny.submit("no-time", total=t.WRONG_TOTAL)
    assert "no-time: autograde" in buttons(tiny).release_feedback("sums")["log"]
    assert '"total-mark">4 / 5' in fetched(exchange, "all-right")["sums"]
    assert not fetched(exchange, "no-time")
