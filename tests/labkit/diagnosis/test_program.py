"""The student's text is found wherever Python keeps it."""

import pytest
from IPython.core.compilerop import CachingCompiler

from labkit.diagnosis.program import find_program
from lib.rubrics.kit.specimens import define
from tests.labkit.diagnosis.notebook import findings_of, sheet_of

DECORATOR = "def timed(f):\n    def wrapper(*a):\n        return f(*a)\n    return wrapper\n"


@pytest.mark.parametrize(
    "cell",
    [
        "assign = lambda log_p: log_p.argmax(0)",
        "def mine(log_p):\n    return log_p.argmax(0)\nassign = mine",
        f"{DECORATOR}@timed\ndef assign(log_p):\n    return log_p.argmax(0)",
        "def best(λ):\n    π = λ; return [λ, π][0].argmax(0)\ndef assign(x):\n    return best(x)",
        "def assign(log_p):\n    return log_p.argmax(\n        0\n    )",
    ],
    ids=["lambda", "alias", "decorator", "helper-with-greek", "several-lines"],
)
def test_a_slip_is_marked_however_the_answer_is_defined(cell):
    [finding] = findings_of(define(cell, "assign"), sheet_of("assign"))
    assert finding.where.replace(" ", "").endswith(".argmax(0)")
    assert finding.where in finding.line


def test_the_text_of_an_ipython_cell_is_found():
    cell, notebook = "def assign(log_p):\n    return log_p\n", {}
    exec(compile(cell, CachingCompiler().cache(cell, 1), "exec"), notebook)
    program = find_program(notebook["assign"], "assign")
    assert program.text(program.expressions[0]) == "log_p"


def test_a_function_whose_text_is_lost_has_no_program():
    notebook = {}
    exec("def assign(log_p):\n    return log_p", notebook)
    assert find_program(notebook["assign"], "assign") is None
