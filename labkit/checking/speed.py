"""Race an answer against a Python loop, in a way that the machine's load cannot change.

Loops and N×N arrays are found by counting steps of Python and bytes held, which involves no clock.
What is left is timed in CPU seconds on one thread, turn about with the loop, on fresh rows each
time, and the best time on each side counts.
"""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from labkit.checking.answer import Answer, attempt_from
from labkit.checking.sheet import Case, Requirement
from labkit.findings import Array, Finding
from labkit.probes import effort
from labkit.probes.interface import Local, clock, probed

TIMED_ROWS = 4000
# The loop's time is in proportion to its rows, so it is timed on every fourth one.
STRIDE = 4
LEAST_ROUNDS, MOST_ROUNDS = 2, 8

LOOP = Finding(
    "python-loop",
    "Python handles your rows one at a time. A comprehension, `map` or `np.apply_along_axis` "
    "is a loop too. Give numpy the whole array in each operation.",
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
    prepared = probed(answer.run_probe(effort.prepare, answer.trial(case)))
    rng = np.random.default_rng(0)
    loop = theirs = np.inf
    # The grader's processes have one thread already.
    with threadpool_limits(1) if isinstance(prepared, Local) else contextlib.nullcontext():
        for round_ in range(1, MOST_ROUNDS + 1):
            fresh = _resampled(answer, case, TIMED_ROWS, rng)
            loop = min(loop, _loop_seconds(fresh.inputs[answer.sheet.rows][::STRIDE]) * STRIDE)
            start = prepared.cpu_seconds()
            output = prepared(*fresh.inputs.values())
            theirs = min(theirs, max(prepared.cpu_seconds() - start, 1e-6))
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
    """A finding if the steps of Python grow with the rows, or the memory with their square."""
    rng = np.random.default_rng(0)

    def measured(probe: Callable[..., int], rows: int) -> int:
        return answer.run_probe(probe, answer.trial(_resampled(answer, case, rows, rng)))

    # The smaller goes first, so that work done only once cannot look like growth.
    few = measured(effort.steps, 20)
    if measured(effort.steps, 80) - few >= 50:
        return LOOP
    rows = 600
    return QUADRATIC if measured(effort.memory, rows) >= 4 * rows**2 else None


def _resampled(answer: Answer, case: Case, rows: int, rng: np.random.Generator) -> Case:
    return answer.with_rows(case, rng.integers(len(case.inputs[answer.sheet.rows]), size=rows))


def _loop_seconds(rows: Array) -> float:
    """The time of a loop that does about as much for each row as a student's would."""
    mixer = np.ones((rows.shape[1], rows.shape[1]))
    first, results = rows[0], np.empty(len(rows))
    start = clock()
    for index, row in enumerate(rows):
        results[index] = 2.0 * (row + first) @ mixer @ first
    return clock() - start
