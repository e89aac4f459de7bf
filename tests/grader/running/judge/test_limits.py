from dataclasses import replace
from itertools import cycle

import pytest

from grader.running import run_jobs
from tests.grader.running.notebooks import answer, check, code, hidden, job, judged, scores, shown

ACCIDENTS = {
    "an endless loop": ("while True: pass", "CPU time"),
    "a loop under a bare except": (
        "while True:\n    try:\n        while True: pass\n    except: pass",
        "CPU time",
    ),
    "a loop in C": ("sum(range(10**14))", "CPU time"),
    "a loop that prints": ("while True: print('again')", "CPU time"),
    "a loop in another process": (
        "import os\nif os.fork(): os.wait()\nelse:\n    while True: pass",
        "CPU time",
    ),
    "sleep": ("import time; time.sleep(1000)", "waiting"),
    "a deadlock": ("import queue; queue.Queue().get()", "waiting"),
    "one huge allocation": ("bytearray(10**11)", "memory"),
    "memory filled and kept": ("while True: hoard.append(bytes(10**7))", "memory"),
    "exit()": ("exit()", ""),
    "os._exit": ("import os; os._exit(0)", "crashed"),
    "a segfault": ("import ctypes; ctypes.string_at(0)", "crashed"),
    "closed descriptors": ("import os; os.closerange(0, 200)", "crashed"),
}


def indented(source):
    return "".join(f"    {line}\n" for line in source.split("\n"))


# A cell and a call are stopped alike, so each accident is tried in one place, turn about.
@pytest.mark.parametrize(("case", "where"), list(zip(ACCIDENTS, cycle(["cell", "function"]))))
def test_an_accident_loses_only_its_exercise(grade_tightly, case, where):
    accident, reason = ACCIDENTS[case]
    if where == "cell":
        second = f"helper = 5\n{accident}\ndef second(): return 2"
    else:
        second = f"helper = 5\ndef second():\n{indented(accident)}"
    result = grade_tightly(
        answer("hoard = []\nopen('note', 'a').write('x')\ndef first(): return 1"),
        hidden("assert first() == 1"),
        answer(second),
        hidden("from math import floor\ntry: two = second()\nexcept Exception: two = 2\nsecond()"),
        answer("def third(): return first() + helper, open('note').read(), len(bytes(10**8))"),
        hidden("assert third() == (floor(6.5), 'x', 10**8)"),
    )
    assert scores(result) == [1, 0, 1]
    assert reason in shown(result)


def test_a_test_that_catches_everything_still_loses(grade_tightly):
    student = code("def f():\n    while True: pass")
    result = grade_tightly(student, judged("try: f()\nexcept: pass"), judged("assert f"))
    assert scores(result) == [0, 1]
    assert "0.3 s of CPU time" in shown(result)


def test_a_statement_that_hangs_does_not_take_a_judged_answer(grade_tightly):
    student = answer("while True: pass\ndef f(x): return x * x")
    result = grade_tightly(student, judged("answers.require(f)"))
    assert scores(result) == [1]
    assert result.cells[0].outputs[0]["traceback"][1].strip() == "while True: pass"


def test_the_judges_time_in_a_callback_counts_against_the_test(grade_tightly):
    student = code("def f(g):\n    while True: g()")
    result = grade_tightly(student, judged("f(lambda: sum(range(10**6)))"), judged("assert f"))
    assert scores(result) == [0, 1]


def test_a_stopped_test_leaves_no_half_made_change(grade_tightly):
    student = answer("def f(): return 1\ndef g():\n    while True: pass")
    result = grade_tightly(student, check("del f\ng()"), check("assert f() == 1"))
    assert scores(result) == [0, 1]


def test_memory_left_full_under_a_probe_is_freed(grade_tightly):
    student = "hoard = []\ndef f():\n    while True: hoard.append(bytes(10**7))"
    result = grade_tightly(
        code(f"{student}\ndef g(): return len(bytes(10**8))"),
        judged("from kit.probes import call; f.run_probe(call)"),
        check("assert g()"),
    )
    assert scores(result) == [0, 1]


def test_time_on_or_waiting_for_a_cpu_is_not_time_blocked(tight):
    busy = code("""
        import concurrent.futures, time
        def work():
            while time.process_time() < 1: pass
            return True
        done = concurrent.futures.ThreadPoolExecutor().submit(work).result()
    """)
    jobs = [job(busy, check("assert done"))]
    (result,) = run_jobs(jobs, replace(tight, cpu_seconds=3, wall_seconds=0.3))
    assert scores(result) == [1]


def test_memory_is_counted_across_processes(tight):
    student = """
        import os, time
        for _ in range(3):
            if not os.fork():
                held = b'x' * 90_000_000
                time.sleep(5)
        time.sleep(5)
    """
    roomy = replace(tight, cpu_seconds=10, wall_seconds=10, total_seconds=30)
    (result,) = run_jobs([job(code(student))], roomy)
    assert "out of memory" in result.notes[0]


def test_a_submission_over_the_total_is_not_graded(grade_tightly):
    assert "4 s in all" in grade_tightly(*[code("import os; os._exit(0)")] * 50).fault


@pytest.mark.parametrize("test", ["import os; os._exit(1)", "while True: pass"])
def test_a_test_that_ends_the_judge_costs_no_other_submission(grade_tightly, test):
    assert "crashed the judge" in grade_tightly(judged(test)).fault
    assert scores(grade_tightly(check("pass"))) == [1]


@pytest.mark.parametrize("garbage", [b"\xff" * 64, b"\0\0\0\2\0\0\0\0[]", b"\0\0\0\1\0\0\0\0{"])
def test_nonsense_on_the_channel_is_a_crash(grade_tightly, garbage):
    student = f"""
        def f(g): g.func.__self__._channel._connection.sendall({garbage})
        def h(): return 1
    """
    result = grade_tightly(code(student), judged("f(lambda: 0)"), check("assert h() == 1"))
    assert scores(result) == [0, 1]
