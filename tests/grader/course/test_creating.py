import subprocess

import pytest

from grader.cli import main
from grader.course import Course
from grader.course.creating import create_lab, template_folder
from grader.errors import UserError


def test_a_new_course_has_every_lab_and_git_ignores_its_student_data(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("own-rule")
    assert main(["init", str(tmp_path)]) == 0
    assert Course.load(tmp_path).labs() == Course.load(template_folder()).labs() != []

    private = [
        *(f"{step}/late-upload/lab01/page" for step in ("submitted", "autograded", "feedback")),
        *("gradebook.db", "imported/students.json", "reports/lab01.html", "marks.csv"),
        *("marks-feedback.zip", "own-rule"),
    ]
    command = ["git", "check-ignore", *private, "nbgrader_config.py"]
    ignored = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ignored.stdout.split() == private


def test_a_folder_with_files_in_it_is_left_alone(tmp_path, capsys):
    (tmp_path / "nbgrader_config.py").write_text("mine")
    assert main(["init", str(tmp_path)]) == 2
    assert "is not empty" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("week-3", "letters, digits and underscores"), ("kit", "its own use"), ("sums", "exists")],
)
def test_a_new_lab_needs_a_free_name_that_python_can_import(tiny, name, message):
    with pytest.raises(UserError, match=message):
        create_lab(tiny.course, name)
    assert not (tiny.root / "lib").exists()


def test_a_new_lab_is_finished_after_an_interruption_but_never_written_over(tiny):
    *rubric, notebook = create_lab(tiny.course, "extra")
    notebook.unlink()
    assert create_lab(tiny.course, "extra") == [*rubric, notebook]
    assert "extra.entropy.require" in notebook.read_text("utf-8")
    rubric[-1].write_text("# my work")
    with pytest.raises(UserError, match="exists already"):
        create_lab(tiny.course, "extra")
    assert rubric[-1].read_text() == "# my work"
