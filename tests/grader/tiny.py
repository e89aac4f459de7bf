"""A tiny course that has nothing to do with Gaussians, and synthetic submissions to it.

Lab `sums` (5 marks) is graded automatically: `total-right` 2, `total-empty` 1, `mean-right` 2.
Lab `essay` (6 marks) has `double-right` 1, the written answer `explain` 3 and the task `tidy` 2.
"""

import copy
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from nbformat import v4, write

from grader.commands import grade, release
from grader.course import Course
from grader.records.marks import lab_marks

# One grey pixel.
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
HIDDEN_INPUT = "70913"

RIGHT = {
    "total": "def total(numbers):\n    return sum(numbers)",
    "mean": "def mean(numbers):\n    return sum(numbers) / len(numbers)",
    "double": "def double(number):\n    return 2 * number",
}
WRONG_TOTAL = "def total(numbers):\n    return sum(numbers) + 1"

CONFIG = """
c = get_config()
c.CourseDirectory.course_id = "tiny"
c.GenerateAssignment.exporter_class = "grader.extensions.Release"
c.Autograde.exporter_class = "grader.extensions.Grade"
c.GenerateFeedback.exporter_class = "grader.extensions.Feedback"
c.Grader.student_packages = ["kit"]
c.Grader.hidden_packages = ["answers"]
c.Grader.preload = ["numpy"]
c.Grader.cpu_seconds = 1
c.Grader.memory_mb = 1024
"""
ANSWERS = """
def total(numbers):
    return sum(numbers)


def require_total(function, numbers):
    if function(numbers) != total(numbers):
        print("FEEDBACK [wrong-sum]: Your `total` is not the sum.")
        print("EXAMPLE: `total([1, 2])` should be 3.")
        raise AssertionError(f"wrong on {numbers}")
    print("MEASURE speed-up: 12.5")
"""


def cell(kind, source, cell_id, tags=(), **nbgrader):
    made = (v4.new_code_cell if kind == "code" else v4.new_markdown_cell)(source, id=cell_id)
    if tags:
        made.metadata.tags = list(tags)
    if nbgrader:
        flags = {"grade": False, "solution": False, "locked": False, "task": False}
        made.metadata.nbgrader = flags | {"grade_id": cell_id, "schema_version": 3} | nbgrader
    return made


def answer_cell(name):
    header, body = RIGHT[name].split("\n")
    source = f"{header}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    return cell("code", source, name, solution=True)


def hidden_test(name, points, hidden, visible=""):
    source = f"# {name}\n{visible}\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return cell("code", source, name, grade=True, locked=True, points=points)


def sums_cells():
    require = f"import answers\nanswers.require_total(total, [{HIDDEN_INPUT}, 4])"
    close = f"assert np.isclose(mean([{HIDDEN_INPUT}, 1]), 35457), 'hidden message'"
    return [
        cell("markdown", "# Sums and means\n\nTwo ways to summarise a list.", "title"),
        cell("code", "import numpy as np\nimport kit", "imports"),
        cell("code", "sample = [3, 1, 2]", "sample", locked=True),
        cell("markdown", "## The sum $\\sum_i x_i$\n\nWrite `total`.", "about-total"),
        answer_cell("total"),
        cell("code", "offset = 0\nprint('a picture')", "picture", tags=["illustration"]),
        hidden_test("total-right", 2, require),
        hidden_test("total-empty", 1, "assert total([]) == 0"),
        cell("markdown", "## The mean\n\nWrite `mean`.", "about-mean"),
        answer_cell("mean"),
        hidden_test("mean-right", 2, close, visible="assert mean(sample) == 2"),
    ]


def essay_cells():
    scheme = "Tidy your code.\n=== BEGIN MARK SCHEME ===\nsecret scheme\n=== END MARK SCHEME ==="
    return [
        cell("markdown", "# Doubling", "title"),
        answer_cell("double"),
        hidden_test("double-right", 1, "assert double(21) == 42"),
        cell("markdown", "Why is $\\frac{2x}{2} = x$?", "question"),
        cell("markdown", "The twos cancel.", "explain", solution=True, grade=True, points=3),
        cell("markdown", scheme, "tidy", task=True, locked=True, points=2),
    ]


