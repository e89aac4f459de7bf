"""A trial of edited code never hangs, fills the memory or alters the notebook."""

import ast
import random

import numpy as np
import pytest

from labkit.checking.answer import Answer
from labkit.diagnosis.edit import Edit
from labkit.diagnosis.program import find_program
from labkit.diagnosis.safety import is_harmless
from labkit.diagnosis.sandbox import Sandbox
from tests.labkit.diagnosis.notebook import answer, findings_of, sheet_of

LEGACY = np.random.mtrand._rand
RIGHT = "rows = [0]\nspare = optimize\nreturn log_p.argmax(1)"


@pytest.mark.parametrize(
    "runaway",
    [
        "np.ones((900, 900, 900))",
        "np.arange(2.0**31)",
        "np.arange(0, 1, 1e-10)",
        "np.eye(100_000)",
        "[rows.append(rows), rows.append(rows), np.array(rows)]",
        "optimize.minimize(lambda x: (x @ x, x[:1]), np.ones(4), jac=True, method='L-BFGS-B')",
        "np.linalg.svd(np.full((3, 3), np.inf))",
    ],
)
def test_a_runaway_call_is_stopped_before_it_starts(runaway):
    assert _trial(f"spare = {runaway}") == "stopped"


@pytest.mark.parametrize(
    "body",
    ["while rows:\n    pass", "while rows:\n    try: len(rows)\n    except BaseException: pass"],
)
def test_a_loop_that_an_edit_makes_endless_is_stopped(body):
    function = answer("assign", f"rows = []\n{body}\nreturn log_p.argmax(1)")
    program = find_program(function, "assign")
    [empty] = [node for node in program.expressions if isinstance(node, ast.List)]
    assert _outcome(function, program, empty, ast.parse("[0]", mode="eval").body) == "stopped"


def test_a_harmless_edit_runs():
    assert _trial("spare = np.ones((9, 9))") == "right"


@pytest.mark.parametrize(
    "line", ["np.save('x', log_p)", "open('x')", "import os", "np.pi = 3", "log.write('x')"]
)
def test_code_with_effects_is_not_edited(line):
    function = answer("assign", f"{line}\nreturn log_p", "import io\nlog = io.StringIO()")
    assert not is_harmless(find_program(function, "assign"))


def test_a_search_leaves_the_notebook_as_it_was(capsys):
    body = "seen.append(1)\nprint(np.random.rand())\nreturn (log_p * scale).argmin(1)"
    function = answer("assign", body, "seen, scale = [], np.ones(1)")
    notebook, states = dict(function.__globals__), (random.getstate(), LEGACY.get_state()[1])
    assert findings_of(function)
    # The check itself calls the function a few times, and the search hundreds of times.
    assert len(notebook["seen"]) < 20
    assert function.__globals__.keys() == notebook.keys()
    assert all(function.__globals__[name] is value for name, value in notebook.items())
    assert random.getstate() == states[0]
    assert (LEGACY.get_state()[1] == states[1]).all()
    assert capsys.readouterr() == ("", "")


def _trial(statement):
    function = answer("assign", RIGHT, "from scipy import optimize")
    program = find_program(function, "assign")
    return _outcome(function, program, program.answer.tree.body[1], ast.parse(statement).body[0])


def _outcome(function, program, old, new):
    sheet = sheet_of("assign")
    sandbox = Sandbox(program, Answer(function, sheet))
    with sandbox.surroundings():
        run = sandbox.run(sheet.requirements["right"].cases[0], [Edit(old, "", "", 0, {old: new})])
    return repr(run.error) if run.error else "stopped" if run.wrong else "right"
