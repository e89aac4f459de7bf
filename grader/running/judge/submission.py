"""Judge one submission.

The marks come from a run with the hidden tests. Code that has seen a hidden input could repeat it
anywhere, so what the student reads comes from a second, public run. That one starts only when
there is something to explain or to show.
"""

import math
from collections import defaultdict
from contextlib import closing
from dataclasses import replace

from grader.running.boundary.errors import Fault, Stopped
from grader.running.jobs import Cell, CellResult, Finding, Job, Result, Retry
from grader.running.judge import findings
from grader.running.judge.connection import Connection, Error
from grader.running.judge.judged import JudgedTests, describe, given_folder
from grader.running.judge.missing import missing_package
from grader.running.judge.outline import outline_of
from grader.running.judge.outputs import error_output, line_of, own_frames
from grader.running.judge.reports import read_report
from grader.running.judge.run import Context, Run, Trace
from grader.running.judge.watchdog import Budget, OverBudget
from grader.running.processes.spawner import Spawner
from grader.running.settings import Settings
from grader.submissions.names import defines, names


def judge(job: Job, spawner: Spawner, settings: Settings) -> Result:
    try:
        outline = outline_of(job.cells, settings)
        context = Context(job, outline, spawner, settings, Budget(settings.total_seconds))
        with given_folder(job):
            judged = JudgedTests(context)
            cells = _Marking(context, judged).results()
            notes = [
                note for retry in job.retries for note in _retry(retry, cells, context, judged)
            ]
    except Fault as fault:
        return Result(job.key, fault=str(fault))
    except OverBudget:
        return Result(job.key, fault=f"It ran for more than {settings.total_seconds:g} s in all.")
    except Exception as error:
        return Result(job.key, fault=f"The grader failed: {describe(error)}")
    notes += [note for cell in cells for note in cell.notes]
    return Result(job.key, cells, list(dict.fromkeys(notes)))


def _retry(
    retry: Retry, results: list[CellResult], context: Context, judged: JudgedTests
) -> list[str]:
    """Replace the results of each exercise that earns more in the retry's order."""
    cells, tests = context.job.cells, context.outline.tests
    exercises = defaultdict(list)
    for index, cell in enumerate(cells):
        if cell.test and cell.exercise in retry.exercises:
            exercises[cell.exercise].append(index)
    lost = {
        exercise: indices
        for exercise, indices in exercises.items()
        if any(results[i].score != cells[i].points for i in indices)
        and (not retry.judged_only or any(tests[cells[i]].judged for i in indices))
    }
    if not lost:
        return []
    order = [
        cell
        for cell in retry.cells
        if cell.exercise in lost or not (cell.test and tests[cell].judged)
    ]
    marking = _Marking(replace(context, job=replace(context.job, cells=order)), judged)
    again, better = dict(zip(order, marking.results(), strict=True)), []
    for exercise, indices in lost.items():
        if sum((again[cells[i]].score or 0) - (results[i].score or 0) for i in indices) > 0:
            better.append(f"`{exercise}`")
            for index in indices:
                results[index] = again[cells[index]]
    return [retry.note.format(", ".join(better))] if better else []


