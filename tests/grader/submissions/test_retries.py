"""An exercise that loses marks is tried in other orders, where that could matter."""

import json

import pytest

from grader.labs import Lab
from grader.running import Pool
from grader.submissions.choose import Chooser
from grader.submissions.folder import Folder
from grader.submissions.work import students_work
from tests.grader import tiny as t

WRONG_MEAN = "def mean(numbers):\n    return 0"
USES_A_NAME = "def total(numbers):\n    return sum(numbers) + table['extra']"


@pytest.fixture(scope="module")
def tiny(new_tiny):
    return new_tiny()


@pytest.fixture(scope="module")
def prepare(tiny):
    chooser = Chooser(Lab(tiny.course, "sums"))

    def prepare(notebook):
        folder = Folder({"sums.ipynb": json.dumps(notebook).encode()})
        (work,), _ = students_work(chooser, folder, all_cells=False)
        return work.job("sums")

    return prepare


@pytest.fixture(scope="module")
def mark(tiny, prepare):
    """The scores of `total`'s judged and plain tests and of `mean`'s plain one, and the notes."""

    def mark(notebook):
        job = prepare(notebook)
        (result,) = pool.run([job])
        pairs = zip(job.cells, result.cells, strict=True)
        return [outcome.score for cell, outcome in pairs if cell.test], " ".join(result.notes)

    with Pool(Lab(tiny.course, "sums").options.running, workers=1) as pool:
        yield mark


def test_an_ordinary_notebook_has_no_retry(tiny, prepare):
    uses_numpy = "import numpy as np\ndef total(numbers):\n    return np.sum(numbers)"
    notebook = t.insert(
        tiny.notebook(total=uses_numpy), "mean", "import numpy as np\nprint(total([]))"
    )
    assert prepare(notebook).retries == []


@pytest.mark.parametrize(
    ("answer", "below"),
    [
        (t.WRONG_TOTAL, t.RIGHT["total"]),
        (f"table = {{'extra': 1}}\n{USES_A_NAME}", "table['extra'] = 0"),
        (f"table = {{'extra': 1}}\n{USES_A_NAME}", "table.update(extra=0)"),
        (f"sum = 0\n{t.RIGHT['total']}", "del sum"),
        (t.WRONG_TOTAL, "def mend():\n    global total\n    total = sum\nmend()"),
    ],
)
def test_a_judged_exercise_counts_as_it_stands_at_the_end(tiny, mark, answer, below):
    notebook = tiny.notebook(total=answer, mean="def mean(numbers):\n    return np.mean(numbers)")
    scores, notes = mark(t.insert(notebook, "mean-right", below))
    assert scores == [2, 1, 2]
    assert "whole notebook has run, which earns more: `total`" in notes


def test_a_worse_definition_below_costs_nothing(tiny, mark):
    assert mark(t.insert(tiny.notebook(), "mean-right", t.WRONG_TOTAL)) == ([2, 1, 2], "")


def test_a_plain_exercise_keeps_nbgraders_mark_whatever_is_defined_below(tiny, mark):
    notebook = t.insert(tiny.notebook(mean=WRONG_MEAN), "mean-right", t.RIGHT["mean"])
    assert mark(notebook) == ([2, 1, 0], "")


def test_putting_cells_back_in_order_does_no_harm(tiny, mark):
    notebook = tiny.notebook(
        total=f"scale = 1\n{t.RIGHT['total']}",
        mean="def mean(numbers):\n    return scale * np.mean(numbers)",
    )
    notebook = t.insert(notebook, "total-empty", "scale = 5")
    t.move(t.move(notebook, "mean", "total"), "mean-right", "mean")
    scores, notes = mark(notebook)
    assert scores == [2, 1, 2]
    assert "your own order" in notes


def test_a_better_definition_that_needs_a_missing_package_awaits_the_instructor(tiny, mark):
    below = "import absent\ndef total(numbers):\n    return absent.add(numbers)"
    assert mark(t.insert(tiny.notebook(total=t.WRONG_TOTAL), "mean-right", below))[0] == [
        None,
        None,
        2,
    ]


def test_a_students_file_cannot_stand_in_for_a_library_that_a_test_imports(new_tiny):
    tiny = new_tiny()
    tiny.write_source("sums", [*t.sums_cells(), t.hidden_test("more", 1, "import fractions, mine")])
    files = {
        "sums.ipynb": json.dumps(tiny.notebook()).encode(),
        "fractions.py": b"",
        "mine.py": b"",
    }
    (work,), _ = students_work(Chooser(Lab(tiny.course, "sums")), Folder(files), all_cells=False)
    assert work.files.keys() - work.given_files == {"mine.py"}


def test_scratch_cells_at_the_end_do_not_undo_a_better_definition(tiny, mark):
    notebook = t.insert(tiny.notebook(total=t.WRONG_TOTAL), "mean", t.RIGHT["total"])
    notebook["cells"].append({"cell_type": "code", "source": t.WRONG_TOTAL})
    scores, notes = mark(notebook)
    assert scores == [2, 1, 2]
    assert "without the cells that you added at the end" in notes


def test_an_import_that_is_repeated_to_undo_a_scratch_cell_counts(tiny, mark):
    notebook = tiny.notebook(
        total="from math import fsum\ndef total(numbers): return fsum(numbers)"
    )
    notebook = t.insert(t.insert(notebook, "total", "fsum = 0"), "mean", "from math import fsum")
    assert mark(notebook)[0] == [2, 1, 2]
