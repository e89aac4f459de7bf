"""What students get runs calmly, and holds no solution and no hidden test."""

import ast
import importlib
import inspect
import pkgutil
import re
import shutil
import warnings

import matplotlib.pyplot as plt
import nbclient
import pytest

import labkit
from labkit.checking import storage
from labkit.checking.answer import Answer
from labkit.checking.verdict import decide
from lib import rubrics
from tests.course.labs import LABS, ROOT, notebook, points

LABKIT = sorted((ROOT / "labkit").rglob("*.py"))


def squeezed(text):
    return re.sub(r"\s+", "", text)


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
            passing = [f for f in functions if decide(Answer(f, exercise.public), first).met]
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


@pytest.mark.parametrize("lab", LABS)
def test_the_blank_release_runs_to_its_end_with_no_error_or_warning(lab, tmp_path):
    folder = shutil.copytree(ROOT / "release" / lab, tmp_path / lab)
    blank = notebook("release", lab)
    nbclient.NotebookClient(blank, resources={"metadata": {"path": str(folder)}}).execute()
    outputs = [output for cell in blank.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    texts = [output.get("data", {}).get("text/plain", "") for output in outputs]
    for exercise in rubrics.exercises(lab):
        assert any(text.startswith(f"`{exercise.name}` is not written yet") for text in texts)
