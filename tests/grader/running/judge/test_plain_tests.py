"""An instructor's tests give the marks that they give in one process."""

import json
from importlib.resources import files

import pytest

from grader.running import Cell
from tests.grader.running.notebooks import answer, check, code, given, hidden, scores, shown

# The student's cell, and a test that passes when both run in one ordinary namespace.
HONEST = {
    "mutates a list": (
        "def add(items, x): items.append(x)",
        "items = [1]; add(items, [2]); assert items == [1, [2]]",
    ),
    "mutates nested data and returns it": (
        "def mark(grid):\n    grid['rows'][1][0] = 'x'\n    return grid",
        "row = [0]; g = {'rows': [[0], row]}; assert mark(g) is g; assert row == ['x']",
    ),
    "mutates and then raises": (
        "def f(a):\n    a.clear()\n    raise KeyError('k')",
        "a = {1}\ntry: f(a)\nexcept KeyError as e: assert e.args == ('k',)\nassert a == set()",
    ),
    "mutates an array and a tensor": (
        "def double(a): a *= 2",
        """
        import numpy as np, torch
        a, t = np.ones((3, 2)), torch.ones(2)
        double(a[:, 0]); double(t)
        assert a.sum() == 9 and t.sum() == 4
        """,
    ),
    "callbacks": (
        "def twice(f, x): return f(f(x))",
        """
        import math, numpy as np
        calls = []
        assert twice(lambda x: x + 1, 1) == 3 and twice(math.sqrt, 16) == 2
        assert twice(np.square, 2) == 16 and twice(str, 1) == '1'
        assert twice(lambda x: twice(lambda y: 2 * y, x), 1) == 16
        twice(calls.append, 5)
        assert calls == [5, None]
        """,
    ),
    "a callback raises the test's own error": (
        "def call(f): return f()",
        """
        import pytest
        class Mine(Exception): pass
        def fail(): raise Mine(3)
        with pytest.raises(Mine, match='3'): call(fail)
        """,
    ),
    "generators": (
        """
        def count():
            n = 0
            while True: n += (yield n) or 1
        def evens(xs): return (x for x in xs if x % 2 == 0)
        """,
        """
        import inspect, itertools, types
        assert list(itertools.islice(count(), 3)) == [0, 1, 2]
        g = count(); next(g)
        assert g.send(5) == 5 and isinstance(g, types.GeneratorType)
        assert inspect.isgeneratorfunction(count)
        assert list(evens(x for x in range(5))) == [0, 2, 4] == [*evens(iter([0, 2, 4]))]
        """,
    ),
    "operators": (
        """
        from functools import total_ordering
        @total_ordering
        class Money:
            def __init__(self, n): self.n = n
            def __add__(self, other): return Money(self.n + getattr(other, 'n', other))
            __radd__ = __add__
            def __eq__(self, other): return self.n == getattr(other, 'n', other)
            def __lt__(self, other): return self.n < getattr(other, 'n', other)
            def __hash__(self): return hash(self.n)
            def __bool__(self): return self.n != 0
            def __repr__(self): return f'Money({self.n})'
        class Mod:
            def __init__(self, n): self.n = n % 2
            def __eq__(self, other): return self.n == other % 2
        """,
        """
        import pytest
        assert Money(1) + Money(2) == Money(3) == 3 and Money(1) != Money(2) and 3 == Money(3)
        assert sum([Money(1), Money(2)]).n == 3 and Money(1) < 2 and not Money(0)
        assert repr(sorted([Money(2), Money(1)])) == '[Money(1), Money(2)]'
        assert len({Money(1), Money(1)}) == 1 and not callable(Money(1)) and Mod(3) == 5
        with pytest.raises(TypeError): Money(1) * 2
        with pytest.raises(TypeError): hash(Mod(1))
        """,
    ),
    "classes": (
        """
        class Animal:
            "An animal."
            legs = 4
            @classmethod
            def make(cls): return cls()
        class Dog(Animal):
            def __init__(self): self.tricks = []
            def count(self): return len(self.tricks)
        """,
        """
        import copy
        d = Dog.make()
        assert isinstance(d, Animal) and type(d) is Dog and d.__class__.__name__ == 'Dog'
        assert issubclass(Dog, Animal) and not isinstance(Animal(), Dog) and Dog.legs == 4
        assert Animal.__doc__ == 'An animal.' and not hasattr(d, 'wings') and 'count' in dir(d)
        d.tricks.append('sit'); d.name = 'x'
        assert d.count() == 1 and vars(copy.deepcopy(d)) == {'tricks': ['sit'], 'name': 'x'}
        """,
    ),
    "subclasses of library classes": (
        """
        import collections, dataclasses, enum, torch
        Point = collections.namedtuple('Point', 'x y')
        class Colour(enum.Enum): RED = 1
        @dataclasses.dataclass
        class Box: width: int
        class Net(torch.nn.Module):
            def forward(self, x): return 2 * x
        """,
        """
        import numpy as np, torch
        x, y = p = Point(1, 2)
        assert p == (x, y) and p.y == 2 and isinstance(p, tuple) and np.allclose(p, [1, 2])
        assert Colour(1) is Colour.RED and list(Colour) == [Colour['RED']] and Box(1) == Box(1)
        assert isinstance(Net(), torch.nn.Module) and issubclass(Net, torch.nn.Module)
        assert Net()(torch.ones(1)).item() == 2
        """,
    ),
    "exception classes": (
        """
        import numpy as np
        class Overdrawn(ValueError):
            def __init__(self, by):
                super().__init__(f'short by {by}')
                self.by = by
        def withdraw(n): raise Overdrawn(n)
        def invert(): np.linalg.inv(np.zeros((2, 2)))
        def leave(): raise SystemExit(2)
        """,
        """
        import numpy as np, pytest, unittest
        with pytest.raises(Overdrawn, match='short by 5') as caught: withdraw(5)
        assert caught.value.by == 5 and issubclass(Overdrawn, ValueError)
        unittest.TestCase().assertRaises(ValueError, withdraw, 1)
        with pytest.raises(np.linalg.LinAlgError): invert()
        with pytest.raises(SystemExit): leave()
        """,
    ),
    "a context manager": (
        """
        class Quiet:
            def __enter__(self): return 7
            def __exit__(self, kind, error, _): return kind is KeyError
        """,
        "with Quiet() as n: raise KeyError\nassert n == 7",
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
    "an attribute set on a copy": (
        "def size(a): return a.shape",
        "import numpy as np\na = np.zeros(4)\na.flags.writeable = False\nassert size(a) == (4,)",
    ),
    "deep and circular data": (
        """
        def chain(n): return n and (n, chain(n - 1))
        def ring():
            items = [1]; items.append(items)
            return items
        """,
        """
        link, length = chain(300), 0
        while link: link, length = link[1], length + 1
        assert length == 300 and ring()[1][1][0] == 1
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
    "pandas": (
        """
        import pandas as pd
        def means(frame): return frame.groupby('k')['v'].mean()
        def tidy(frame): frame.dropna(inplace=True); frame['w'] = 1
        table = pd.DataFrame({'a': [1, 2]})
        """,
        """
        import pandas as pd
        frame = pd.DataFrame({'k': ['a', 'a', 'b'], 'v': [1, 3, None]})
        pd.testing.assert_series_equal(means(frame), frame.groupby('k')['v'].mean())
        tidy(frame)
        assert frame.shape == (2, 3) and table.a.sum() == 3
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
    "seeds and generators": (
        """
        import numpy as np, random, torch
        def draw(): return random.random(), np.random.rand(), torch.rand(1).item()
        def draw_from(rng): return rng.normal()
        """,
        """
        import numpy as np, random, torch
        def seed(): random.seed(0); np.random.seed(0); torch.manual_seed(0)
        seed(); expected = random.random(), np.random.rand(), torch.rand(1).item()
        seed(); first = draw(); second = draw()
        seed(); assert draw() == first == expected != second
        rng = np.random.default_rng(1)
        assert [draw_from(rng), draw_from(rng)] == list(np.random.default_rng(1).normal(size=2))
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
    "the test's own objects and a library's": (
        "def use(thing): thing.seen = True; return thing.size()\ndef mean(d): return d.mean",
        """
        import torch
        class Thing:
            def size(self): return 3
        thing = Thing()
        assert use(thing) == 3 and thing.seen
        assert mean(torch.distributions.Normal(2.0, 1.0)) == 2
        """,
    ),
    "gradients within one side": (
        "def step(x): (x * x).sum().backward()",
        "import torch\nx = torch.ones(2, requires_grad=True); step(x); assert x.grad.sum() == 4",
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


@pytest.mark.parametrize(
    ("last", "score"),
    [
        ("1.5", 1.5),
        ("np.float64(0.0)", 0),
        ("np.float32(0.5)", 0.5),
        ("torch.tensor(1.0)", 1),
        ("False", 0),
        ("np.False_", 0),
        ("True", 2),
        ("float('nan')", 0),
        ("-1", 0),
        ("2 + 1e-12", 2),
        ("0;", 2),
        ("'A docstring.'", 2),
        ("np.zeros(3)", 2),
        ("import sys; print('wrong', file=sys.stderr)", 0),
        ("np.log(0.0); None", 2),
    ],
)
def test_the_last_expression_is_partial_credit(grade, last, score):
    assert scores(grade(check(f"import numpy as np, torch\n{last}", points=2))) == [score]


def test_a_result_above_the_points_leaves_only_that_test_unscored(grade):
    result = grade(answer("def f(x): return x"), check("f(3)", points=2), check("assert f(1)"))
    assert scores(result) == [None, 1]
    assert "worth only 2" in result.cells[1].unsupported


@pytest.mark.parametrize(
    "test",
    [
        "import torch; f(torch.ones(1, requires_grad=True)).backward()",
        "import torch; descend(2 * torch.ones(1, requires_grad=True))",
        "import json; json.dumps(Table())",
        "class Puppy(Dog): pass",
        "import subprocess; subprocess.run(['true'])",
        "import pickle; pickle.load(open('model.pickle', 'rb'))",
        "%timeit f(1)",
        "import argparse; box = argparse.Namespace(); fill(box); assert box.full",
    ],
)
def test_what_cannot_cross_is_unsupported_and_not_zero(grade, test):
    student = """
        import pickle
        def f(x): return 2 * x
        def fill(box): box.full = True
        def descend(x): x.backward()
        class Table(dict): pass
        class Dog: pass
        with open('model.pickle', 'wb') as file: pickle.dump(Dog(), file)
    """
    result = grade(answer(student), check(test), check("assert f(1) == 2"))
    assert scores(result) == [None, 1]


@pytest.mark.parametrize(
    ("test", "fault"),
    [
        (hidden("import answers; answers.broken(f)"), "KeyError"),
        (hidden("import not_installed"), "not_installed"),
        (hidden("from answers import absent"), "absent"),
        (check("assert (("), "not valid Python"),
    ],
)
def test_a_fault_of_the_course_is_not_graded(grade, test, fault):
    result = grade(answer("def f(x): return x"), test)
    assert fault in result.fault
    assert result.cells == []


@pytest.mark.parametrize("body", ["return 8", "raise KeyError", "import absent"])
def test_the_students_error_inside_a_hidden_package_is_no_fault(grade, body):
    result = grade(code(f"def f(x): {body}"), hidden("import answers; answers.require(f)"))
    assert scores(result) == [0]


def test_nothing_is_left_for_the_next_submission(grade):
    grade(
        code("import math; math.tau = 0; open('left', 'w').close()"),
        check("import math; mine = 1; math.pi = 3; assert False"),
    )
    later = "import math, os; assert math.pi > 3 and not os.listdir() and 'mine' not in globals()"
    assert scores(grade(code("from math import tau"), check(later), check("assert tau"))) == [1, 1]


def test_the_judge_keeps_no_earlier_submission_in_memory(grade):
    for _ in range(3):
        grade(code("class A: pass"), check("class B: pass\nassert A() != B()"))
    count = "sum(type(o).__name__ == 'Session' for o in gc.get_objects())"
    assert scores(grade(check(f"import gc; gc.collect(); {count}", points=9))) == [1]


def test_a_regrade_draws_the_same_numbers(grade):
    draw = "random.random(), np.random.rand(), np.random.default_rng().random(), torch.rand(1)"
    imports = "import random, numpy as np, torch"
    cells = [
        Cell(f"{imports}\nprint({draw}, set('abcdef'))", test=False),
        check(f"{imports}\nprint('FEEDBACK:', {draw})"),
    ]
    assert shown(grade(*cells)) == shown(grade(*cells))
