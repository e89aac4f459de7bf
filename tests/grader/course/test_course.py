import os

import pytest

from grader.course import Course
from grader.course.options import Options
from grader.errors import UserError


def course_in(folder, *settings, **options):
    folder.mkdir(exist_ok=True)
    (folder / "nbgrader_config.py").write_text("\n".join(settings))
    return Course.load(folder, **options)


@pytest.mark.parametrize("name", ["Which star?", "Stats%20101", "[a] {b} #1 @é"])
def test_the_gradebook_is_in_the_course_whatever_its_path(tmp_path, name):
    course = course_in(tmp_path / name)
    with course.gradebook():
        assert (tmp_path / name / "gradebook.db").is_file()
    assert os.listdir(tmp_path) == [name]
    assert os.environ["GRADER_COURSE"] == str(course.root)


def test_a_gradebook_that_a_question_mark_sent_outside_is_brought_home(tmp_path):
    with course_in(tmp_path / "elsewhere").gradebook() as gradebook:
        gradebook.add_student("enrolled")
    (tmp_path / "elsewhere/gradebook.db").rename(tmp_path / "Which star")
    with course_in(tmp_path / "Which star?").gradebook() as gradebook:
        assert [student.id for student in gradebook.students] == ["enrolled"]
    assert (tmp_path / "Which star").samefile(tmp_path / "Which star?/gradebook.db")


def test_jupyters_own_folders_are_read_and_the_course_overrides_them(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    (tmp_path / "nbgrader_config.py").write_text(
        f"c.CourseDirectory.db_url = 'sqlite:///{tmp_path}/shared.db'\n"
        f"c.Exchange.root = '{tmp_path}/exchange'\n"
        "c.Grader.memory_mb = c.Grader.disk_mb = 500"
    )
    running = Options.of(course_in(tmp_path / "course", "c.Grader.disk_mb = 9")).running
    assert (running.memory_mb, running.disk_mb) == (500, 9)
    assert {f"{tmp_path}/shared.db", f"{tmp_path}/exchange"} < set(running.hidden_paths)
    assert "shared" not in course_in(tmp_path / "course", isolated=True).coursedir.db_url

    (tmp_path / "nbgrader_config.py").write_text("misspelt")
    with pytest.raises(UserError, match=f"{tmp_path}/nbgrader_config.py: NameError"):
        course_in(tmp_path / "course")


@pytest.mark.parametrize(
    ("setting", "seconds"),
    [
        ("", (30, 30, 600)),
        ("c.ExecutePreprocessor.timeout = 300", (300, 300, 3000)),
        ("c.Execute.timeout = 5", (30, 30, 600)),
        ("c.Execute.timeout = None; c.Grader.total_seconds = 90", (90, 90, 90)),
        ("c.Execute.timeout = 50; c.Grader.cpu_seconds = 2", (50, 50, 600)),
        ("c.Grader.cpu_seconds = 2", (2, 30, 600)),
    ],
)
def test_the_time_limits_allow_at_least_nbgraders_timeout(tmp_path, setting, seconds):
    running = Options.of(course_in(tmp_path, setting)).running
    assert (running.cpu_seconds, running.wall_seconds, running.total_seconds) == seconds


def test_a_list_can_be_added_to_as_in_any_jupyter_setting(tmp_path):
    options = Options.of(course_in(tmp_path, "c.Grader.hidden_packages.append('mine')"))
    assert options.running.hidden_packages == ("lib", "mine")


@pytest.mark.parametrize(
    "setting",
    ["cpu_seconds = 0", "memory_mb = -1", "preload = [3]", "confine = 'no'"],
)
def test_a_bad_value_is_refused_by_name(tmp_path, setting):
    with pytest.raises(UserError, match=rf"c\.Grader\.{setting.split()[0]} "):
        Options.of(course_in(tmp_path, "c.Grader.wall_seconds = 5", f"c.Grader.{setting}"))
