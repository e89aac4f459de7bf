import random
from dataclasses import replace

import numpy as np
import pytest

from labkit.checking import storage
from tests.labkit.notebook.conftest import RELEASE

RIGHT = "def assign(log_p):\n    return log_p.argmax(axis=1)"
BLANK = "def log_normalizer(sigma):\n    raise NotImplementedError()"


def test_a_blank_answer_is_told_so_calmly(notebook):
    notebook.run(BLANK)
    assert "`log_normalizer` is not written yet." in notebook.run("labkit.check(log_normalizer)")
    assert [finding.code for finding in notebook.result.result.findings] == ["not-implemented"]


@pytest.mark.parametrize(
    "cell",
    [
        "{}",
        "{}\nx = 1",
        "print({})",
        "display({})",
        "result = {}\nresult",
        "for _ in [0]:\n    {}",
        "if True:\n    {}",
        "def work():\n    {}\nwork()",
    ],
)
def test_a_result_shows_once_wherever_it_stands(notebook, cell):
    notebook.run(RIGHT)
    assert notebook.run(cell.format("labkit.check(assign)")).count("`assign` passes.") == 1
    assert notebook.run(cell.format("labkit.hint(assign)")).count("Hint 1 of 3") == 1
    assert notebook.run(cell.format("labkit.check_all()")).count("Still to do") == 1


@pytest.mark.parametrize("count", [0, 1, 3, 4])
def test_any_number_of_hints_come_one_at_a_time(notebook, tmp_path, monkeypatch, count):
    sheet = storage.load(RELEASE / "lab01")["assign"]
    storage.save({"assign": replace(sheet, hints=("Think.",) * count)}, tmp_path)
    monkeypatch.chdir(tmp_path)
    notebook.run(RIGHT)
    shown = [notebook.run("labkit.hint(assign)").count("Think.") for _ in range(5)]
    assert shown == [min(call, count) for call in range(1, 6)]


@pytest.mark.parametrize(
    "answer",
    [
        "assign = lambda log_p: log_p.argmax(axis=1)",
        f"def wrap(f):\n  def wrapper(x):\n    return f(x)\n  return wrapper\n@wrap\n{RIGHT}",
        "import functools\nassign = functools.partial(np.argmax, axis=1)",
        "def log_normalizer(log_p):\n    return log_p.argmax(axis=1)\nassign = log_normalizer",
    ],
)
def test_an_answer_is_known_by_the_name_that_it_is_given(notebook, answer):
    notebook.run(answer)
    assert "`assign` passes." in notebook.run("labkit.check(assign)")


def test_check_all_says_what_is_left(notebook):
    notebook.run(f"{RIGHT}\n{BLANK}")
    text = notebook.run("labkit.check_all()")
    assert "Still to do: 4 of 5" in text
    assert "`assign` passes" in text
    assert "`log_normalizer` is not written yet" in text
    assert "`compute_log_p` is not defined" in text


def test_a_slow_answer_is_not_called_wrong_and_passes_when_given_time(notebook, impatient):
    notebook.run("""
        import time

        pauses = [0, 0.5]

        def assign(log_p):
            time.sleep(pauses.pop() if pauses else 0)
            return log_p.argmax(axis=1)
    """)
    text = notebook.run("labkit.check(assign)")
    assert "`assign` was stopped" in text
    assert "labkit.time_limit(" in text
    assert "✗" not in text
    assert not notebook.result.result.passed
    assert "passes" in notebook.run("pauses = [0.5]\nlabkit.time_limit(60)\nlabkit.check(assign)")


def test_what_a_failing_answer_prints_is_shown(notebook):
    notebook.run("def assign(log_p):\n    print('columns:', log_p.shape[1])")
    assert "your code printed: columns:" in notebook.run("labkit.check(assign)")


def test_a_check_leaves_the_notebook_as_it_was(notebook):
    notebook.run("d = 2\ndef log_normalizer(sigma): return d * np.random.rand()")
    names, state = set(notebook.names), random.getstate()
    assert notebook.run("print(labkit.check(log_normalizer).passed, d)") == "False 2"
    assert {name for name in set(notebook.names) - names if name[0] != "_"} == set()
    assert random.getstate() == state


def test_misuse_gets_a_line_that_says_what_to_do(notebook):
    assert "Pass the function itself" in notebook.run("labkit.check(np.zeros(3))")
    assert "`len` is not one of the exercises: `log_normalizer`" in notebook.run(
        "labkit.check(len)"
    )
    assert not notebook.result.result.passed


def test_the_inputs_of_a_case_can_be_had_as_copies(notebook):
    case = storage.load(RELEASE / "lab01")["assign"].requirements["right"].cases[0]
    notebook.run("labkit.inputs('assign', 'right', 0)['log_p'][:] = 0")
    notebook.run("given = labkit.inputs('assign', 'right', 0)")
    np.testing.assert_equal(notebook.names["given"], case.inputs)


def test_an_endless_answer_is_reported_once_and_the_rest_are_still_checked(notebook, impatient):
    notebook.run(f"""{RIGHT}
def log_normalizer(sigma):
    while len(sigma):
        pass
def compute_log_p(X, mean, sigma):
    return log_normalizer(sigma)""")
    text = notebook.run("labkit.check_all()")
    assert text.count("while len(sigma):") == 1
    assert "`compute_log_p` was stopped at the same place." in text
    assert "`assign` passes." in text
