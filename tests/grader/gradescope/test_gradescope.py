import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from zipfile import ZipFile

import pytest

from grader.commands import gradescope
from grader.errors import UserError
from grader.gradescope import autograder
from tests.grader.tiny import HIDDEN_INPUT, WRONG_TOTAL

DUE = "2027-03-01T23:00:00.000000-08:00"


@pytest.fixture(scope="module")
def course(new_tiny):
    """A course whose settings name places on the instructor's own machine."""
    tiny = new_tiny()
    tiny.configure(
        f"c.CourseDirectory.root = {str(tiny.root)!r}",
        f"c.CourseDirectory.db_url = 'sqlite:///{tiny.root}/gradebook.db'",
        "c.AssignLatePenalties.plugin_class = 'grader.late.DailyPenalty'",
        "c.DailyPenalty.percent_per_day = 10",
        "c.Grader.preload = []",
    )
    tiny.submit("someone-private")
    for lab in ("sums", "essay"):
        with chdir(tiny.root):
            gradescope.run(lab, Path(f"{lab}.zip"))
    return tiny


@pytest.fixture
def upload(course, tmp_path, monkeypatch):
    """Lays out /autograder as Gradescope does."""
    monkeypatch.chdir(tmp_path)

    def lay_out(lab, files, **facts):
        shutil.unpack_archive(course.root / f"{lab}.zip", "source")
        Path("submission").mkdir()
        for name, content in files.items():
            Path("submission", name).write_text(json.dumps(content))
        facts = {"created_at": DUE, "assignment": {"due_date": DUE}, "users": [{}]} | facts
        Path("submission_metadata.json").write_text(json.dumps(facts))

    return lay_out


def results():
    return json.loads(Path("results/results.json").read_text())


def test_the_zip_has_runnable_scripts_and_no_students_work(course):
    with ZipFile(course.root / "sums.zip") as archive:
        assert not [name for name in archive.namelist() if "private" in name or ".db" in name]
        assert "packages/grader/cli.py" in archive.namelist()
        assert b"nbgrader==" in archive.read("versions.txt")
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
            subprocess.run(["bash", "-n"], input=archive.read(script), check=True)


def test_a_notebook_under_any_name_gets_each_mark_and_diagnosis(course, upload):
    upload("sums", {"Copy of mine (1).ipynb": course.notebook(total=WRONG_TOTAL)})
    path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
    subprocess.run(["bash", "source/run_autograder"], env=os.environ | {"PATH": path}, check=True)
    tests = results()["tests"]
    assert [(test["name"], test["score"], test["max_score"], test["status"]) for test in tests] == [
        ("total: right", 0, 2, "failed"),
        ("total: empty", 0, 1, "failed"),
        ("mean: right", 2, 2, "passed"),
    ]
    assert results()["score"] == 2
    assert "Your `total` is not the sum." in tests[0]["output"]
    assert HIDDEN_INPUT not in str(results())
    assert not (course.root / "submitted/student").exists()


def test_written_answers_are_left_out_and_lateness_counts_from_an_extension(course, upload):
    upload(
        "essay",
        {"essay.ipynb": course.notebook("essay"), "timestamp.txt": "2020-01-01"},
        created_at="2027-03-05T08:00:00.000000+00:00",
        users=[{"assignment": {"due_date": "2027-03-03T23:00:00.000000-08:00"}}],
    )
    assert autograder.run("essay") == 0
    assert [test["score"] for test in results()["tests"]] == [1]
    assert results()["score"] == pytest.approx(0.8)
    assert "written answers, worth 5" in results()["output"]


def test_another_labs_notebook_is_told_what_to_send(course, upload):
    upload("sums", {"sums.ipynb": course.notebook("essay")})
    assert autograder.run("sums") == 0
    assert "is a notebook of essay" in results()["output"]
    assert "Send your notebook, `sums.ipynb`" in results()["output"]


def test_a_broken_lab_fails_the_build_and_is_no_students_zero(course, upload):
    upload("sums", {"sums.ipynb": course.notebook()})
    Path("source/course/answers/__init__.py").write_text("import missing_on_this_image")
    with pytest.raises(UserError, match="model answer"):
        autograder.prepare("source/course", "sums")
    assert autograder.run("sums") == 1
    assert "score" not in results()
