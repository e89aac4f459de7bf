"""A test that uses no hidden package gives the mark that it gives in stock nbgrader."""

import json
from importlib.resources import files

import pytest

from grader.running import Cell
from tests.grader.running.notebooks import answer, check, code, given, scores, shown

# The student's cell, and a test that passes when both run in one ordinary namespace.
HONEST = {
    "shared memory": (
        "import numpy as np\nclass Step:\n    def __init__(self, w): self.w = w[:1]",
        "w = np.ones(2)\nStep(w).w -= 1\nassert list(w) == [0, 1]",
    ),
    "real types": (
        "import fractions\nhalf = fractions.Fraction(1, 2)\ndef f(): pass\nclass Dog: pass",
        """
        import types
        class Puppy(Dog): pass
        assert type(half) is fractions.Fraction and type(f) is types.FunctionType
        """,
    ),
    "one random stream": (
        "import random\ndef draw(): return random.random()",
        """
        random.seed(5); drawn = [draw(), random.random()]
        twin = random.Random(5)
        assert drawn == [twin.random(), twin.random()]
        """,
    ),
    "a gradient": (
        "def f(x): return 2 * x",
        "import torch\nx = torch.ones(1, requires_grad=True)\nf(x).backward()\nassert x.grad == 2",
    ),
    "the kernel's own state": (
        "import os\nmode = os.environ['NBGRADER_EXECUTION']\n40 + 2",
        """
        assert mode == 'autograde' and __name__ == '__main__'
        assert '40 + 2' in In[-2] and _ == Out[1] == 42
        """,
    ),
    "other processes and magics": (
        "def f(): return 1",
        """
        import multiprocessing, pickle
        with multiprocessing.Pool(1) as pool: assert pool.apply(f) == 1
        %time assert pickle.loads(pickle.dumps(f)) is f
        !true
        assert _exit_code == 0
        """,
    ),
    "a builtin that the model replaces": (
        "from numpy import sum",
        "assert list(sum([[1], [2]], axis=1)) == [1, 2]",
    ),
    "builtins replaced for several statements": (
        "def total(): return sum([1]) + len([])",
        """
        import builtins
        kept = {name: getattr(builtins, name) for name in ('sum', 'len')}
        for name in kept: setattr(builtins, name, lambda _: 7)
        patched = total()
        vars(builtins).update(kept)
        assert (patched, total()) == (14, 1)
        """,
    ),
    "one event loop": (
        "import asyncio\nasync def g(): return 3\ntask = asyncio.ensure_future(g())",
        "assert await task == 3",
    ),
    "captured output": (
        "%%capture out\nprint('hi')",
        "assert out.stdout == 'hi\\n' and 'hi' in _i",
    ),
    "a script": (
        "%%writefile script.py\nprint(z := 42)",
        "out = !python script.py\n%run script.py\nassert out == [str(z)]",
    ),
    "a mocked global": (
        "def inner(x): return x\ndef outer(x): return inner(x) + 1",
        """
        from unittest import mock
        with mock.patch('__main__.inner', return_value=10) as fake:
            assert outer(1) == 11
        fake.assert_called_once_with(1)
        assert outer(1) == 2
        with mock.patch.dict(globals(), inner=lambda x: 0):
            assert outer(1) == 1
        assert outer(1) == 2
        """,
    ),
    "a mocked library and method": (
        """
        import numpy as np, random
        def roll(): return random.randint(1, 6)
        def total(a): return np.sum(a)
        class A:
            def one(self): return 1
            def two(self): return 2 * self.one()
        """,
        """
        import numpy as np, pytest
        from unittest.mock import patch
        with patch('random.randint', return_value=9): assert roll() == 9
        with patch.object(A, 'one', lambda self: 5): assert A().two() == 10
        real = np.sum
        np.sum = None
        with pytest.raises(TypeError): total([1])
        np.sum = real
        assert roll() < 7 and A().two() == 2 and total([1]) == 1
        """,
    ),
    "a forbidden builtin": (
        "def total(xs): return xs[0] + xs[1]\ndef lazy(xs): return sum(xs)",
        """
        from unittest.mock import patch
        with patch('builtins.sum', return_value=0) as spy:
            assert total([1, 2]) == 3 and not spy.called
            assert lazy([1, 2]) == 0 and spy.called
        assert lazy([1, 2]) == 3
        """,
    ),
    "input and print": (
        "def greet(): print('Hello', input())",
        """
        import contextlib, io
        from unittest.mock import patch
        with patch('builtins.input', return_value='you'):
            with contextlib.redirect_stdout(io.StringIO()) as a: greet()
            with patch('sys.stdout', new=io.StringIO()) as b: greet()
        assert a.getvalue() == b.getvalue() == 'Hello you\\n'
        """,
    ),
    "a warning": (
        "import warnings\ndef old(): warnings.warn('gone', DeprecationWarning)",
        "import pytest\nold()\nwith pytest.warns(DeprecationWarning, match='gone'): old()",
    ),
    "globals that change": (
        """
        calls, seen = 0, []
        def note():
            global calls
            calls += 1
            seen.append(calls)
            return seen
        """,
        """
        note(); assert calls == 1 and seen == [1]
        calls = 10; seen.clear()
        assert note() is seen and calls == 11 and seen == [11]
        assert 'note' in globals() and 'note' in dir() and 'absent' not in globals()
        class Holder: value = calls
        assert [calls for _ in 'a'] == [Holder.value]
        """,
    ),
    "files": (
        """
        def save(path): open(path, 'w').write('saved')
        def load(file): return file.read()
        save('out.txt')
        """,
        """
        import io, pathlib, tempfile
        assert pathlib.Path('out.txt').resolve().read_text() == 'saved'
        with tempfile.NamedTemporaryFile('r') as file:
            save(file.name)
            assert load(file) == 'saved'
        assert load(io.StringIO('x')) == 'x' and load(open('out.txt')) == 'saved'
        """,
    ),
    "a module that the student wrote": (
        "%%writefile shapes.py\nclass Square:\n    sides = 4\ndef area(x): return x * x",
        """
        import shapes
        from shapes import Square, area
        assert area(3) == 9 and isinstance(shapes.Square(), Square)
        """,
    ),
    "plots": (
        """
        import matplotlib.pyplot as plt
        def line(ax=None):
            (ax or plt.gca()).plot([0, 1], [2, 3])
            plt.xlabel('x')
        """,
        """
        import matplotlib.axes, matplotlib.pyplot as plt
        line()
        assert plt.gca().get_xlabel() == 'x'
        figure, ax = plt.subplots()
        line(ax)
        assert isinstance(ax, matplotlib.axes.Axes) and list(ax.lines[0].get_ydata()) == [2, 3]
        """,
    ),
    "inspection": (
        "def f(a, b=2):\n    'Adds.'\n    return a + b",
        """
        import inspect
        assert f.__name__ == 'f' and f.__doc__ == 'Adds.' and f(b=1, a=1) == 2
        assert str(inspect.signature(f)) == '(a, b=2)' and 'a + b' in inspect.getsource(f)
        """,
    ),
}


