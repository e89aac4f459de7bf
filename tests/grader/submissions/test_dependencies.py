import pytest

from grader.labs import LabCell
from grader.submissions.dependencies import mark_incidental
from grader.submissions.steps import RebuiltCell
from tests.grader.tiny import cell


def runs(illustration, above="", below=""):
    node = cell("code", illustration, "picture", tags=["illustration"])
    picture = RebuiltCell("code", illustration, LabCell(node, illustration, illustration, ""))
    mark_incidental([RebuiltCell("code", above), picture, RebuiltCell("code", below)])
    return picture.matters


@pytest.mark.parametrize(
    "cells",
    [
        ("x = 1", "", "print(x)"),
        ("x = 1", "", "x += 1"),
        ("x = 1", "", "%timeit f(x)"),
        ("x = 1", "", "%%time\ndef f():\n    return x"),
        ("x = 1", "", "eval('x')"),
        ("x = 1", "x = 0", "def f(a=x): pass"),
        ("x = 1", "def f():\n    return [x for _ in 'a']", ""),
        ("with guard():\n    x = 1", "", "class A:\n    y = x"),
        ("import math", "", "def f():\n    return math.pi"),
        ("from math import *", "", "pi"),
    ],
)
def test_an_illustration_runs_if_running_code_can_read_what_it_binds(cells):
    assert runs(*cells)


@pytest.mark.parametrize(
    "cells",
    [
        ("x = 1", "print(x)", ""),
        ("x = 1", "", "x = 2\nprint(x)"),
        ("x = 1", "", "def f(x):\n    'x'\n    return x  # x"),
        ("x = 1", "", "for x in 'ab':\n    print(x)"),
        ("x = 1", "", "%pip install y"),
        ("x = 1", "", "def f(:"),
        ("[x for x in 'ab']", "", "print(x)"),
        ("import math", "import math", "def f():\n    return math.pi"),
    ],
)
def test_an_illustration_is_skipped_if_nothing_can(cells):
    assert not runs(*cells)
