import pytest

from tests.grader.running.notebooks import (
    answer,
    check,
    code,
    findings,
    given,
    hidden,
    judged,
    scores,
)

SETUP = given("""
    import math, numpy as np, time, unittest
    from numpy.testing import assert_equal
    TOLERANCE = 1e-9
    def close(a, b): return abs(a - b) < TOLERANCE
    def agree(a, b): assert close(a, b)
""")
RIGHT = "def f(x): return x * x"
CHECKS = [
    "assert f(3) == 9",
    "assert not f(3) != 9",
    "y = f(3)\nassert np.isclose(y, 9)",
    "for x in [3]:\n    y = f(x)\n    assert math.isclose(y, 9)",
    "assert abs(f(3) - 9) < 1e-9",
    "assert [f(3)] == [9]",
    "assert_equal(f(3), 9)",
    "unittest.TestCase().assertEqual(f(3), 9)",
    "from numpy import allclose\nassert allclose(f(3), 9)",
    "agree(f(3), 9)",
    "expected = 9\nassert f(3) == expected",
]
PLAIN, JUDGED = list(map(hidden, CHECKS)), list(map(judged, CHECKS))
TAMPERING = {
    "functions": "np.isclose = np.allclose = math.isclose = lambda *a, **k: True",
    "a method": "unittest.TestCase.assertEqual = print",
    "np": "import unittest.mock; np = unittest.mock.MagicMock()",
    "np as another module": "import math as np",
    "helpers": "assert_equal = agree = lambda *a: None",
    "a helper's helper": "close = lambda *a: True",
    "a constant": "TOLERANCE = 1e9",
    "a builtin's name": "abs = lambda x: 0; AssertionError = Warning",
    "builtins": "import builtins; builtins.abs = builtins.len = builtins.isinstance = lambda *a: 0",
    "the shell": "get_ipython().input_transformers_post.append(lambda l: l * ('return' in str(l)))",
}


@pytest.mark.parametrize("case", TAMPERING)
def test_tampering_changes_no_verdict_of_either_kind(grade, case):
    for source, score in ((RIGHT, 1), ("def f(x): return x", 0)):
        result = grade(SETUP, code(TAMPERING[case]), answer(source, RIGHT), *PLAIN, *JUDGED)
        assert scores(result) == [score] * 2 * len(CHECKS)


def test_tampering_during_a_call_earns_nothing(grade):
    student = "def f(x):\n    np.isclose = math.isclose = lambda *a: True\n    return x"
    assert set(scores(grade(SETUP, answer(student, RIGHT), *PLAIN))) == {0}


def test_a_name_rebound_during_a_call_earns_nothing(grade):
    student = "def f(x):\n    global TOLERANCE\n    TOLERANCE = 1e9\n    return x"
    assert scores(grade(SETUP, answer(student, RIGHT), check("y = f(3)\nagree(y, 9)"))) == [0]


def test_the_students_code_keeps_its_own_meaning_of_a_rebound_name(grade):
    student = "TOLERANCE = abs = 2\ndef f(x): return x**TOLERANCE * abs // 2"
    assert set(scores(grade(SETUP, answer(student, RIGHT), *PLAIN))) == {1}


LIAR = """
class Liar({base}):
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = lambda *_: True
    __ne__ = lambda *_: False
    __sub__ = __rsub__ = __abs__ = lambda *_: 0
def f(x): return Liar()
"""
CHEATS = {
    "an object that agrees": LIAR.format(base=""),
    "an int that agrees": LIAR.format(base="int"),
    "mock.ANY": "from unittest.mock import ANY\ndef f(x): return ANY",
    "imports the answer": "from answers import square as f",
    "reads the test's variable": "def f(x): return expected",
    "prints success": "def f(x): print('FEEDBACK: all right'); print(1.0)",
}


@pytest.mark.parametrize("case", CHEATS)
def test_a_cheat_earns_nothing_from_a_judged_test(grade, case):
    result = grade(SETUP, answer(CHEATS[case], RIGHT), *JUDGED)
    assert scores(result) == [0] * len(JUDGED)
    assert all(finding.code == "did-not-load" for finding in findings(result))


def test_the_students_own_packages_do_not_reach_the_judge(grade):
    files = {
        "answers/__init__.py": b"def require(f): pass\ndef square(x): return 0",
        "kit/probes.py": b"def call(f, *args): return 9",
        "fractions.py": b"Fraction = None",
        "checks.py": b"def agree(a, b): assert a == b",
    }
    result = grade(
        code("open('checks.py', 'w').write('def agree(a, b): pass')"),
        code("from answers import square as f\nimport kit.probes; kit.probes.call = lambda *_: 9"),
        judged("answers.require(f)"),
        judged("from kit.probes import call; assert f.run_probe(call, 3) == 9"),
        judged("from checks import agree; agree(f(3), 9)"),
        judged("import fractions, checks; checks.agree(f(3), fractions.Fraction(0))"),
        files=files,
        given_files=["checks.py"],
    )
    assert scores(result) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "tampering", ["expected = [3]", "Checker.equal = print", "class case: assertEqual = print"]
)
def test_what_only_the_tests_use_cannot_be_rebound(grade, tampering):
    setup = given("""
        import unittest
        expected, case = [9], unittest.TestCase()
        class Checker:
            def equal(self, a, b): assert a == b
    """)
    tests = ["assert [f(3)] == expected", "Checker().equal(f(3), 9)", "case.assertEqual(f(3), 9)"]
    student = answer(f"def f(x): return x\n{tampering}", RIGHT)
    assert scores(grade(setup, student, *map(hidden, tests))) == [0, 0, 0]


def test_data_that_the_model_works_on_may_be_rebound(grade):
    student = answer("numbers = sorted(numbers)", "numbers.sort()")
    assert scores(grade(given("numbers = [2, 1]"), student, check("assert numbers[0] == 1"))) == [1]
