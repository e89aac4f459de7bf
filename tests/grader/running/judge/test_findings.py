"""A test that finds no working answer says why, once, with the student's line."""

import pytest

from tests.grader.running.notebooks import answer, check, code, findings, hidden, judged, scores

RIGHT = "def f(x): return x * x"
# As a rubric does: the verdict on hidden inputs, and then a look at a public one.
RUBRIC = judged("""
    function = f
    try: answers.require(function)
    except Exception: function.unexposed()(1); raise
""")
FAILURES = {
    "\n\ndef f(x)\n    return x": ("syntax-error", 3, "def f(x)", "colon"),
    "def f(x):\n    return x − 1": ("syntax-error", 2, "return x − 1", "pasted"),
    "def f(x):\n    y = x\n      return y": ("syntax-error", 3, "return y", "spaces"),
    "x = 1\ndef f(x, y=1 / 0): pass": ("did-not-load", 2, "def f(x, y=1 / 0): pass", "ZeroDiv"),
    "def g(x): return x * x": ("did-not-load", 0, "", "defines `f`"),
    "raise NotImplementedError()": ("not-answered", 0, "", "Not written"),
    "def f(x):\n    n = 1\n    while n:\n        n += 1": ("hang", 3, "while n:", "condition"),
    "def f(x):\n    for i in range(10**9):\n        x": (
        "hang",
        2,
        "for i in range(10**9):",
        "loop",
    ),
    "import time\ndef f(x):\n    time.sleep(99)": ("hang", 3, "time.sleep(99)", "waiting"),
    "import ctypes\ndef f(x):\n    ctypes.string_at(0)": (
        "crash",
        3,
        "ctypes.string_at(0)",
        "crash",
    ),
    "def f(x):\n    bytearray(10**11)": ("out-of-memory", 2, "bytearray(10**11)", "larger"),
}


@pytest.mark.parametrize("source", FAILURES)
def test_a_failure_is_told_once_with_its_line_and_a_cause(grade_tightly, source):
    result = grade_tightly(answer(source, RIGHT), RUBRIC)
    (finding,), (*expected, cause) = findings(result), FAILURES[source]
    assert [finding.code, finding.line_number, finding.line] == expected
    assert cause in finding.message
    assert not result.notes
    assert not any(cell.outputs for cell in result.cells)


def test_a_syntax_error_in_a_helper_is_the_cause_too(grade_tightly):
    cells = code("def g(x):\n    return x *"), answer("def f(x): return g(x)", RIGHT), RUBRIC
    assert [(f.code, f.line) for f in findings(grade_tightly(*cells))] == [
        ("syntax-error", "return x *")
    ]


def test_a_hang_on_hidden_inputs_alone_has_no_line(grade_tightly):
    (finding,) = findings(grade_tightly(answer("def f(x):\n    while x > 1: pass", RIGHT), RUBRIC))
    assert (finding.code, finding.line, finding.line_number) == ("hang", "", 0)


def test_a_visible_check_is_quoted_with_the_students_line(grade_tightly):
    student = answer("def inner(x):\n    return 1 / x\ndef f(x):\n    return inner(x)")
    result = grade_tightly(student, hidden("f(2)", visible="f(0)"), check("assert f(1) == 2, 'no'"))
    raised, failed = findings(result)
    assert (raised.code, raised.line_number, raised.line) == ("error", 2, "return 1 / x")
    assert "`f(0)`, your code stops with ZeroDivisionError: division by zero." in raised.message
    assert "`assert f(1) == 2, 'no'`, with AssertionError: no." in failed.message


@pytest.mark.parametrize("test", [RUBRIC, check("assert f(3) == 9")])
def test_an_answer_that_needs_a_missing_package_awaits_the_instructor(grade_tightly, test):
    needy = [
        "import absent.linalg as a, math\ndef f(x): return a.square(x)",
        "def f(x):\n    from absent import square\n    return square(x)",
        "from absent import jit\n@jit\ndef f(x): return x * x",
        "import absent\nK = absent.two\ndef g(x): return x**K\ndef f(x): return g(x)",
        "from absent import *\ndef f(x): return square(x)",
        "from mine import f",
        "try: import absent\nexcept ImportError: print('none')\ndef f(x): return absent.square(x)",
        "try: import absent\nexcept ImportError:\n    %pip install absent\n    import absent\n"
        "def f(x): return absent.square(x)",
    ]
    for source in needy:
        result = grade_tightly(answer(source, RIGHT), test, files={"mine.py": b"import absent"})
        assert scores(result) == [None], source
        assert "`absent`" in result.cells[1].unsupported


def test_a_missing_package_does_not_excuse_a_wrong_answer_that_can_do_without_it(grade_tightly):
    for source in [
        "import absent, math\ndef f(x): return math.floor(x)",
        "import absent\nx = absent.data\ndef f(x): return x",
        "try: from absent import g\nexcept ImportError: g = abs\ndef f(x): return g(x)",
    ]:
        assert scores(grade_tightly(answer(source, RIGHT), RUBRIC)) == [0], source


@pytest.mark.parametrize(
    "above",
    [
        "try: import absent\nexcept ImportError: raise SystemExit\nfrom math import prod",
        "if True:\n    import absent\n    from math import prod",
    ],
    ids=["exits", "in a block"],
)
def test_a_missing_package_takes_no_other_import_with_it(grade_tightly, above):
    result = grade_tightly(code(above), answer("def f(x): return prod([x, x])", RIGHT), RUBRIC)
    assert scores(result) == [1]
