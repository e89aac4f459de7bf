"""What the student reads comes from a process that has never seen a hidden input."""

import pytest

from grader.running import Cell, Explanation
from tests.grader.running.notebooks import (
    answer,
    check,
    code,
    findings,
    hidden,
    judged,
    scores,
    shown,
)

SECRET = "864213"
BOTH_KINDS = pytest.mark.parametrize("test", [hidden, judged])

# It keeps what it is given, and tells it in every way that it can.
TELLTALE = """
import os, sys, warnings
def kept(): return open('kept').read() if os.path.exists('kept') else ''
def f(x):
    open('kept', 'a').write(str(x))
    print('FEEDBACK:', x); print(x, file=sys.stderr); warnings.warn(str(x)); display(x)
    exec(f"print('FEEDBACK:', {x})")
    tell()
def tell():
    if kept().endswith('3'):
        raise type(f'E{kept()}', (ValueError,), {})(kept())
    raise KeyError(kept())
"""


@BOTH_KINDS
def test_all_that_is_shown_is_the_same_whatever_the_hidden_input(grade, test):
    def notebook(secret):
        return grade(
            answer(TELLTALE),
            test(f"f({secret})"),
            test(f"print({secret}); assert False, {secret}"),
            code("print('kept:', kept())"),
            code("if kept()[-1:] in ('', '3'): print('ends in 3')"),
            code("if kept().endswith('3'): os._exit(0)"),
            code("tell()"),
            check("tell()"),
            check("print('FEEDBACK: it returns', kept())"),
            code("print(In)"),
        )

    one, other = notebook(SECRET), notebook("5")
    assert scores(one) == [0, 0, 0, 1]
    assert SECRET not in shown(one)
    assert (shown(one), one.notes) == (shown(other), other.notes)
    assert one.cells[3].outputs[0]["text"] == "kept: \n"


def test_a_plain_test_that_prints_no_reports_cannot_be_made_to(grade):
    student = """
        import sys
        def f(x): sys.stdout._printer._send('print', 'stdout', 'FEED' + 'BACK: ' + In[-1])
    """
    assert findings(grade(code(student), hidden(f"f({SECRET})"))) == []


def test_the_unexposed_function_has_seen_no_hidden_input(grade):
    student = """
        seen = []
        def f(x):
            seen.append(x); open('seen', 'a').write(str(x))
            return seen, open('seen').read()
    """
    result = grade(
        code(student),
        judged(f"f({SECRET}); assert f.unexposed()(1) == ([1], '1')"),
        code("seen.append(2)"),
        judged(f"assert f.unexposed()(3) == ([1, 2, 3], '13') and f(4)[0] == [{SECRET}, 2, 4]"),
    )
    assert scores(result) == [1, 1]


def test_a_crash_of_the_unexposed_function_changes_no_mark(grade):
    test = judged("""
        try: f.unexposed()(0)
        except RuntimeError: assert f(1) == 1
        else: assert False
    """)
    student = code("import os\ndef f(x): return x or os._exit(0)")
    result = grade(student, test, judged("assert f.unexposed()(2) == 2"))
    assert (scores(result), findings(result)) == ([1, 1], [])


def test_the_graders_own_exceptions_cannot_be_forged(grade):
    student = """
        def f(x):
            names = {'__module__': 'grader.running.boundary.errors'}
            raise type('Unsupported', (BaseException,), names)(x)
    """
    assert scores(grade(code(student), judged(f"f({SECRET})"))) == [0]


def test_a_judged_test_is_nowhere_in_the_students_memory(grade):
    search = """
        import gc, linecache
        def found():
            held = [linecache.cache, *gc.get_objects()]
            texts = [t for o in held for t in gc.get_referents(o) if type(t) is str]
            return any('8642' in t and 'HIDDEN ' + 'TESTS' in t for t in texts)
    """
    tests = [test(f"assert not found(), {SECRET}") for test in (judged, hidden)]
    assert scores(grade(code(search), *tests)) == [1, 0]


@BOTH_KINDS
def test_report_lines_become_findings_and_measures(grade, test):
    lines = """
        print('FEEDBACK [no-log]: take the `log`')
        print('EXAMPLE: for x in [1]:')
        print('EXAMPLE:     f(x)')
        print('LINE: return 2 * x')
        print('WHERE: 2 *')
        print('FEEDBACK: and then halve it')
        print('MEASURE speed-up: 43.2')
        print('MEASURE other: nan')
        assert False
    """
    cell = grade(answer("def f(x):\n    return 2 * x"), test(lines)).cells[1]
    assert cell.findings == [
        Explanation(
            "no-log", "take the `log`", "for x in [1]:\n    f(x)", "return 2 * x", "2 *", 2
        ),
        Explanation("", "and then halve it"),
    ]
    assert cell.measures == {"speed-up": 43.2}


def test_an_illustration_is_shown_but_changes_no_mark(grade):
    picture = Cell("print(x); x = 2", test=False, illustration=True)
    result = grade(code("x = 1"), picture, hidden("assert x == 1"))
    assert scores(result) == [1]
    assert result.cells[1].outputs[0]["text"] == "1\n"
