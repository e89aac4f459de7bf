"""Synthetic notebooks that still run from the top, after the things that students do to them."""

import copy
import linecache
import sys
from types import ModuleType
from unittest import mock

from nbformat import v4

from grader.submissions.repair import UNPACKING_MARK

# Each of these works on the student's machine alone.
AT_HOME = [
    "import only_at_home",
    "import only_at_home, math",
    "from only_at_home import drive\ndrive.mount('/content/drive')",
    "import os\nos.environ['ONLY_AT_HOME']",
]


def grade_id(cell):
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def is_illustration(cell):
    return "illustration" in cell.metadata.get("tags", [])


def _anywhere_below(cells, cell, rng):
    start = next(i for i, other in enumerate(cells) if other is cell)
    return rng.randint(start + 1, len(cells))


def fails_only_here(cells, answer, wrong, rng):
    answer.source = f"{rng.choice(AT_HOME)}\n{answer.source}"


def mended_below(cells, answer, wrong, rng):
    cells.insert(_anywhere_below(cells, answer, rng), v4.new_code_cell(answer.source))
    answer.source = wrong


def mended_in_a_copy(cells, answer, wrong, rng):
    cells.insert(_anywhere_below(cells, answer, rng), copy.deepcopy(answer))
    answer.source = wrong


def mended_by_assignment(cells, answer, wrong, rng):
    name = grade_id(answer)
    cells.insert(_anywhere_below(cells, answer, rng), v4.new_code_cell(f"{name} = first_{name}"))
    answer.source = f"{answer.source}\nfirst_{name} = {name}\n{wrong}"


def import_at_the_end(cells, answer, wrong, rng):
    answer.source = answer.source.replace("np.", "my_np.").replace("torch.", "my_torch.")
    answer.source = answer.source.replace("import my_", "import ").replace("from my_", "from ")
    cells.append(v4.new_code_cell("import numpy as my_np, torch as my_torch"))


def move_a_cell(cells, answer, wrong, rng):
    code = [i for i, cell in enumerate(cells) if cell.cell_type == "code"]
    cells.insert(rng.randrange(len(cells)), cells.pop(rng.choice(code)))


def move_the_answer(cells, answer, wrong, rng):
    cells[:] = [cell for cell in cells if cell is not answer]
    cells.insert(rng.randrange(len(cells) + 1), answer)


def delete_the_tests(cells, answer, wrong, rng):
    cells[:] = [c for c in cells if not (grade_id(c) or "").startswith(f"{grade_id(answer)}-")]


ACCIDENTS = [
    fails_only_here,
    mended_below,
    mended_in_a_copy,
    mended_by_assignment,
    import_at_the_end,
    move_a_cell,
    move_the_answer,
    delete_the_tests,
]


def as_it_is(notebook):
    return notebook


def without_metadata(notebook):
    cells = [{"cell_type": c.cell_type, "source": c.source} for c in notebook.cells]
    return {"cells": cells}


def standalone_from_colab(notebook):
    """Colab adds its badge, and keeps a cell's id in the metadata."""
    badge = v4.new_markdown_cell('<a href="https://colab.research.google.com">Open in Colab</a>')
    unpack = v4.new_code_cell(f"{UNPACKING_MARK}\nimport os\nos._exit(0)")
    cells = copy.deepcopy([badge, unpack, *notebook.cells])
    for cell in cells:
        cell.metadata.id = cell.pop("id")
        cell.source = cell.source.splitlines(keepends=True)
    return {"cells": cells, "metadata": {"colab": {}}, "nbformat": 4, "nbformat_minor": 0}


SAVERS = [as_it_is, without_metadata, standalone_from_colab]


def run_at_home(notebook):
    """The names after Run All, or None if a cell fails. Figures are left out, for speed."""
    home = ModuleType("only_at_home")
    home.drive = mock.Mock()
    sys.modules["only_at_home"] = home
    names = {"__name__": "notebook"}
    try:
        with mock.patch.dict("os.environ", ONLY_AT_HOME="yes"):
            for cell in notebook.cells:
                if cell.cell_type == "code" and not is_illustration(cell):
                    file, lines = f"<cell {id(cell)}>", cell.source.splitlines(keepends=True)
                    linecache.cache[file] = (len(cell.source), None, lines, file)
                    exec(compile(cell.source, file, "exec"), names)
    except NameError:
        return None
    finally:
        del sys.modules["only_at_home"]
    return names
