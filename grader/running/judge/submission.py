"""Judge one submission.

When a cell loses the student's process, a new process runs the cells again, that one only as far
as the statement before. So later exercises see all the earlier state, and lose nothing.

Code that has seen a hidden input could print it in any later cell. What such cells show is
therefore taken from a second run, which has no hidden tests.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from grader.running.boundary.errors import Fault, Stopped
from grader.running.jobs import CellResult, Job, Result
from grader.running.judge.outputs import error_output
from grader.running.judge.scores import describe
from grader.running.judge.session import Session
from grader.running.judge.sitting import Sitting
from grader.running.judge.watchdog import Budget, OverBudget
from grader.running.processes.nursery import Nursery
from grader.running.settings import Settings

RESTART_SECONDS = 0.1  # charged for each new process, so that restarts cannot go on for ever


def judge(job: Job, nursery: Nursery, settings: Settings) -> Result:
    try:
        cells = _Submission(job, nursery, settings).judge()
    except Fault as fault:
        return Result(job.key, fault=str(fault))
    except OverBudget:
        return Result(job.key, fault=f"It ran for more than {settings.total_seconds:g} s in all.")
    except Exception as error:
        return Result(job.key, fault=f"The grader failed: {describe(error)}")
    return Result(job.key, cells, list(dict.fromkeys(n for cell in cells for n in cell.notes)))


class _Submission:
    def __init__(self, job: Job, nursery: Nursery, settings: Settings) -> None:
        self._job, self._nursery, self._settings = job, nursery, settings
        self._budget = Budget(settings.total_seconds)
        self._stops: dict[int, tuple[int, str]] = {}  # the statement that was stopped, and why

    def judge(self) -> list[CellResult]:
        cells = self._job.cells
        needed = [i for i, cell in enumerate(cells) if not cell.illustration]
        results, exposed = self._run(needed, with_hidden=True)
        to_show = [i for i, cell in enumerate(cells) if cell.illustration]
        to_show += [i for i in exposed if results[i].outputs or results[i].notes]
        if to_show:
            shown, exposed = self._run(list(range(max(to_show) + 1)), with_hidden=False)
            results |= {i: CellResult() if i in exposed else shown[i] for i in to_show}
        for index, (_, reason) in self._stops.items():
            result = results[index]
            if not (cells[index].test and result.score):
                result.outputs.append(error_output("Stopped", f"your code {reason}", []))
                where = "Code that a test called" if cells[index].test else "A cell"
                result.notes.append(f"{where} {reason}.")
        return [results[index] for index in range(len(cells))]

    def _run(self, indices: list[int], with_hidden: bool) -> tuple[dict[int, CellResult], set[int]]:
        """Each cell's first result, and the student's cells that ran after a hidden test."""
        results: dict[int, CellResult] = {}
        exposed: set[int] = set()
        while len(results) < len(indices):
            with self._sitting() as sitting:
                for index in indices:
                    result, test = CellResult(), self._job.cells[index].test
                    if results.setdefault(index, result) is result and sitting.exposed and not test:
                        exposed.add(index)
                    if not self._run_one(sitting, index, result, with_hidden):
                        break
        return results, exposed

    def _run_one(self, sitting: Sitting, index: int, result: CellResult, with_hidden: bool) -> bool:
        count, reason = self._stops.get(index, (None, ""))
        try:
            if not self._job.cells[index].test:
                sitting.run_cell(index, count, result)
            elif with_hidden:
                sitting.run_test(index, count, result)
            else:
                sitting.run_visible_part(index, count)
        except Stopped as stop:
            if self._job.cells[index].test:
                result.score, result.outputs, result.unsupported = 0.0, [], None
            # Damage that shows only later is traced back, one statement at a time.
            reached = sitting.statement if count is None else min(sitting.statement, count - 1)
            self._stops[index] = (max(0, reached), reason or str(stop))
            return False
        return True

    @contextmanager
    def _sitting(self) -> Iterator[Sitting]:
        self._budget.seconds -= RESTART_SECONDS
        with self._nursery.student(self._job.files) as process, ExitStack() as cleanup:
            session = Session(process, self._settings, self._budget)
            yield Sitting(session, self._job, self._settings, cleanup)