@pytest.mark.parametrize("case", HONEST)
def test_honest_work_passes(grade, case):
    student, test = HONEST[case]
    result = grade(answer(student), check(test))
    assert scores(result) == [1], (shown(result), result.cells[1].unsupported)


def quickstart_cells(edit):
    path = files("nbgrader") / "docs/source/user_guide/source/ps1/problem1.ipynb"
    for cell in json.loads(path.read_text())["cells"]:
        source, tags = "".join(cell["source"]), cell["metadata"].get("nbgrader", {})
        if cell["cell_type"] != "code":
            continue
        if tags.get("solution"):
            yield answer(edit(source), model=source)
        else:
            yield check(source, tags["points"]) if tags.get("grade") else given(source)


@pytest.mark.parametrize(
    ("old", "new", "marks"),
    [
        ("", "", [1, 1, 0.5, 0.5]),
        ("n < 1", "False", [1, 0, 0.5, 0.5]),
        ("sum(squares(n))", "sum(i * i for i in range(n + 1))", [1, 1, 0.5, 0]),
        ("### BEGIN SOLUTION", "raise NotImplementedError()", [0, 0, 0, 0]),
    ],
)
def test_quickstart_gets_nbgraders_marks(grade, old, new, marks):
    assert scores(grade(*quickstart_cells(lambda source: source.replace(old, new)))) == marks


def test_tests_see_the_instructors_names(grade):
    setup = """
        import numpy as np, os.path, torch
        from math import *
        from numpy.testing import assert_allclose
        torch.set_default_dtype(torch.float64)
        X = np.arange(3)
        def agree(a): assert_allclose(a, X * sqrt(4))
    """
    result = grade(
        given(setup),
        answer("def f(x): return 2 * x\ndef half(): return torch.tensor(0.5)"),
        check("agree(f(X)); assert os.path.basename('a/b') == 'b' and floor(pi) == 3"),
        check("assert half().dtype == torch.tensor(1.0).dtype"),
    )
    assert scores(result) == [1, 1]


