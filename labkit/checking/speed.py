"""Race an answer against a Python loop, in a way that the machine's load cannot change.

Loops and N×N arrays are found by counting lines run and bytes held, which involves no clock.
What is left is timed in CPU seconds on one thread, turn about with the loop, on fresh rows each
time, and the best time on each side counts.
"""

import sys
import time
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from labkit import probes
from labkit.checking.answer import Answer, attempt_from
from labkit.checking.sheet import Case, Requirement
from labkit.findings import Array, Finding

TIMED_ROWS = 4000
LEAST_ROUNDS, MOST_ROUNDS = 2, 8

# Windows counts CPU time in ticks of 16 ms, too coarse for a call that takes 0.1 ms.
_clock = time.perf_counter if sys.platform == "win32" else time.thread_time

LOOP = Finding(
    "python-loop",
    "Python handles your rows one at a time. A comprehension or `np.apply_along_axis` is a loop "
    "too. Give numpy the whole array in each operation.",
)
QUADRATIC = Finding(
    "quadratic-memory",
    "You build an N×N array and keep only N of its entries. For 100,000 rows it would fill 80 GB. "
    "Compute each row's product with itself, and no others.",
)


@dataclass(frozen=True)
class Race:
    finding: Finding | None
    speed_up: float | None = None


def race(answer: Answer, requirement: Requirement) -> Race:
    case = requirement.cases[0]
    if waste := wasted_effort(answer, case):
        return Race(waste)
    prepared = answer.beside(probes.prepare, answer.trial(case))
    their_clock = getattr(prepared, "_cpu_seconds", _clock)
    rng = np.random.default_rng(0)
    loop = theirs = np.inf
    with threadpool_limits(1):
        for round_ in range(1, MOST_ROUNDS + 1):
            fresh = _resampled(answer, case, TIMED_ROWS, rng)
            loop = min(loop, _loop_seconds(fresh.inputs[answer.sheet.rows]))
            start = their_clock()
            output = prepared(*fresh.inputs.values())
            theirs = min(theirs, max(their_clock() - start, 1e-6))
            if not attempt_from(fresh, {"output": output}).right:
                return Race(Finding("mismatch", f"Your result is wrong for {TIMED_ROWS} rows."))
            # A disturbed loop flatters the answer, so only a clear win ends the race early.
            if round_ >= LEAST_ROUNDS and loop > 2 * requirement.speed_up * theirs:
                break
    if loop >= requirement.speed_up * theirs:
        return Race(None, loop / theirs)
    message = (
        f"Your function runs at {loop / theirs:.2g} times the speed of a Python loop, and the "
        f"marks need {requirement.speed_up:g}. Is some work done for each row that could be done "
        "once, or is an array much larger than the input?"
    )
    return Race(Finding("slow", message), loop / theirs)


def wasted_effort(answer: Answer, case: Case) -> Finding | None:
    """A finding if the lines run grow with the rows, or the memory with their square."""
    rng = np.random.default_rng(0)

    def effort(rows: int) -> tuple[int, int]:
        lines, memory = answer.beside(
            probes.effort, answer.trial(_resampled(answer, case, rows, rng))
        )
        return lines, memory

    if effort(60)[0] - effort(20)[0] >= 30:
        return LOOP
    rows = 600
    return QUADRATIC if effort(rows)[1] >= 4 * rows**2 else None


def _resampled(answer: Answer, case: Case, rows: int, rng: np.random.Generator) -> Case:
    return answer.with_rows(case, rng.integers(len(case.inputs[answer.sheet.rows]), size=rows))


def _loop_seconds(rows: Array) -> float:
    """The time of a loop that does about as much for each row as a student's would."""
    mixer = np.ones((rows.shape[1], rows.shape[1]))
    first, results = rows[0], np.empty(len(rows))
    start = _clock()
    for index, row in enumerate(rows):
        results[index] = 2.0 * (row + first) @ mixer @ first
    return _clock() - start
