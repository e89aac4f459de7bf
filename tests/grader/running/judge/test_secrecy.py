"""What the student reads: their own errors and outputs, and nothing of a hidden test."""

from grader.running import Cell, Finding
from tests.grader.running.notebooks import check, code, hidden, scores, shown

SECRET = "864213"


def test_a_visible_failure_shows_its_line_and_the_students_frames(grade):
    student = code("def inner(x):\n    return 1 / x\ndef f(x):\n    return inner(x)")
    result = grade(student, hidden(f"f({SECRET})", visible="assert f(0) == 1"))
    assert result.cells[1].outputs[0]["traceback"] == [
        "This check failed:",
        "    assert f(0) == 1",
        "Your code, line 4, in f",
        "    return inner(x)",
        "Your code, line 2, in inner",
        "    return 1 / x",
        "ZeroDivisionError: division by zero",
    ]


def test_a_hidden_failure_shows_only_the_students_frames(grade):
    student = """
        import sys, warnings
        def f(x):
            print(x); print(x, file=sys.stderr); warnings.warn(str(x)); display(x)
            raise type(f'E{x}', (ValueError,), {})(x)
        def g(x): return misspelt
    """
    result = grade(
        code(student),
        hidden(f"f({SECRET})"),
        hidden(f"print({SECRET}); assert False, {SECRET}"),
        hidden(f"{{}}[{SECRET}]"),
        hidden(f"g({SECRET})"),
    )
    assert scores(result) == [0, 0, 0, 0]
    assert SECRET not in shown(result)
    assert result.cells[1].outputs[0]["ename"] == "ValueError"
    assert "line 4, in f" in shown(result)
    assert result.cells[4].outputs[0]["evalue"] == "name 'misspelt' is not defined"


def test_a_hidden_input_that_was_kept_cannot_be_shown_later(grade):
    student = """
        kept = []
        def f(x):
            kept.append(x); open('kept', 'w').write(str(x))
        def g(): raise ValueError(kept)
    """
    result = grade(
        code(student),
        hidden(f"f({SECRET})", visible="f('public')"),
        code("print('kept', kept, open('kept').read())"),
        code("raise ValueError(kept)"),
        check("g()"),
    )
    assert SECRET not in shown(result)
    assert result.cells[2].outputs[0]["text"] == "kept ['public'] public\n"


def test_the_graders_own_exceptions_cannot_be_forged(grade):
    student = """
        def f(x):
            names = {'__module__': 'grader.running.boundary.errors'}
            raise type('Stopped', (BaseException,), names)(x)
    """
    result = grade(code(student), hidden(f"f({SECRET})"))
    assert scores(result) == [0]
    assert SECRET not in shown(result)


def test_what_hidden_lines_add_to_a_visible_name_stays_in_the_judge(grade):
    test = hidden("cases[3] = 9; assert f(3) == 9", visible="cases = {1: 1}")
    assert scores(grade(code("def f(x): return cases[x]"), test)) == [0]


def test_a_hidden_test_is_nowhere_in_the_students_memory(grade):
    search = """
        import gc, linecache
        def found():
            held = [linecache.cache, *gc.get_objects()]
            texts = [t for o in held for t in gc.get_referents(o) if type(t) is str]
            return any('8642' in t and t.endswith('HIDDEN TESTS') for t in texts)
        gc.unfreeze()
    """
    assert scores(grade(code(search), hidden(f"assert not found(), {SECRET}"))) == [1]


def test_report_lines_become_findings_and_measures(grade):
    test = """
        print('FEEDBACK [no-log]: take the `log`')
        print('EXAMPLE: f(1)')
        print('FEEDBACK: and then halve it')
        print('MEASURE speed-up: 43.2')
        print('MEASURE other: nan')
        assert False
    """
    cell = grade(hidden(test)).cells[0]
    assert cell.findings == [
        Finding("no-log", "take the `log`", "f(1)"),
        Finding("", "and then halve it"),
    ]
    assert cell.measures == {"speed-up": 43.2}


def test_an_illustration_is_shown_but_changes_no_mark(grade):
    picture = Cell("print(x); x = 2", test=False, illustration=True)
    result = grade(code("x = 1"), picture, hidden("assert x == 1"))
    assert scores(result) == [1]
    assert result.cells[1].outputs[0]["text"] == "1\n"
