"""An instructor with only the wheel follows docs/authoring.md, and grades what they made."""

import csv
import re
from zipfile import ZipFile

import nbformat
import pytest
from nbformat import v4

from grader.demo.synthetic import model_answers, submit
from labkit.checking import storage
from tests.grader.tiny import cell
from tests.journeys.environments import CHECKOUT, run

GUIDE = (CHECKOUT / "docs/authoring.md").read_text("utf-8")
RUBRIC, ANSWER, CHECK, TEST, WITH_MISTAKE = re.findall(r"```python\n(.*?)\n```", GUIDE, re.DOTALL)
(TASK,) = re.findall(r"```markdown\n(.*?)\n```", GUIDE, re.DOTALL)
OWN_MESSAGE = "You count one bird too many."


def grade_id(cell):
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def write_a_lab(course):
    rubric = RUBRIC[: RUBRIC.index("correlation = ")] + WITH_MISTAKE
    (course / "lib/rubrics/spread/correlation.py").write_text(rubric, "utf-8")
    notebook = nbformat.read(path := course / "source/spread/spread.ipynb", as_version=4)
    notebook.cells[-2:-2] = [
        v4.new_markdown_cell(TASK),
        cell("code", ANSWER, "correlation", solution=True),
        cell("code", CHECK, "check-correlation", tags=["illustration"]),
        cell("code", TEST, "correlation-right", grade=True, locked=True, points=3),
    ]
    nbformat.write(notebook, path)


def change_a_lab(course):
    """Reword lab03, drop its last exercise, change points, add a question and a known mistake."""
    notebook = nbformat.read(path := course / "source/lab03/which_penguin.ipynb", as_version=4)
    cells = notebook.cells
    cells[0].source = cells[0].source.replace("# Lab 3.", "# Week five.")
    dropped = next(i for i, c in enumerate(cells) if "### Exercise 4" in c.source)
    cells[dropped:-1] = [
        v4.new_markdown_cell("### Why does a marginal need no inverse? (1 mark)"),
        cell("markdown", "It is a linear map.", "why", solution=True, grade=True, points=2),
    ]
    next(c for c in cells if grade_id(c) == "fit_gaussian-cov").metadata.nbgrader.points = 6
    nbformat.write(notebook, path)

    rubric = course / "lib/rubrics/lab03/fit_gaussian.py"
    mistake = f"Mistake('adds-one', 'adds-one', {OWN_MESSAGE!r}, base=one_too_many), "
    text = rubric.read_text("utf-8").replace("mistakes=(", f"mistakes=({mistake}", 1)
    wrong = "(X):\n    A = X - X.mean(0)\n    return X.mean(0), A.T @ A / (len(X) + 1)\n"
    rubric.write_text(
        text.replace("\nfit_gaussian = ", f"\ndef one_too_many{wrong}fit_gaussian = ")
    )
    return f"def fit_gaussian{wrong}"


@pytest.fixture(scope="module")
def course(installed, tmp_path_factory):
    course = tmp_path_factory.mktemp("author") / "my course"
    run(installed, "init", course, cwd=course.parent)
    run(installed, "new", "spread", cwd=course)
    write_a_lab(course)
    slips = {
        "lab03": {"fit_gaussian": change_a_lab(course)},
        "spread": {"correlation": "def correlation(S): return S / np.outer(*[S.diagonal()] * 2)"},
    }
    run(installed, "release", *slips, cwd=course)
    for lab, slip in slips.items():
        (source,) = course.glob(f"source/{lab}/*.ipynb")
        right = model_answers(nbformat.read(source, as_version=4))
        right.pop("why", None)
        for student, answers in {"all-right": right, "one-slip": right | slip}.items():
            submit(
                course / "release" / lab / source.name,
                answers,
                course / "submitted" / student / lab,
            )
        run(installed, "grade", lab, cwd=course)
    run(installed, "export", "-o", "term.csv", cwd=course)
    return course


def test_the_handout_follows_the_notebooks(course):
    with ZipFile(course / "handout.zip") as handout:
        files = {name.partition("/")[2]: handout.read(name) for name in handout.namelist()}
    assert not [name for name in files if name.startswith("lib/")]
    text = files["lab03/which_penguin.ipynb"].decode()
    for stated in ("Week five.", "; 18 marks.", "`fit_gaussian` (8 marks)", "inverse? (2 marks)"):
        assert stated in text
    assert "It is a linear map." not in text
    assert "; 5 marks." in files["spread/spread.ipynb"].decode()

    checks = storage.load(course / "release/lab03")
    assert list(checks) == ["fit_gaussian", "class_probabilities", "marginal"]


def test_both_labs_are_marked_by_the_courses_own_rubrics(course):
    with (course / "term.csv").open(encoding="utf-8-sig") as sheet:
        rows = {next(iter(row.values())): row for row in csv.DictReader(sheet)}
    marks = {student: [float(row["lab03"]), float(row["spread"])] for student, row in rows.items()}
    assert marks == {"all-right": [16, 5], "one-slip": [9, 2]}
    for lab, message in {"lab03": OWN_MESSAGE, "spread": "A correlation has no units"}.items():
        (page,) = course.glob(f"feedback/one-slip/{lab}/*.html")
        assert message in page.read_text("utf-8")
