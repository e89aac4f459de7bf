"""Judge one submission.

The marks come from a run with the hidden tests. Code that has seen a hidden input could repeat it
anywhere, so what the student reads comes from a second, public run. That one starts only when
there is something to explain or to show.
"""

import math
import sys
from contextlib import closing
from dataclasses import replace

from grader.running.boundary.errors import Fault, ProcessStopped
from grader.running.jobs import Cell, CellResult, Explanation, Job, Result, Retry
from grader.running.judge import findings
from grader.running.judge.connection import Connection, Error
from grader.running.judge.judged import JudgedTests, describe, given_folder
from grader.running.judge.missing import ONLY_HERE, missing_package
from grader.running.judge.outline import outline_of
from grader.running.judge.outputs import error_output, line_of, own_frames
from grader.running.judge.reports import read_report
from grader.running.judge.run import CellTrace, Context, NotebookRun
from grader.running.judge.watchdog import Budget, OverBudget
from grader.running.processes.spawner import Spawner
from grader.running.settings import Settings
from grader.submissions.names import defines, names

_ERROR_CODES = ("did-not-load", "error", "raises")


def judge(job: Job, spawner: Spawner, settings: Settings) -> Result:
    try:
        outline = outline_of(job.cells, settings)
        context = Context(job, outline, spawner, settings, Budget(settings.total_seconds))
        with given_folder(job):
            judged = JudgedTests(context)
            cells = _Marking(context, judged).results()
            notes = [_retry(retry, cells, context, judged) for retry in job.retries]
    except Fault as fault:
        return Result(job.key, fault=str(fault))
    except OverBudget:
        return Result(job.key, fault=f"It ran for more than {settings.total_seconds:g} s in all.")
    except Exception as error:
        return Result(job.key, fault=f"The grader failed: {describe(error)}")
    notes += [note for cell in cells for note in cell.notes]
    return Result(job.key, cells, list(dict.fromkeys(filter(None, notes))))


def _retry(retry: Retry, results: list[CellResult], context: Context, judged: JudgedTests) -> str:
    """Replace the results of each exercise that earns more in the retry's order, and say so."""
    cells, tests = context.job.cells, context.outline.tests
    first = {cell: result for cell, result in zip(cells, results, strict=True) if cell.test}
    lost = {cell.exercise for cell in first if first[cell].score != cell.points} & retry.exercises
    if retry.judged_only:
        lost &= {cell.exercise for cell in first if tests[cell].judged}
    if not lost:
        return ""
    order = [c for c in retry.cells if c.exercise in lost or not (c.test and tests[c].judged)]
    marking = _Marking(replace(context, job=replace(context.job, cells=order)), judged)
    again = dict(zip(order, marking.results(), strict=True))
    better = sorted(name for name in lost if _worth(again, name) > _worth(first, name))
    results[:] = [
        again[cell] if cell.test and cell.exercise in better else result
        for cell, result in zip(cells, results, strict=True)
    ]
    return retry.note.format(", ".join(f"`{name}`" for name in better)) if better else ""


def _worth(results: dict[Cell, CellResult], exercise: str) -> tuple[float, float]:
    """The marks that an exercise may yet get, and those that it has."""
    scores = {c: r.score for c, r in results.items() if c.test and c.exercise == exercise}
    hoped = sum(cell.points if score is None else score for cell, score in scores.items())
    return hoped, sum(filter(None, scores.values()))


