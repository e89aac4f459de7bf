"""A course that the first release made opens whole.

first_release.tar.gz is the tiny course after that release imported synthetic work from Moodle and
graded it, without the folders that grading writes afresh. It has manual marks, a comment, a late
penalty, an extension with work and one without, and a marked submission that was then cut short.
"""

import contextlib
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from grader.cli import main
from tests.grader.tiny import Tiny

pytestmark = pytest.mark.usefixtures("one_pool")


def term():
    """Each student's marks for essay and sums."""
    assert main(["export", "-o", "term.csv"]) in (0, 1)
    rows = [line.split(",") for line in Path("term.csv").read_text().splitlines()[1:]]
    return {row[0]: row[-2:] for row in rows}


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    tiny = Tiny(tmp_path_factory.mktemp("first-release"))
    with tarfile.open(Path(__file__).with_name("first_release.tar.gz")) as packed:
        packed.extractall(tiny.root, filter="data")
    with contextlib.chdir(tiny.root):
        at_once = term()
        assert (tiny.grade(), tiny.grade("essay")) == (1, 0)
        regraded = term()
        work = Path("submitted/late-upload/sums/sums.ipynb").read_bytes()
        for student in ("cut-short", "yet-tosend"):
            tiny.write(f"submitted/{student}/sums/sums.ipynb", work)
        tiny.write("submitted/yet-tosend/sums/timestamp.txt", "2027-01-10 12:00")
        assert tiny.grade() == 0
        return SimpleNamespace(tiny=tiny, at_once=at_once, regraded=regraded, completed=term())


def test_no_mark_goes_out_until_it_is_graded_again(upgraded):
    assert [*upgraded.at_once.values()] == [["", ""]] * 5


def test_grading_again_gives_the_marks_that_the_first_release_exported(upgraded):
    assert upgraded.regraded == {
        "cut-short": ["", ""],
        "has-extension": ["", "5"],
        "late-upload": ["", "4"],
        "marked-byhand": ["4", "3.5"],
        "yet-tosend": ["", ""],
    }
    assert "Count again." in upgraded.tiny.page("marked-byhand")


def test_a_manual_mark_and_an_extension_wait_for_work_that_comes_later(upgraded):
    assert upgraded.completed.items() >= {"cut-short": ["", "4"], "yet-tosend": ["", "5"]}.items()