class Tiny:
    """The course in one folder. Notebooks are plain dictionaries, so a test can break them."""

    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root):
        tiny = cls(root)
        tiny.write("nbgrader_config.py", CONFIG)
        tiny.write("answers/__init__.py", ANSWERS)
        tiny.write("kit/__init__.py", "NAME = 'the real kit'\n")
        tiny.write("source/sums/data.txt", "5 6 7\n")
        tiny.write_source("sums", sums_cells())
        tiny.write_source("essay", essay_cells())
        return tiny

    @property
    def course(self):
        return Course.load(self.root)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_source(self, lab, cells):
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        write(notebook, self.write(f"source/{lab}/{lab}.ipynb", ""))

    def configure(self, *lines):
        with (self.root / "nbgrader_config.py").open("a") as config:
            config.write("\n".join(lines) + "\n")

    def notebook(self, lab="sums", **answers):
        """The release with right answers, apart from those given. None leaves one blank."""
        notebook = json.loads((self.root / f"release/{lab}/{lab}.ipynb").read_text())
        for each in notebook["cells"]:
            each["source"] = (RIGHT | answers).get(each["id"]) or "".join(each["source"])
        return notebook

    def submit(self, student, lab="sums", timestamp=None, **answers):
        if timestamp:
            self.write(f"submitted/{student}/{lab}/timestamp.txt", timestamp)
        return self.write(f"submitted/{student}/{lab}/{lab}.ipynb", self.notebook(lab, **answers))

    def release(self, *labs):
        return release.release(self.course, labs)

    def grade(self, lab="sums", **options):
        return grade.grade(self.course, lab, **options)

    def statuses(self, lab="sums"):
        course = self.course
        with course.gradebook() as gradebook:
            marks = lab_marks(course, gradebook, lab).students
        return {student: mark.status for student, mark in marks.items() if mark.status}

    def scores(self, student, lab="sums"):
        """The automatic score of each cell, as nbgrader reads it."""
        with self.course.gradebook() as gradebook:
            notebooks = gradebook.find_submission(lab, student).notebooks
            return {g.name: g.auto_score for notebook in notebooks for g in notebook.grades}

    def mark(self, student, grade_id, score, lab="sums"):
        """A manual mark, as formgrader gives it."""
        with self.course.gradebook() as gradebook:
            row = gradebook.find_grade(grade_id, lab, lab, student)
            row.manual_score, row.needs_manual_grade = score, False
            gradebook.db.commit()

    def comment(self, student, grade_id, text, lab="sums"):
        with self.course.gradebook() as gradebook:
            gradebook.find_comment(grade_id, lab, lab, student).manual_comment = text
            gradebook.db.commit()

    def page(self, student, lab="sums"):
        return (self.root / "feedback" / student / lab / f"{lab}.html").read_text()

    def start(self, module, *arguments, **options):
        """`python -m grader` or `python -m nbgrader`, in the course's folder."""
        return subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            cwd=self.root,
            env=os.environ | {"JUPYTER_CONFIG_DIR": str(self.root / ".jupyter")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A test run in the background ignores Ctrl-C, and so would what it starts.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )


def position(notebook, cell_id):
    return [each.get("id") for each in notebook["cells"]].index(cell_id)


def find(notebook, cell_id):
    return notebook["cells"][position(notebook, cell_id)]


def insert(notebook, after, *sources, kind="code"):
    """Add the student's own cells below the cell with that id."""
    index = position(notebook, after) + 1
    added = [cell(kind, source, f"{after}-{n}") for n, source in enumerate(sources)]
    notebook["cells"][index:index] = added
    return notebook


def duplicate(notebook, cell_id, after, source=None):
    """Copy and paste a cell, metadata and all, and perhaps change the copy's text."""
    twin = copy.deepcopy(find(notebook, cell_id))
    twin |= {"id": f"{cell_id}-copy", "source": source or twin["source"]}
    notebook["cells"].insert(position(notebook, after) + 1, twin)
    return notebook


def delete(notebook, *cell_ids):
    notebook["cells"] = [each for each in notebook["cells"] if each["id"] not in cell_ids]
    return notebook


def move(notebook, cell_id, after):
    moved = notebook["cells"].pop(position(notebook, cell_id))
    notebook["cells"].insert(position(notebook, after) + 1, moved)
    return notebook


def edit(notebook, cell_id, **fields):
    find(notebook, cell_id).update(fields)
    return notebook


def strip(notebook):
    """What some editors leave: no metadata and no ids."""
    for each in notebook["cells"]:
        each["metadata"] = {}
        del each["id"]
    return notebook
