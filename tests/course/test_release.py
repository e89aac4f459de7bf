"""What students get runs calmly, and holds no solution and no hidden test."""

import ast
import functools
import importlib
import inspect
import pkgutil
import re
import shutil
import warnings

import matplotlib.pyplot as plt
import nbclient
import pytest
from nbformat import v4

import labkit
from labkit.checking import storage
from labkit.checking.answer import Answer
from labkit.checking.verdict import decide
from lib import rubrics
from tests.course.labs import LABS, ROOT, notebook, points

LABKIT = sorted((ROOT / "labkit").rglob("*.py"))
START_AFRESH = """%reset -f
import os, sys
os.chdir({folder!r})
for name in [name for name in sys.modules if name.startswith("labkit")]:
    del sys.modules[name]"""


def squeezed(text):
    return re.sub(r"\s+", "", text)


@functools.cache
def all_that_students_get():
    texts = [path.read_text("utf-8") for path in LABKIT]
    for lab in LABS:
        texts += [cell.source for cell in notebook("release", lab).cells]
        texts.append(repr(storage.load(ROOT / "release" / lab)))
    return squeezed("".join(texts))


def regions(lab, marker):
    source = "\n".join(cell.source for cell in notebook("source", lab).cells)
    return re.findall(f"### BEGIN {marker}\n(.*?)### END {marker}", source, flags=re.DOTALL)


@pytest.mark.parametrize("lab", LABS)
def test_no_solution_or_hidden_test_is_in_what_students_get(lab):
    given = all_that_students_get()
    secrets = regions(lab, "SOLUTION") + regions(lab, "HIDDEN TESTS")
    assert len(secrets) >= len(points(lab)) + len(rubrics.exercises(lab))
    assert [secret for secret in secrets if squeezed(secret) in given] == []
    assert not any(cell.get("outputs") for cell in notebook("release", lab).cells)


def test_nothing_that_students_get_imports_lib_or_grader():
    sources = [path.read_text("utf-8") for path in LABKIT]
    for lab in LABS:
        sources += [c.source for c in notebook("release", lab).cells if c.cell_type == "code"]
    imported = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module.partition(".")[0])
    assert "labkit" in imported
    assert imported.isdisjoint({"lib", "grader"})


def takes(function, arguments):
    try:
        return bool(inspect.signature(function).bind(*arguments))
    except TypeError:
        return False


def test_no_function_in_labkit_passes_an_exercise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    modules = [
        importlib.import_module(found.name)
        for found in pkgutil.walk_packages(labkit.__path__, "labkit.")
    ]
    functions = {
        function
        for module in modules
        for _, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__.startswith("labkit")
    }
    assert len(functions) > 20
    for exercise in (exercise for lab in LABS for exercise in rubrics.exercises(lab)):
        first = next(iter(exercise.public.requirements.values()))
        with warnings.catch_warnings(action="ignore"):
            callers = [f for f in functions if takes(f, first.cases[0].inputs)]
            passing = [f for f in callers if decide(Answer(f, exercise.public), first).met]
        assert passing == []
    plt.close("all")


@pytest.mark.parametrize("lab", LABS)
def test_each_requirement_has_its_test_cell(lab):
    wanted = {f"{e.name}-{name}" for e in rubrics.exercises(lab) for name in e.marks}
    assert set(points(lab)) == wanted
    for cell in notebook("source", lab).cells:
        if (grade_id := cell.metadata.get("nbgrader", {}).get("grade_id")) in wanted:
            name, requirement = grade_id.split("-", 1)
            assert squeezed(f'{lab}.{name}.require({name}, "{requirement}")') in squeezed(
                cell.source
            )


def test_each_blank_release_runs_to_its_end_with_no_error_or_warning(tmp_path):
    """One kernel takes them all, since importing the libraries is half of a run."""
    blanks, cells = {lab: notebook("release", lab) for lab in LABS}, []
    for lab, blank in blanks.items():
        folder = shutil.copytree(ROOT / "release" / lab, tmp_path / lab)
        cells.append(v4.new_code_cell(START_AFRESH.format(folder=str(folder))))
        cells += blank.cells
    whole = v4.new_notebook()
    whole.cells = cells
    nbclient.NotebookClient(whole).execute()

    for lab, blank in blanks.items():
        outputs = [output for cell in blank.cells for output in cell.get("outputs", [])]
        assert [o for o in outputs if o.get("name") == "stderr"] == [], lab
        assert [o for o in outputs if o.get("metadata", {}).get("failed")] == [], lab
        said = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
        for exercise in rubrics.exercises(lab):
            assert re.search(rf"^(  → )?`{exercise.name}[.\w]*` is not written yet", said, re.M)
