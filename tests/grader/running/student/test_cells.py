import base64

import nbformat
import pytest

from tests.grader.running.notebooks import answer, check, code, hidden, judged, scores, shown

HELPERS = {
    "%pip install something": "not installed during grading",
    "%matplotlib widget\n%load_ext autoreload\n%autoreload 2\nprint('reloading')": "reloading",
    "%%time\nprint('timed')": "timed",
    "%timeit -n1 -r1 f(2)": "per loop",
    "!echo from a shell > note; cat note": "from a shell",
    "%no_such_magic": "UsageError",
    "f?": "Signature",
    "open('absent.csv')": "directory: 'absent.csv'",
    "import threadpoolctl as t; {i['num_threads'] for i in t.threadpool_info()}": "'{1}'",
    "input('name?')": "EOFError",
    "def broken(:": "SyntaxError",
    "def down(n): return down(n + 1)\ndown(0)": "RecursionError",
    "raise KeyboardInterrupt": "KeyboardInterrupt",
    "import warnings; warnings.warn('careful')": "careful",
    "import asyncio\nawait asyncio.sleep(0, 'awaited')": "awaited",
    "import sys; sys.stdout.close(); print('still \\ud800')": "still ?",
    "import multiprocessing as m\nwith m.Pool(2) as p: print(p.map(f, [2, 3]))": "[4, 9]",
    "import ipywidgets; ipywidgets.interact(f, x=3);": "IntSlider",
    "import pandas; pandas.DataFrame({'a': [1]})": "<table",
}
RIGHT = "def f(x): return x * x"
# What runs on the student's machine and fails here, and whether a plain test gets past it too.
LOCAL = {
    "import absent_package": True,
    "import absent_package, math\nmath.pi": True,
    "from google.colab import drive\ndrive.mount('/content/drive')": True,
    "%load_ext absent_extension\n%no_such_magic": True,
    "%%no_such_magic": True,
    "%%time\nimport absent_package": True,
    "data = open('C:/Users/me/data.csv').read()\nrows = data.split()": True,
    "name = input('Your name?')": True,
    "from math import newer_function, floor\nfloor(1)": False,
    "import os\nos.environ['MY_FOLDER']": False,
    "import torch\nassert torch.cuda.is_available()": False,
}


def test_a_helper_cell_costs_nothing_and_shows_its_output(grade):
    result = grade(code(RIGHT), *map(code, HELPERS), check("assert f(3) == 9"))
    assert scores(result) == [1]
    for shows, cell in zip(HELPERS.values(), result.cells[1:], strict=False):
        assert shows in repr(cell.outputs)
        for output in cell.outputs:
            nbformat.validate(output, "output", version=4)


@pytest.mark.parametrize("statement", LOCAL)
def test_a_statement_that_fails_only_here_does_not_take_its_cell(grade, statement):
    result = grade(
        answer(f"{statement}\n{RIGHT}", RIGHT),
        judged("answers.require(f)"),
        answer(f"{statement}\ndef g(): return 1", "def g(): return 1"),
        check("assert g() == 1"),
    )
    assert scores(result) == [1, int(LOCAL[statement])]


def test_a_skipped_statement_is_listed(grade):
    result = grade(answer(f"import absent_package\n{RIGHT}", RIGHT), judged("answers.require(f)"))
    assert "`import absent_package` failed here" in result.notes[0]


@pytest.mark.parametrize(
    "stub", ["raise NotImplementedError()", "if True: raise NotImplementedError"]
)
def test_a_blank_answer_stops_its_cell(grade, stub):
    result = grade(answer(f"{stub}\n{RIGHT}", RIGHT), judged("answers.require(f)"))
    assert scores(result) == [0]


def test_a_right_answer_may_warn_and_print(grade):
    student = """
        import sys, warnings, numpy as np
        def f(x):
            warnings.warn('careful'); np.log(0.0)
            print('x' * 10**7); print('oh', file=sys.stderr)
            return x * x
    """
    assert scores(grade(code(student), check("assert f(3) == 9"))) == [1]


@pytest.mark.parametrize(
    "flood", ["for _ in range(10**5): print('x' * 100)", "for i in range(999): display('x' * 99)"]
)
def test_output_is_cut(grade, settings, flood):
    result = grade(code(flood), code("print('next')"))
    assert len(shown(result)) < 3 * settings.output_characters
    assert "was cut" in result.notes[0]
    assert result.cells[1].outputs[0]["text"] == "next\n"


def test_figures_are_captured_before_and_after_a_hidden_test(grade):
    figure = "import matplotlib.pyplot as plt\nplt.plot([1, 2])"
    result = grade(code(f"{figure};"), hidden("pass"), code(f"{figure}\nplt.show()"))
    for cell in result.cells[::2]:
        (output,) = cell.outputs
        assert base64.b64decode(output["data"]["image/png"]).startswith(b"\x89PNG")
