"""A student who has the handout and nothing else, or just one standalone notebook."""

import json
import re
import shutil
from zipfile import ZipFile

import nbformat
import pytest
from nbgrader.validator import Validator
from playwright.sync_api import expect

from grader import handout
from grader.course import Course
from grader.demo.synthetic import answered, model_answers
from tests.journeys.browser import chromium, jupyterlab
from tests.journeys.environments import CHECKOUT, install, new_environment, pip_wheel, run

WORK_THROUGH_EVERY_LAB = """
import importlib.util, json, os, sys
from IPython import InteractiveShell

assert not any(map(importlib.util.find_spec, ["lib", "grader", "nbgrader"]))
shell = InteractiveShell.instance()
labs = json.load(open(sys.argv[1]))
for folder, cells in sorted(labs.items(), key=lambda lab: "import torch" in str(lab)):
    os.chdir(folder)
    shell.reset()
    for cell in cells:
        shell.run_cell(cell, store_history=True).raise_error()
    assert "import torch" in str(cells) or "torch" not in sys.modules, folder
"""
(LAB01,) = CHECKOUT.glob("source/lab01/*.ipynb")
FORGETS_THE_LOG = """def log_normalizer(sigma):
    return 1 / np.sqrt(np.linalg.det(2 * np.pi * sigma))"""


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    """The unpacked handout, and the Python of an environment made from its requirements."""
    root = tmp_path_factory.mktemp("student")
    for step in ("source", "release"):
        shutil.copytree(CHECKOUT / step, root / "course" / step)
    shutil.copy(CHECKOUT / "nbgrader_config.py", root / "course")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "course")
        patch.setenv("GRADER_COURSE", str(root / "course"))
        with ZipFile(handout.build(Course.load(root / "course"))) as archive:
            archive.extractall(root)
    shutil.move(root / "course/standalone", root)
    shutil.rmtree(root / "course")
    folder = root / "gaussian-labs"
    *requirements, own_package = (folder / "requirements.txt").read_text().splitlines()
    programs = new_environment(root / "environment", requirements)
    install(programs, pip_wheel(folder / own_package, root))
    return folder, programs / "python"


def solved(blank, source, **answers):
    model = model_answers(nbformat.read(source, as_version=4))
    return answered(nbformat.read(blank, as_version=4), model | answers)


def test_every_lab_can_be_done_and_its_last_cell_says_so(student, tmp_path):
    folder, python = student
    labs = {}
    for source in sorted(CHECKOUT.glob("source/*/*.ipynb")):
        notebook = solved(folder / source.parent.name / source.name, source)
        *cells, last = (cell for cell in notebook.cells if cell.cell_type == "code")
        work = [cell for cell in cells if "illustration" not in cell.metadata.get("tags", [])]
        labs[str(folder / source.parent.name)] = [cell.source for cell in [*work, last]]
    (tmp_path / "labs.json").write_text(json.dumps(labs))
    said = run(
        python,
        "-c",
        WORK_THROUGH_EVERY_LAB,
        "labs.json",
        cwd=tmp_path,
        IPYTHONDIR=tmp_path,
        MPLBACKEND="agg",
    )
    assert said.count("Everything passes.") == len(labs) > 0, said


def test_validate_names_what_is_left_and_nothing_else(student, monkeypatch, tmp_path):
    folder, _ = student
    notebook = solved(folder / "lab01" / LAB01.name, LAB01, assign="def assign(log_p): pass")
    notebook.cells = [cell for cell in notebook.cells if not cell.metadata.get("tags")]
    nbformat.write(notebook, folder / "lab01/validated.ipynb")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))

    failed = Validator().validate(str(folder / "lab01/validated.ipynb"))["failed"]

    assert len(failed) == 2
    assert all(re.search("`assign`.*`return`", cell["raw_error"], re.DOTALL) for cell in failed)


def test_in_jupyterlab_a_slip_is_diagnosed_and_a_slider_outlives_the_server(student, tmp_path):
    folder, python = student
    notebook = solved(folder.parent / "standalone/lab01.ipynb", LAB01)
    # Only what the slider needs is kept, without the other figures.
    wanted = re.compile(r"^(# @title|import|star_means|grid_x|def )")
    notebook.cells = [c for c in notebook.cells if c.cell_type == "code" and wanted.match(c.source)]
    for cell in notebook.cells[1:-1]:
        cell.source = re.split(r"\n(?:_, ax =|with labkit)", cell.source)[0]
    last_cell = f"{FORGETS_THE_LOG}\nlabkit.check(log_normalizer)\nlabkit.hint(log_normalizer)"
    notebook.cells.append(nbformat.v4.new_code_cell(last_cell))
    empty = tmp_path / "empty"
    empty.mkdir()
    nbformat.write(notebook, empty / "lab01.ipynb")

    with chromium() as browser:
        with jupyterlab(python, empty, tmp_path, browser) as page:
            page.goto("/lab/tree/lab01.ipynb")
            expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
            expect(page.locator(".jp-InputPlaceholder")).to_contain_text("Run this cell first")
            command(page, "runmenu:run-all")
            said = page.locator(".jp-CodeCell").last.locator(".jp-OutputArea")
            expect(said).to_contain_text(re.compile(r"not there yet.*→ .*\blog.*Hint 1", re.DOTALL))

            picture = page.locator(".jp-OutputArea img:visible")
            expect(picture).to_have_attribute("src", re.compile("blob:"))
            before = picture.get_attribute("src")
            page.locator(".noUi-handle").press("PageUp")
            expect(picture).not_to_have_attribute("src", before)
            command(page, "docmanager:save")
            expect(page.locator(".jp-mod-dirty")).to_have_count(0)

        with jupyterlab(python, empty, tmp_path, browser) as page:
            page.goto("/lab/tree/lab01.ipynb")
            expect(page.get_by_text("model not found")).to_be_attached()
            expect(page.get_by_text("model not found")).to_be_hidden()
            expect(page.locator(".jp-OutputArea img:visible")).to_have_count(1)


def command(page, name):
    """A menu would close whenever the page, still loading, moved the focus."""
    page.evaluate(f"jupyterapp.restored.then(() => jupyterapp.commands.execute('{name}'))")