class _Marking:
    def __init__(self, context: Context, judged: JudgedTests) -> None:
        self._context, self._cells, self._judged = context, context.job.cells, judged
        self._tests = context.outline.tests
        self._hidden, self._public = (
            NotebookRun(context, public=False),
            NotebookRun(context, public=True),
        )
        self._public_stops: dict[str, ProcessStopped] = {}  # by exercise
        self._cited: set[int] = set()  # the cells whose failure a finding has told
        self._excused: set[str] = set()  # the exercises that may fail only here

    def results(self) -> list[CellResult]:
        with closing(self._hidden), closing(self._public):
            traces = [self._trace(index) for index in range(len(self._cells))]
            self._hidden.close()
            results = {i: self._score(i, traces[i]) for i, c in enumerate(self._cells) if c.test}
            # All or nothing, or the choice of the cells that show something would be a message.
            exposed = traces[self._hidden.exposed_from :]
            shows = any(t.result != CellResult() or t.errors or t.stop for t in exposed)
            if shows or any(cell.illustration for cell in self._cells):
                traces = [self._quotable(index) for index in range(len(traces))]
        return [results.get(i) or self._shown(i, trace) for i, trace in enumerate(traces)]

    def _trace(self, index: int) -> CellTrace:
        cell = self._cells[index]
        if not (cell.test and self._tests[cell].judged):
            return self._hidden.trace(index)
        marking = self._hidden.connection_before(index)
        used: list[Connection] = []

        def public() -> Connection:
            if marking.stopped and cell.exercise in self._public_stops:
                raise self._public_stops[cell.exercise]  # once is enough to find the line
            if not used:
                used.append(self._public_run().connection_before(index))
                used[0].start_cell()
            return used[0]

        trace = self._judged.run(self._tests[cell], marking, public)
        for connection in used:
            connection.end_cell()
            if marking.stopped and connection.stopped:
                self._public_stops[cell.exercise] = connection.stopped
        return trace

    def _public_run(self) -> NotebookRun:
        for index, request in self._hidden.cut.items():
            if index < self._hidden.exposed_from:
                self._public.cut.setdefault(index, request)
        return self._public

    def _quotable(self, index: int) -> CellTrace:
        """A cell's trace from a process that had seen no hidden input."""
        if index < self._hidden.exposed_from and not self._cells[index].illustration:
            return self._hidden.trace(index)
        return self._public_run().trace(index)

    def _score(self, index: int, trace: CellTrace) -> CellResult:
        cell, result = self._cells[index], CellResult(unsupported=trace.result.unsupported)
        failed = bool(trace.errors or trace.stop or trace.complained)
        score = 0.0 if failed else _partial_credit(trace.number, cell.points)
        if score > cell.points and not math.isclose(score, cell.points):
            result.unsupported = f"the test ended with more than its {cell.points:g} points"
        elif failed and (package := missing_package(self._context.job, index)):
            result.unsupported = f"the answer needs the package `{package}`, which is not installed"
        cause = self._cause(index, trace) if failed else None
        # Python 3.12 accepts f-strings that earlier versions cannot read.
        if cause and sys.version_info < (3, 12) and "did not run: f-string" in cause.message:
            result.unsupported = "the answer has an f-string that may need Python 3.12"
        if result.unsupported:
            return result
        result.score = min(score, float(cell.points))
        if trace.printed.tell() and self._may_report(cell):
            told = trace if self._tests[cell].has_secrets else self._quotable(index)
            read_report(told.printed.getvalue(), self._answer_lines(cell), result)
        if cause and not (cause.code and any(f.code == cause.code for f in result.findings)):
            result.findings.insert(0, cause)
        if failed and self._fails_only_here(index, result):
            return CellResult(
                unsupported="the saved check says that the answer passes, but here it stops, "
                "perhaps for want of a file or of another version of a library"
            )
        return result

    def _fails_only_here(self, index: int, result: CellResult) -> bool:
        """Once it holds for a test, it holds for the exercise's later tests too."""
        exercise = self._cells[index].exercise
        stops = [finding.message for finding in result.findings if finding.code in _ERROR_CODES]
        if stops and exercise in self._context.job.passed_at_home:
            above = [error.message for i in range(index) for error in self._quotable(i).errors]
            if any(map(ONLY_HERE.search, stops + above)):
                self._excused.add(exercise)
        return exercise in self._excused

    def _may_report(self, test: Cell) -> bool:
        """Where the lab has no use for report lines, they could only be the student's forgeries."""
        job, packages = self._context.job, self._context.settings.student_packages
        texts = [cell.source for cell in job.cells if cell.given or cell.test]
        texts += [str(job.files[name]) for name in job.given_files if name.endswith(".py")]
        words = ("FEEDBACK", "MEASURE", *packages)
        return self._tests[test].judged or any(word in text for word in words for text in texts)

    def _cause(self, index: int, trace: CellTrace) -> Explanation | None:
        """What the judge can add about a failed test."""
        test, own = self._cells[index], self._quotable(index)
        above = [(i, cell) for i, cell in enumerate(self._cells[:index]) if not cell.test]
        answer = [(i, c) for i, c in above if c.model and c.exercise == test.exercise][-1:]
        wanted = set(own.undefined).union(*(names(cell.source).reads for _, cell in answer))
        helpers = [(i, c) for i, c in above if not c.model and defines(c.source) & wanted]
        for source, _ in answer + helpers:
            loading = self._quotable(source)
            if errors := [error for error in loading.errors if own.undefined or error.columns[0]]:
                self._cited.add(source)
                return findings.of_loading(errors[-1], self._cells)
            if loading.stop and own.undefined:
                self._cited.add(source)
                return findings.of_stop(loading.stop, self._cells)
        if own.undefined:
            return findings.of_undefined(own.undefined[0])
        if stop := own.stop or (trace.stop and self._public_stops.get(test.exercise)):
            return findings.of_stop(stop, self._cells)
        if own.errors:
            return findings.of_check(own.errors[0], self._tests[test].visible, self._cells)
        return findings.of_hidden_stop(trace.stop) if trace.stop else None

    def _answer_lines(self, test: Cell) -> list[str]:
        answers = [c.source for c in self._cells if c.model and c.exercise == test.exercise]
        return [line.strip() for source in answers for line in source.split("\n")]

    def _shown(self, index: int, trace: CellTrace) -> CellResult:
        result = trace.result
        if index in self._cited:
            return result
        errors = list(trace.errors)
        if stop := trace.stop:
            errors.append(Error("Stopped", f"your code {stop}", stop.frames))
            result.notes.append(f"A cell {stop}.")
        for error in errors:
            result.outputs.append(error_output(error, self._cells))
            here = [frame for frame in error.frames if frame[0] == f"<cell {index}>"]
            if error.skipped and (frames := own_frames(here, self._cells)):
                line = line_of(*frames[0])
                result.notes.append(f"`{line}` failed here, and its cell went on without it.")
        return result


def _partial_credit(number: bool | float | None, points: float) -> float:
    """A number at the end of a test is its score. Anything else means that it passed."""
    if number is None or number is True:
        return points
    return float(number) if number > 0 else 0.0
