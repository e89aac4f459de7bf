import io

import pytest

from grader.cli import main
from grader.running import CannotConfine, Pool


@pytest.mark.parametrize(
    ("setting", "arguments", "message"),
    [
        ("", "grade sum", "There is no lab 'sum'. The labs are: essay, sums."),
        ("", "grade essay/", "nothing to grade: no folder submitted/<student>/essay"),
        ("", "release absent", "There is no lab 'absent'"),
        ("c.Grader.cpu_second = 1", "release", "Do you mean cpu_seconds?"),
        ("c.Grader.confine = 'False'", "grade sums", "c.Grader.confine expected a boolean"),
        ("c.Grader.hidden_packages = 3", "release", "expected a list"),
        ("c.Grader.before_release = 'absent.publish'", "release", "(absent.publish) failed"),
        ("c.Grader.cpu_seconds = ", "release", "nbgrader_config.py: SyntaxError"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(
    tiny, monkeypatch, capsys, setting, arguments, message
):
    monkeypatch.chdir(tiny.root)
    tiny.submit("all-right")
    tiny.configure(setting)
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_a_folder_that_is_not_a_course_is_left_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["grade", "sums"]) == 2
    assert "is not a course folder" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    assert main(["init", str(tmp_path / "années")]) == 0
    assert rb"ann\xe9es" in terminal.buffer.getvalue()


def test_a_damaged_gradebook_is_named_and_kept(tiny, monkeypatch, capsys):
    monkeypatch.chdir(tiny.root)
    tiny.submit("all-right")
    damaged = tiny.write("gradebook.db", "not a database" * 100)
    assert main(["grade", "sums"]) == 2
    assert "Cannot use the gradebook" in capsys.readouterr().err
    assert damaged.read_text() == "not a database" * 100


def test_without_confinement_a_lab_is_released_but_not_graded(tiny, monkeypatch, capsys):
    def pool(settings, **options):
        if settings.confine:
            raise CannotConfine("no namespaces")
        return Pool(settings, **options)

    monkeypatch.chdir(tiny.root)
    monkeypatch.setattr("grader.grading.Pool", pool)
    tiny.write("source/sums/data.txt", "changed")
    tiny.submit("all-right")
    assert main(["release", "sums"]) == 0
    assert main(["grade", "sums"]) == 2
    assert "no namespaces" in capsys.readouterr().err
    assert tiny.statuses()["all-right"].state == "pending"
