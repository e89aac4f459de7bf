"""Check an answer as a student would type it into a lab's notebook."""

import functools
import textwrap

from labkit.checking.assess import assess
from labkit.reports import Report
from lib import rubrics
from lib.rubrics.kit.specimens import define

NUMPY = "import numpy as np\nfrom numpy.linalg import inv, slogdet\n"
TORCH = "import math, torch\nfrom torch.distributions import Chi2, MultivariateNormal\n"
NORMALIZER = "def log_normalizer(sigma):\n    return -slogdet(2 * np.pi * sigma)[1] / 2\n"


@functools.cache
def sheet_of(name):
    exercises = (exercise for lab in rubrics.labs() for exercise in rubrics.exercises(lab))
    return next(exercise for exercise in exercises if exercise.name == name).public


def answer(name, body, above=""):
    """A function with this body, whose arguments are named as the exercise's inputs are."""
    sheet = sheet_of(name)
    inputs = next(iter(sheet.requirements.values())).cases[0].inputs
    imports = TORCH if sheet.tensors else NUMPY + NORMALIZER * name.startswith("compute")
    lines = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return define(f"{imports}{above}\ndef {name}({', '.join(inputs)}):\n{lines}", name)


def findings_of(function, sheet=None):
    sheet = sheet or sheet_of(function.__name__)
    return Report(sheet.name, assess(function, sheet)).findings


def findings(name, body, above=""):
    return findings_of(answer(name, body, above))
