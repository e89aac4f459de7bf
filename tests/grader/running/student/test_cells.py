import base64

import nbformat
import pytest

from tests.grader.running.notebooks import check, code, hidden, scores, shown


@pytest.mark.parametrize(
    ("helper", "shows"),
    [
        ("%pip install something", "not installed during grading"),
        ("%matplotlib widget\n%load_ext autoreload\n%autoreload 2\nprint('on')", "on"),
        ("%%time\nx = 1", "CPU times"),
        ("%timeit -n1 -r1 f(2)", "per loop"),
        ("!echo from a shell > note; cat note", "from a shell"),
        ("%no_such_magic", "UsageError"),
        ("f?", "Signature"),
        ("open('absent.csv')", "directory: 'absent.csv'"),
        ("import threadpoolctl as t; {i['num_threads'] for i in t.threadpool_info()}", "'{1}'"),
        ("input('name?')", "EOFError"),
        ("def broken(:", "SyntaxError"),
        ("def down(n): return down(n + 1)\ndown(0)", "RecursionError"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("import warnings; warnings.warn('careful')", "careful"),
        ("import asyncio\nawait asyncio.sleep(0, 'awaited')", "awaited"),
        ("import sys; sys.stdout.close(); print('still \\ud800')", "still ?"),
        ("import multiprocessing as m\nwith m.Pool(2) as p: print(p.map(f, [2, 3]))", "[4, 9]"),
        ("import ipywidgets; ipywidgets.interact(f, x=3);", "IntSlider"),
        ("import pandas; pandas.DataFrame({'a': [1]})", "<table"),
    ],
)
def test_a_helper_cell_costs_nothing(grade, helper, shows):
    result = grade(code("def f(x): return x * x"), code(helper), check("assert f(3) == 9"))
    assert scores(result) == [1]
    assert shows in shown(result)
    for output in result.cells[1].outputs:
        nbformat.validate(output, "output", version=4)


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
