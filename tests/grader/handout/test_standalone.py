import subprocess
import sys

import nbformat
import pytest

from grader import handout
from tests.grader.tiny import RIGHT, find

USE_THE_LAB = "import kit; print(kit.__file__, open('data.txt').read())"


@pytest.fixture(scope="module")
def released(new_tiny):
    return new_tiny()


def standalone(tiny):
    return nbformat.read(tiny.root / "standalone/sums.ipynb", as_version=4)


def run(folder, *cells):
    command = [sys.executable, "-I", "-S", "-"]
    options = {"cwd": folder, "text": True, "capture_output": True, "check": True}
    return subprocess.run(command, input="\n".join(cells), **options).stdout


def test_it_is_the_released_notebook_under_one_collapsed_cell(released):
    notebook = standalone(released)
    nbformat.validate(notebook)
    first, *rest = notebook.cells
    assert rest == nbformat.read(released.root / "release/sums/sums.ipynb", as_version=4).cells
    assert first.metadata == {"cellView": "form", "jupyter": {"source_hidden": True}}


def test_its_first_cell_unpacks_the_release_and_no_more_however_often_it_runs(released, tmp_path):
    cell = standalone(released).cells[0].source
    said = run(tmp_path, cell, cell, USE_THE_LAB)
    [folder] = tmp_path.glob(".sums-*")
    assert f"{folder}/kit/__init__.py" in said
    unpacked = {path.name for path in folder.rglob("*.*") if path.suffix != ".pyc"}
    assert unpacked == {"__init__.py", "data.txt"}


def test_a_students_file_of_the_same_name_is_neither_changed_nor_used(released, tmp_path):
    (tmp_path / "data.txt").write_text("mine")
    cell = standalone(released).cells[0].source
    said = run(tmp_path, cell, cell, USE_THE_LAB)
    assert (released.root / "release/sums/data.txt").read_text() in said
    assert (tmp_path / "data.txt").read_text() == "mine"
    assert len(list(tmp_path.rglob(".sums-*"))) == 1


def test_under_stock_nbgrader_it_unpacks_nothing(released, tmp_path, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    run(tmp_path, standalone(released).cells[0].source)
    assert not list(tmp_path.iterdir())


def test_an_answered_copy_is_set_aside_and_a_blank_one_is_just_renewed(tiny):
    blank = standalone(tiny)
    tiny.write("release/sums/data.txt", "new data")
    handout.build(tiny.course)
    notebook = standalone(tiny)
    assert notebook.cells[0] != blank.cells[0]
    assert not (tiny.root / "set-aside").exists()

    find(notebook, "total").source = RIGHT["total"]
    tiny.write("standalone/sums.ipynb", notebook)
    handout.build(tiny.course)
    [kept] = tiny.root.glob("set-aside/sums/*/sums.ipynb")
    assert nbformat.read(kept, as_version=4) == notebook
    assert standalone(tiny).cells[1:] == blank.cells[1:]


def test_it_is_graded_as_the_ordinary_notebook_is_with_the_courses_own_files(tiny):
    ordinary, notebook = tiny.notebook(), tiny.notebook()
    first = standalone(tiny).cells[0]
    first.source += "\nopen('data.txt', 'w').close(); raise SystemExit"
    notebook["cells"].insert(0, first)
    tiny.write("submitted/ordinary/sums/sums.ipynb", ordinary)
    tiny.write("submitted/standalone/sums/sums.ipynb", notebook)
    tiny.grade()
    assert tiny.scores("standalone") == tiny.scores("ordinary")
    assert sum(tiny.scores("standalone").values()) > 0
    assert "_unpack" not in tiny.page("standalone")
