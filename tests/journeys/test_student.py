"""A student who has the handout and nothing else."""

import json
import re
import shutil
from zipfile import ZipFile

import nbformat
import pytest
from playwright.sync_api import expect

from grader import handout
from grader.course import Course
from grader.demo.synthetic import answered, model_answers
from tests.journeys.browser import jupyterlab
from tests.journeys.environments import CHECKOUT, install, new_environment, pip_wheel, run

WORK_THROUGH_EVERY_LAB = """
import importlib.util, json, os, sys
from IPython import InteractiveShell

assert not any(map(importlib.util.find_spec, ["lib", "grader", "nbgrader"]))
shell = InteractiveShell.instance()
for folder, cells in json.load(open(sys.argv[1])).items():
    os.chdir(folder)
    shell.reset()
    for cell in cells:
        shell.run_cell(cell, store_history=True).raise_error()
"""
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
        with ZipFile(handout.build(Course.load(root / "course"))) as archive:
            archive.extractall(root)
    shutil.rmtree(root / "course")
    folder = root / "gaussian-labs"
    *requirements, own_package = (folder / "requirements.txt").read_text().split()
    programs = new_environment(root / "environment", requirements)
    install(programs, pip_wheel(folder / own_package, root))
    return folder, programs / "python"


def solved(folder, source):
    released = nbformat.read(folder / source.parent.name / source.name, as_version=4)
    return answered(released, model_answers(nbformat.read(source, as_version=4)))


def test_every_lab_can_be_done_and_its_last_cell_says_so(student, tmp_path):
    folder, python = student
    labs = {}
    for source in sorted(CHECKOUT.glob("source/*/*.ipynb")):
        *cells, last = (cell for cell in solved(folder, source).cells if cell.cell_type == "code")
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


def test_in_jupyterlab_a_wrong_answer_is_diagnosed_and_a_slider_redraws(student, tmp_path):
    folder, python = student
    (source,) = CHECKOUT.glob("source/lab01/*.ipynb")
    nbformat.write(solved(folder, source), folder / "lab01/mine.ipynb")

    with jupyterlab(python, folder, tmp_path) as page:
        page.goto("/lab/tree/lab01/mine.ipynb")
        expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
        # A menu would close whenever the page, still loading, moved the focus.
        page.evaluate(
            "jupyterapp.restored.then(() => jupyterapp.commands.execute('runmenu:run-all'))"
        )
        cells = page.locator(".jp-CodeCell")
        expect(cells.last.locator(".jp-OutputArea")).to_contain_text("Everything passes.")

        picture = page.locator("img.widget-image")
        expect(picture).to_have_attribute("src", re.compile("blob:"))
        before = picture.get_attribute("src")
        page.locator(".noUi-handle").press("PageUp")
        expect(picture).not_to_have_attribute("src", before)
        assert page.locator(".widget-readout").inner_text() != "0.00"

        first = next(i for i, text in enumerate(cells.all_inner_texts()) if "def log_norm" in text)
        cells.nth(first).locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(FORGETS_THE_LOG)
        page.keyboard.press("Shift+Enter")
        expect(cells.nth(first + 1)).to_have_class(re.compile("jp-mod-active"))
        page.keyboard.press("Shift+Enter")
        diagnosis = cells.nth(first + 1).locator(".jp-RenderedHTML")
        expect(diagnosis).to_contain_text("log_normalizer is not there yet.")
        expect(diagnosis).to_contain_text(re.compile(r"→ .*\blog"))