class _Marking:
    def __init__(self, context: Context, judged: JudgedTests) -> None:
        self._context, self._cells, self._judged = context, context.job.cells, judged
        self._tests = context.outline.tests
        self._hidden, self._public = Run(context, public=False), Run(context, public=True)
        self._public_stops: dict[str, Stopped] = {}  # by exercise
        self._cited: set[int] = set()  # the cells whose failure a finding has told

    def results(self) -> list[CellResult]:
        with closing(self._hidden), closing(self._public):
            traces = [self._trace(index) for index in range(len(self._cells))]
            self._hidden.close()
            results = {i: self._score(i, traces[i]) for i, c in enumerate(self._cells) if c.test}
            # All or nothing, or the choice of the cells that show something would be a message.
            exposed = traces[self._hidden.exposed_from :]
            if any(t.result.outputs or t.errors or t.stop for t in exposed) or any(
                cell.illustration for cell in self._cells
            ):
                traces = [self._quotable(index) for index in range(len(traces))]
        return [
            results.get(index) or self._shown(index, trace) for index, trace in enumerate(traces)
        ]

    def _trace(self, index: int) -> Trace:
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

    def _public_run(self) -> Run:
        for index, request in self._hidden.cut.items():
            if index < self._hidden.exposed_from:
                self._public.cut.setdefault(index, request)
        return self._public

    def _quotable(self, index: int) -> Trace:
        """A cell's trace from a process that had seen no hidden input."""
        if index < self._hidden.exposed_from and not self._cells[index].illustration:
            return self._hidden.trace(index)
        return self._public_run().trace(index)

    def _score(self, index: int, trace: Trace) -> CellResult:
        cell, result = self._cells[index], CellResult()
        if trace.result.unsupported:
            return CellResult(unsupported=trace.result.unsupported)
        failed = bool(trace.errors or trace.stop or trace.complained)
        number = 0.0 if failed else _partial_credit(trace.number, cell.points)
        if number > cell.points and not math.isclose(number, cell.points):
            return CellResult(
                unsupported=f"the test ended with more than its {cell.points:g} points"
            )
        result.score = min(number, float(cell.points))
        if trace.printed:
            told = trace if self._tests[cell].has_secrets else self._quotable(index)
            read_report(told.printed, result)
            result.findings = [self._numbered(finding, cell) for finding in result.findings]
        if failed:
            if package := missing_package(self._context.job, index):
                reason = f"the answer needs the package `{package}`, which is not installed here"
                return CellResult(unsupported=reason)
            cause = self._cause(index, trace)
            if cause and not (cause.code and any(f.code == cause.code for f in result.findings)):
                result.findings.insert(0, cause)
        return result

    def _cause(self, index: int, trace: Trace) -> Finding | None:
        """What the judge can add about a failed test."""
        test, own = self._cells[index], self._quotable(index)
        above = [(i, cell) for i, cell in enumerate(self._cells[:index]) if not cell.test]
        answers = [(i, cell) for i, cell in above if cell.model and cell.exercise == test.exercise]
        wanted = {
            *own.undefined,
            *(name for _, cell in answers[-1:] for name in names(cell.source).reads),
        }
        helpers = [
            (i, cell) for i, cell in above if not cell.model and defines(cell.source) & wanted
        ]
        for source, _ in answers[-1:] + helpers:
            loading = self._quotable(source)
            errors = [e for e in loading.errors if own.undefined or e.columns[0]]
            if errors or (loading.stop and own.undefined):
                self._cited.add(source)
                if loading.stop and not errors:
                    return findings.of_stop(loading.stop, self._cells)
                return findings.of_loading(errors[-1], self._cells)
        if own.undefined:
            return findings.of_undefined(own.undefined[0])
        if stop := own.stop or (trace.stop and self._public_stops.get(test.exercise)):
            return findings.of_stop(stop, self._cells)
        if own.errors:
            return findings.of_check(own.errors[0], self._tests[test].visible, self._cells)
        return findings.of_hidden_stop(trace.stop) if trace.stop else None

    def _numbered(self, finding: Finding, test: Cell) -> Finding:
        """With the number of its line, if that stands just once in the exercise's answer."""
        answers = [c.source for c in self._cells if c.model and c.exercise == test.exercise]
        lines = [line.strip() for source in answers for line in source.split("\n")]
        unique = finding.line and lines.count(finding.line.strip()) == 1
        return (
            replace(finding, line_number=lines.index(finding.line.strip()) + 1)
            if unique
            else finding
        )

    def _shown(self, index: int, trace: Trace) -> CellResult:
        result = trace.result
        if index in self._cited:
            return result
        errors = list(trace.errors)
        if stop := trace.stop:
            errors.append(Error("Stopped", f"your code {stop}", stop.frames))
            result.notes.append(f"A cell {stop}.")
        for error in errors:
            result.outputs.append(error_output(error, self._cells))
            if error.skipped and (frames := own_frames(error.frames, self._cells)):
                line = line_of(*frames[0])
                result.notes.append(f"`{line}` failed here, and its cell went on without it.")
        return result


def _partial_credit(number: bool | float | None, points: float) -> float:
    """A number at the end of a test is its score. Anything else means that it passed."""
    if number is None or number is True:
        return points
    return float(number) if number > 0 else 0.0
