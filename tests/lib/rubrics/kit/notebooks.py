"""Notebooks made of a lab's model answers with some cells replaced, and both verdicts on them."""

import functools
import json
import textwrap
from pathlib import Path

from labkit.checking.assess import assess
from lib import rubrics
from lib.rubrics.kit.specimens import define

SOURCE = Path(__file__).parents[4] / "source"
IMPORTS = "import functools, itertools, math, operator, threading\nimport numpy as np\n"
TORCH = (
    "import torch\nfrom torch.distributions import *\nfrom torch.distributions import constraints\n"
)
BLANK = "def {}(*args, **kwargs):\n    raise NotImplementedError()"


@functools.cache
def model_answers(lab):
    [path] = (SOURCE / lab).glob("*.ipynb")
    cells = json.loads(path.read_text("utf-8"))["cells"]
    return {
        cell["metadata"]["nbgrader"]["grade_id"]: "".join(cell["source"])
        for cell in cells
        if cell["cell_type"] == "code" and cell["metadata"].get("nbgrader", {}).get("solution")
    }


def text(lab, **cells):
    """A cell is given as its text, or as replacements in the model answer."""
    answers = dict(model_answers(lab))
    for name, cell in cells.items():
        if isinstance(cell, str):
            answers[name] = textwrap.dedent(cell)
        for old, new in cell.items() if isinstance(cell, dict) else ():
            assert answers[name].count(old) == 1, old
            answers[name] = answers[name].replace(old, new)
    return "\n".join([IMPORTS, TORCH * rubrics.exercises(lab)[0].tensors, *answers.values()])


def notebook(lab, **cells):
    return define(text(lab, **cells) + "\nnames = globals()", "names")


def lost(lab, names, *only):
    """The requirements that lose their marks, by exercise, with the tests run in order."""
    exercises = [e for e in rubrics.exercises(lab) if e.name in (only or names)]
    unmet = {exercise.name: exercise.unmet(names[exercise.name]) for exercise in exercises}
    return {name: requirements for name, requirements in unmet.items() if requirements}


@functools.cache
def sheets(lab):
    return {exercise.name: exercise.sheet(1) for exercise in rubrics.exercises(lab)}


def self_check(lab, names, name):
    """The outcomes, with no search for the cause of a wrong value."""
    return assess(names[name], sheets(lab)[name], sheets(lab), explain=lambda *_: [])


def codes(outcomes):
    return {finding.code for outcome in outcomes.values() for finding in outcome.findings}
