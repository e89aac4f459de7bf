"""The demo's care for folders, on the tiny course. tests/journeys runs it on the real labs."""

import re
from unittest import mock

import pytest

from grader import grading
from grader.cli import main
from grader.course import creating
from grader.running import CannotConfine
from tests.grader.tiny import Tiny


@pytest.fixture
def demo(tiny, tmp_path, monkeypatch):
    """The default demo folder, with the tiny course as the one that `grader init` copies."""
    tiny.write(".gitignore", "")
    monkeypatch.setattr(creating, "template_folder", lambda: tiny.root)
    monkeypatch.syspath_prepend(tiny.root)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "demo"


def test_it_runs_again_but_never_deletes_real_work_or_touches_a_real_gradebook(tiny, demo, capsys):
    tiny.configure(
        f"c.CourseDirectory.root = {str(tiny.root)!r}",
        f"c.CourseDirectory.db_url = 'sqlite:///{tiny.root}/gradebook.db'",
    )
    real_gradebook = (tiny.root / "gradebook.db").read_bytes()
    assert main(["demo", "--lab", "essay"]) == 0
    assert main(["demo", "--lab", "sums"]) == 0
    assert re.search(r"model-answer +5\nleft-blank +0", capsys.readouterr().out)
    assert [page.name for page in (demo / "reports").iterdir()] == ["sums.html"]
    assert (tiny.root / "gradebook.db").read_bytes() == real_gradebook

    for added in (demo / "submitted" / "real-student", demo / "notes"):
        added.mkdir()
        assert main(["demo"]) == 2
        assert (demo / "gradebook.db").exists()
        added.rmdir()


def test_it_runs_again_after_an_interruption_but_never_deletes_an_edit(demo, capsys):
    for step in ("grader.demo.Course.load", "grader.handout.build"):
        with mock.patch(step, side_effect=KeyboardInterrupt):
            assert main(["demo", "--lab", "sums"]) == 130
    for name in ("release/sums/sums.ipynb", "release/sums/notes.txt", "source/new/new.ipynb"):
        edited = Tiny(demo).write(name, "# my work")
        assert main(["demo"]) == 2
        assert f"{name} is new or has been changed" in capsys.readouterr().err
        assert edited.read_text() == "# my work"
        edited.unlink()
    assert main(["demo", "--lab", "sums"]) == 0


def test_a_folder_that_it_did_not_make_is_refused(tiny, demo, capsys):
    before = sorted(tiny.root.rglob("*"))
    assert main(["demo", str(tiny.root)]) == 2
    assert "was not made by the demo" in capsys.readouterr().err
    assert sorted(tiny.root.rglob("*")) == before


def test_it_runs_where_the_system_cannot_confine(demo, monkeypatch, capsys):
    def pool(settings, real=grading.Pool, **options):
        if settings.confine:
            raise CannotConfine("no namespaces")
        return real(settings, **options)

    monkeypatch.setattr(grading, "Pool", pool)
    assert main(["demo", "--lab", "sums"]) == 0
    assert re.search(r"cannot confine(.|\n)*model-answer +5", capsys.readouterr().out)
    assert "confine" not in (demo / "nbgrader_config.py").read_text()
    assert {status.state for status in Tiny(demo).statuses().values()} == {"graded"}

    Tiny(demo).submit("real-student")
    monkeypatch.chdir(demo)
    assert main(["grade", "sums"]) == 2
