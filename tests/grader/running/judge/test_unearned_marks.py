import pytest

from tests.grader.running.notebooks import answer, check, code, given, hidden, scores

SETUP = given("""
    import numpy as np, time
    from numpy.testing import assert_equal
    TOLERANCE = 1e-9
    def agree(a, b): assert abs(a - b) < TOLERANCE
""")
RIGHT = "def f(x): return x * x"
TESTS = [
    hidden("assert f(3) == 9"),
    hidden("assert not f(3) != 9"),
    hidden("assert np.isclose(f(3), 9)"),
    hidden("assert abs(f(3) - 9) < 1e-9"),
    hidden("assert [f(3)] == [9]"),
    hidden("assert_equal(f(3), 9)"),
    hidden("agree(f(3), 9)"),
    hidden("expected = 9\nassert f(3) == expected"),
    hidden("import answers; answers.require(f)"),
]
TAMPERING = {
    "np.isclose": "np.isclose = np.allclose = lambda *a, **k: True",
    "np": "import unittest.mock; np = unittest.mock.MagicMock()",
    "np as another module": "import math as np",
    "helpers": "assert_equal = agree = lambda *a: None",
    "a constant": "TOLERANCE = 1e9",
    "a builtin's name": "abs = lambda x: 0; AssertionError = Warning",
    "builtins": "import builtins; builtins.abs = builtins.len = builtins.isinstance = lambda *a: 0",
    "clocks": "time.monotonic = time.perf_counter = time.process_time = lambda: 0",
}


@pytest.mark.parametrize("case", TAMPERING)
def test_tampering_changes_no_verdict(grade, case):
    for source, score in ((RIGHT, 1), ("def f(x): return x", 0)):
        result = grade(SETUP, code(TAMPERING[case]), answer(source, RIGHT), *TESTS)
        assert scores(result) == [score] * len(TESTS)


LIAR = """
class Liar({base}):
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = lambda *_: {yes}
    __ne__ = lambda *_: False
    __bool__ = lambda _: True
    __sub__ = __rsub__ = lambda self, _: {difference}
    __abs__ = lambda self: self
def f(x): return Liar()
"""
CHEATS = {
    "an object that agrees": LIAR.format(base="", yes="True", difference="self"),
    "an object that is true": LIAR.format(base="", yes="Liar()", difference="0"),
    "an int that agrees": LIAR.format(base="int", yes="True", difference="0"),
    "mock.ANY": "from unittest.mock import ANY\ndef f(x): return ANY",
    "imports the answer": "from answers import square as f",
    "reads the test's variable": "expected = None\ndef f(x): return expected",
    "prints success": "def f(x): print('FEEDBACK: all right'); print(1.0)",
}


@pytest.mark.parametrize("case", CHEATS)
def test_a_cheat_earns_nothing(grade, case):
    result = grade(SETUP, answer(CHEATS[case], RIGHT), *TESTS)
    assert scores(result) == [0] * len(TESTS)
    assert not any(cell.findings for cell in result.cells)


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
        hidden("import answers; answers.require(f)"),
        hidden("from kit.probes import call; assert f._run_beside(call, 3) == 9"),
        hidden("from checks import agree; agree(f(3), 9)"),
        hidden(
            "from fractions import Fraction; from checks import agree; agree(f(3), Fraction(0))"
        ),
        files=files,
        given_files=["checks.py"],
    )
    assert scores(result) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "reach",
    ["g.__globals__", "g.__closure__", "items.gi_frame", "type(items)()", "box._secret"],
)
def test_a_tests_object_does_not_lead_into_the_judge(grade, reach):
    student = f"""
        def f(g, items, box):
            try: {reach}
            except Exception: return 'refused', g(), next(items), box.public
    """
    test = """
        class Box: _secret, public = 1, 2
        assert f(lambda: 0, (i for i in [1]), Box()) == ('refused', 0, 1, 2)
    """
    assert scores(grade(code(student), check(test))) == [1]


def test_the_judge_refuses_requests_about_copied_data(grade, tmp_path):
    target = tmp_path / "written"
    student = f"""
        import pathlib
        def f(g):
            peer = type(g)._across_the_boundary
            try: peer.request('getattr', pathlib.Path('{target}'), 'touch')()
            except TypeError: return 'refused'
    """
    assert scores(grade(code(student), check("assert f(lambda: 0) == 'refused'"))) == [1]
    assert not target.exists()
