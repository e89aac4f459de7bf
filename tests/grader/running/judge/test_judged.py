"""A test that uses a hidden package runs in the judge, and only calls and plain data cross."""

import pytest

from tests.grader.running.notebooks import answer, check, code, given, hidden, judged, scores

IN_THE_JUDGE = "assert 'NBGRADER_EXECUTION' not in __import__('os').environ"


def test_a_test_is_judged_if_it_needs_a_hidden_package_however_indirectly(grade):
    result = grade(
        given("import os\nfrom answers import square"),
        check(f"assert square(2) == 4; {IN_THE_JUDGE}"),
        hidden(f"from answers import require\nimport os\nexpected = 9; {IN_THE_JUDGE}"),
        hidden(f"assert expected == 9; {IN_THE_JUDGE}"),
        hidden(f"__import__('answers'); {IN_THE_JUDGE}"),
        hidden("expected = 1\nassert expected and os.environ['NBGRADER_EXECUTION']"),
    )
    assert scores(result) == [1] * 5


def test_plain_data_crosses_unchanged(grade):
    test = """
        import math, numpy as np, torch
        for value in [None, True, 2**80, -0.5, 1j, 'é', b'x', [(1,), {2}], {(1, 2): [b'', 3]}]:
            assert same(value) == value and type(same(value)) is type(value)
        assert math.isnan(same(math.nan)) and type(same(np.float32(1))) is np.float32
        for array in [np.ones((2, 3)).T, np.zeros((0, 2)), np.array(3), np.array(['a', 'bc'])]:
            assert same(array).dtype == array.dtype and np.array_equal(same(array), array)
        tensor = torch.arange(3.0, requires_grad=True)
        assert same(tensor).equal(tensor) and same(tensor).dtype == tensor.dtype
    """
    assert scores(grade(code("def same(x): return x"), judged(test))) == [1]


def test_any_other_object_stays_where_it_is_and_can_be_used(grade):
    student = """
        class Stack:
            def __init__(self, *items): self.items = list(items)
            def push(self, item): self.items.append(item)
            def __getitem__(self, i): return self.items[i]
            def __len__(self): return len(self.items)
        def ring():
            items = []; items.append(items)
            return items
    """
    test = """
        stack = Stack(1)
        stack.push(item=2)
        assert len(stack) == 2 and stack.items == list(stack) == [1, 2] and not Stack()
        assert Stack(stack)[0][1] == 2 and ring()[0][0]
    """
    assert scores(grade(code(student), judged(test))) == [1]


def test_errors_cross_in_both_directions(grade):
    student = """
        import numpy as np
        class Mine(KeyError): pass
        def fail(): raise Mine
        def invert(): np.linalg.inv(np.zeros((2, 2)))
        def attempt(g):
            try: g()
            except ZeroDivisionError: return 'caught'
    """
    test = """
        import numpy as np, unittest
        unittest.TestCase().assertRaises(KeyError, fail)
        unittest.TestCase().assertRaises(np.linalg.LinAlgError, invert)
        assert attempt(lambda: 1 / 0) == 'caught'
    """
    assert scores(grade(code(student), judged(test))) == [1]


def test_the_students_code_can_call_back_even_from_threads(grade):
    student = """
        from concurrent.futures import ThreadPoolExecutor
        def twice(g, x): return g(g(x))
        def each(g): return list(ThreadPoolExecutor(3).map(g['g'], range(20)))
    """
    test = """
        assert twice(answers.square, 2) == 16
        assert twice(lambda x: twice(lambda y: 2 * y, x), 1) == 16
        assert each({'g': answers.square}) == [n * n for n in range(20)]
    """
    assert scores(grade(code(student), judged(test))) == [1]


def test_a_callback_lasts_only_for_its_test(grade):
    student = code("kept = []\ndef keep(g): kept.append(g)\ndef f(x): return kept[0](x)")
    result = grade(student, judged("keep(answers.square)"), judged("answers.require(f)"))
    assert scores(result) == [1, 0]


def test_a_probe_gets_the_real_function_and_the_clock_is_the_students(grade):
    test = """
        from kit import probes
        assert f.run_probe(probes.first_constant) == 42
        made = Maker.run_probe(probes.call)
        for _ in range(20):
            own = made.run_probe(probes.call)
            assert own <= made.cpu_seconds() < own + 0.5
    """
    student = """
        import time
        def f(): return 42
        class Maker:
            def __call__(self): return time.process_time()
    """
    assert scores(grade(code(student), judged(test))) == [1]


def test_what_cannot_cross_is_unsupported_and_not_zero(grade):
    tests = ["f.run_probe(answers.probe)", "class Mine: pass\nf(Mine())", "f(answers)"]
    result = grade(code("def f(x): return x"), *map(judged, tests), judged("assert f(1)"))
    assert scores(result) == [None, None, None, 1]


def test_a_judged_test_has_the_labs_names_and_files_and_the_students_modules(grade):
    result = grade(
        given("from math import *\nSCALE = 2\ndata = [3]\ndef near(a, b): return isclose(a, b)"),
        answer("open('table.txt', 'w').write('changed')\ndef max(x): return x * SCALE"),
        judged("import mine; assert near(max(data[0]), mine.six())", visible="shown = 5"),
        judged("import helpers; assert helpers.read() == 'given'"),
        answer("result = shown + 1"),
        check("assert result == 6"),
        files={
            "table.txt": b"given",
            "helpers.py": b"def read(): return open('table.txt').read()",
            "mine.py": b"def six(): return 6",
        },
        given_files=["table.txt", "helpers.py"],
    )
    assert scores(result) == [1, 1, 1]


@pytest.mark.parametrize(
    ("test", "fault"),
    [
        ("answers.broken(f)", "KeyError"),
        ("import not_installed", "not_installed"),
        ("from answers import absent", "absent"),
    ],
)
def test_a_fault_of_the_course_is_not_graded(grade, test, fault):
    result = grade(answer("def f(x): return x"), judged(test))
    assert fault in result.fault
    assert result.cells == []


def test_the_students_error_inside_a_hidden_package_is_no_fault(grade):
    bodies = ["return 8", "raise KeyError", "from math import absent", "raise SystemExit"]
    cells = [(code(f"def f(x): {body}"), judged("answers.require(f)")) for body in bodies]
    assert scores(grade(*sum(cells, ()))) == [0] * 4


def test_the_judge_keeps_no_earlier_submission_in_memory(grade):
    grade(code("class A: pass"), judged("assert A()"))
    count = "sum(type(o).__name__ == 'Watchdog' for o in gc.get_objects())"
    assert scores(grade(judged(f"import gc; gc.collect(); assert {count} == 1"))) == [1]