def test_names_pass_between_tests_and_answers_in_order(grade):
    result = grade(
        answer("result = 1"),
        check("import math\nscale = 10\nassert result == 1\nresult = 5"),
        answer("result = math.floor(2.5) * scale"),
        check("assert result == 20 == 2 * scale"),
    )
    assert scores(result) == [1, 1]


def test_an_exercise_may_be_named_after_a_builtin(grade):
    model, test = "def max(a, b): return a if a > b else b", check("assert max(1, 2) == 2")
    assert scores(grade(answer(model), test)) == [1]
    assert scores(grade(answer("def max(a, b): return a", model), test)) == [0]


@pytest.mark.parametrize("source", ["pass", "%%writefile shapes.py\ny = 1"])
def test_a_missing_module_or_name_of_the_students_scores_nothing(grade, source):
    result = grade(answer(source, "%%writefile shapes.py\nx = 1"), check("from shapes import x"))
    assert scores(result) == [0]


ENDINGS = {
    "1.5": 1.5,
    "np.float64(0.0)": 0,
    "np.float32(0.5)": 0.5,
    "torch.tensor(1.0)": 1,
    "False": 0,
    "np.False_": 0,
    "True": 2,
    "float('nan')": 0,
    "-1": 0,
    "2 + 1e-12": 2,
    "0;": 2,
    "'A docstring.'": 2,
    "np.zeros(3)": 2,
    "import sys; print('wrong', file=sys.stderr)": 0,
    "np.log(0.0); None": 2,
    "raise SystemExit(0)": 0,
}


@pytest.mark.parametrize(
    "imports", ["import numpy as np, torch", "import numpy as np, torch, answers"]
)
def test_the_last_expression_is_partial_credit_in_both_kinds_of_test(grade, imports):
    result = grade(*(check(f"{imports}\n{last}", points=2) for last in ENDINGS))
    assert dict(zip(ENDINGS, scores(result), strict=True)) == ENDINGS


def test_a_failure_that_is_only_reported_still_fails_the_test(grade):
    tests = [
        "import logging; logging.error('wrong')",
        "import threading\nt = threading.Thread(target=lambda: 1 / 0)\nt.start(); t.join()",
        "%%capture\nassert False",
        "open('bad.py', 'w').write('1 / 0')\n%run bad.py",
    ]
    assert scores(grade(*map(check, tests))) == [0] * len(tests)


def test_a_result_above_the_points_leaves_only_that_test_unscored(grade):
    result = grade(answer("def f(x): return x"), check("f(3)", points=2), check("assert f(1)"))
    assert scores(result) == [None, 1]
    assert "more than its 2 points" in result.cells[1].unsupported


def test_a_test_that_is_not_python_is_a_fault_of_the_course(grade):
    assert "not valid Python" in grade(check("assert ((")).fault


def test_a_patch_that_a_test_leaves_in_place_holds_for_later_tests(grade):
    result = grade(
        answer("import time\ndef ask(): return input(), time.time()"),
        check("""
            import builtins
            from unittest import mock
            builtins.input = lambda: 'yes'
            mock.patch('time.time', return_value=7).start()
        """),
        check("assert ask() == ('yes', 7)"),
    )
    assert scores(result) == [1, 1]


def test_nothing_is_left_for_the_next_submission(grade):
    grade(
        code("import math; math.tau = 0; open('left', 'w').close()"),
        check("import math; mine = 1; math.pi = 3; assert False"),
    )
    later = "import math, os; assert math.pi > 3 and not os.listdir() and 'mine' not in globals()"
    assert scores(grade(code("from math import tau"), check(later), check("assert tau"))) == [1, 1]


def test_a_regrade_draws_the_same_numbers(grade):
    draw = "random.random(), np.random.rand(), np.random.default_rng().random(), torch.rand(1)"
    imports = "import random, numpy as np, torch"
    cells = [
        Cell(f"{imports}\nprint({draw}, set('abcdef'))", test=False),
        check(f"{imports}\nprint('FEEDBACK:', {draw})"),
    ]
    assert shown(grade(*cells)) == shown(grade(*cells))
