import json
import shutil

import pytest

from grader import releasing
from grader.commands.release import check_release
from grader.errors import UserError
from tests.grader import tiny as t

PUBLISH = """
def publish(folder):
    (folder / "numbers.txt").write_text("{}")
"""


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def with_source(cell_id, old, new):
    cells = t.sums_cells()
    (cell,) = [each for each in cells if each.id == cell_id]
    cell.source = cell.source.replace(old, new)
    return cells


def test_the_release_has_no_trace_of_a_solution_or_a_run(tiny):
    clean = contents(tiny.root / "release")
    assert set(clean) == {"sums/sums.ipynb", "sums/data.txt", "essay/essay.ipynb"}
    for secret in ("sum(numbers)", t.HIDDEN_INPUT, "twos cancel", "secret scheme"):
        assert secret.encode() not in b"".join(clean.values())

    source = json.loads((tiny.root / "source/sums/sums.ipynb").read_text())
    source["metadata"]["widgets"] = {"state": "the model's output"}
    printed = {"output_type": "stream", "name": "stdout", "text": "the model's output"}
    t.edit(source, "total", outputs=[printed], execution_count=3)
    t.find(source, "total")["metadata"]["execution"] = {"shell.execute_reply": "2030-01-01"}
    tiny.write("source/sums/sums.ipynb", source)
    for litter in ("sums.ipynb~", "sums.ipynb.bak", ".ipynb_checkpoints/a.txt", "old/sums.ipynb"):
        tiny.write(f"source/sums/{litter}", source)
    tiny.write("release/sums/left-over/solution.py", "")
    assert tiny.release() == 0
    assert contents(tiny.root / "release") == clean


@pytest.mark.parametrize("name", ["sums.ipynb", "sums-Copy1.ipynb", ".git/HEAD"])
def test_work_done_in_the_release_is_set_aside(tiny, name):
    clean = contents(tiny.root / "release")
    work = tiny.write(f"release/sums/{name}", tiny.notebook()).read_bytes()
    assert tiny.release() == tiny.release() == 0
    assert contents(tiny.root / "release") == clean
    (aside,) = tiny.root.glob("set-aside/*/*")
    assert (aside / name).read_bytes() == work


def test_a_source_without_cell_ids_is_released_the_same_each_time(tiny):
    source = json.loads((tiny.root / "source/sums/sums.ipynb").read_text())
    for cell in source["cells"]:
        del cell["id"]
    tiny.write("source/sums/sums.ipynb", source)
    tiny.release()
    assert check_release(tiny.course) == 0


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (with_source("total-right", "BEGIN HIDDEN", "BEGN HIDDEN"), "do not pair up"),
        (with_source("total", "### END SOLUTION", ""), "do not pair up"),
        (with_source("total-right", "HIDDEN TESTS", "hidden test"), "is mistyped"),
        (with_source("imports", "kit", "kit\n# BEGIN SOLUTION\n# END SOLUTION"), "non-solution"),
        ([*t.sums_cells(), t.answer_cell("total") | {"id": "twin"}], "Duplicate grade id"),
        (
            with_source("total", "sum(numbers)", "0"),
            "(?s)0 of 2 in the test total-right.*not the sum",
        ),
        (with_source("picture", "0", "total([kit.NAME][:0])"), "“offset = .* NotImplementedError"),
    ],
)
def test_a_faulty_source_is_refused_and_the_release_stays(tiny, cells, message):
    before = contents(tiny.root / "release")
    source = json.loads((tiny.root / "source/sums/sums.ipynb").read_text())
    tiny.write("source/sums/sums.ipynb", source | {"cells": cells})
    with pytest.raises(UserError, match=message):
        tiny.release()
    assert contents(tiny.root / "release") == before


@pytest.mark.parametrize("name", ["sums.py", "sums.html", "Untitled.ipynb"])
def test_a_stray_copy_of_what_is_hidden_is_refused(tiny, name):
    test = f"import answers\nanswers.require_total(total, [{t.HIDDEN_INPUT}, 4])"
    notebook = {"cells": [t.cell("code", test, "a")], "metadata": {}, "nbformat": 4}
    stray = {"sums.py": test, "sums.html": "<i>### BEGIN SOLUTION</i>"}.get(name, notebook)
    tiny.write(f"source/sums/{name}", stray)
    with pytest.raises(UserError, match=f"{name} holds a solution or a hidden test"):
        tiny.release()
    assert not (tiny.root / "release/sums" / name).exists()


def test_check_names_what_is_out_of_date_and_changes_nothing(tiny, capsys):
    tiny.write("publisher.py", PUBLISH.format("first"))
    tiny.configure('c.Grader.before_release = "publisher.publish"')
    tiny.release("sums")
    assert (tiny.root / "release/sums/numbers.txt").read_text() == "first"
    assert check_release(tiny.course, ["sums"]) == 0

    tiny.write("publisher.py", PUBLISH.format("the second"))
    tiny.write_source("sums", with_source("title", "Two", "Some"))
    tiny.write("release/sums/extra.txt", "")
    before = contents(tiny.root)
    capsys.readouterr()
    assert check_release(tiny.course, ["sums"]) == 1
    printed = capsys.readouterr().out
    for name in ("source/sums/numbers.txt", "release/sums/sums.ipynb", "release/sums/extra.txt"):
        assert name in printed
    assert contents(tiny.root) == before

    tiny.release("sums")
    assert (tiny.root / "release/sums/numbers.txt").read_text() == "the second"


def test_an_unchanged_lab_is_released_without_running_anything(tiny, monkeypatch):
    monkeypatch.setattr(releasing, "rehearsal", lambda *_, **__: pytest.fail("Code was run."))
    shutil.rmtree(tiny.root / "release")
    assert tiny.release() == 0
    assert (tiny.root / "release/sums/sums.ipynb").is_file()


def test_a_killed_release_finishes_when_it_is_run_again(tiny):
    clean = contents(tiny.root / "release")
    (tiny.root / "release/sums/data.txt").rename(tiny.root / "release/sums/.partial-0123abcd")
    assert tiny.release() == 0
    assert contents(tiny.root / "release") == clean
    assert not (tiny.root / "set-aside").exists()


def test_a_lab_whose_students_hand_in_files_needs_no_model_of_them(tiny):
    tiny.configure('c.Autograde.exclude_overwriting = {"sums": ["work.py"]}')
    tiny.write("source/sums/work.py", "def total(numbers):\n    raise NotImplementedError")
    tiny.write_source("sums", with_source("total-empty", "assert ", "import work\nassert work."))
    assert tiny.release("sums") == 0
    assert (tiny.root / "release/sums/work.py").is_file()
