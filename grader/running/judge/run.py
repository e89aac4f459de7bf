"""One run of a notebook from the top, which goes only as far as it is asked to.

When a cell loses the student's process, a new process runs the cells again without the statement
that was stopped. So later exercises see all the earlier state, and lose nothing.
"""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from io import StringIO
from typing import Any

from grader.running.boundary.errors import ProcessStopped
from grader.running.cells import CellRequest
from grader.running.jobs import CellResult, Job
from grader.running.judge.connection import Connection, Error
from grader.running.judge.outline import Outline
from grader.running.judge.outputs import Collector
from grader.running.judge.watchdog import Budget
from grader.running.processes.spawner import Spawner
from grader.running.settings import Settings
from grader.submissions.names import names

START_SECONDS = 0.1  # charged for each new process, so that restarts cannot go on for ever
MAX_ERRORS, MAX_REPORT = 20, 2**20


@dataclass(frozen=True)
class Context:
    """What all the runs of a submission share."""

    job: Job
    outline: Outline
    spawner: Spawner
    settings: Settings
    budget: Budget


@dataclass
class CellTrace:
    """What happened when a cell ran."""

    result: CellResult = field(default_factory=CellResult)  # its outputs and notes
    errors: list[Error] = field(default_factory=list)
    stop: ProcessStopped | None = None
    statement: int = 0  # the last one that began
    # Only for a test:
    complained: bool = False  # it wrote to stderr
    printed: StringIO = field(default_factory=StringIO)
    number: bool | float | None = None
    undefined: list[str] = field(default_factory=list)  # answers that it reads, and did not find


class NotebookRun:
    """A public run leaves out all that is hidden. The other kind leaves out the illustrations."""

    def __init__(self, context: Context, public: bool) -> None:
        self.traces: dict[int, CellTrace] = {}  # of the first time that each cell ran
        self.cut: dict[int, CellRequest] = {}  # how to run the cells that were stopped
        self._context, self._cells, self._public = context, context.job.cells, public
        self._collector = Collector(context.settings)
        self._connection: Connection | None = None
        self._cleanup = ExitStack()
        self._next = 0
        tests = context.outline.tests
        secret = (i for i, cell in enumerate(self._cells) if cell.test and tests[cell].has_secrets)
        # From this cell on, the student's code may have seen a hidden input.
        self.exposed_from = len(self._cells) if public else next(secret, len(self._cells))

    def trace(self, index: int) -> CellTrace:
        while index not in self.traces:
            self._step()
        return self.traces[index]

    def connection_before(self, index: int) -> Connection:
        """A live process that has run the cells above this one."""
        while not self._connection or self._connection.stopped or self._next < index:
            self._step()
        return self._connection

    def close(self) -> None:
        if self._connection:
            self._connection.closed = True
        self._cleanup.close()

    def _step(self) -> None:
        if not self._connection or self._connection.stopped:
            self._start()
        else:
            index, self._next = self._next, self._next + 1
            self.traces.setdefault(index, self._run(self._connection, index))

    def _start(self) -> None:
        context, job = self._context, self._context.job
        self.close()
        context.budget.seconds -= START_SECONDS
        process = self._cleanup.enter_context(context.spawner.start(job.files))
        self._connection, self._next = Connection(process, context.settings, context.budget), 0
        self._connection.request("begin", context.outline.protected, job.given_files)

    def _request(self, index: int) -> CellRequest | None:
        cell, tests = self._cells[index], self._context.outline.tests
        if cell.test:
            test = tests[cell]
            # Later cells may rely on a judged test's visible part, as in the student's own Jupyter.
            source = test.visible if self._public or test.judged else test.python
            needed = self._public or not test.judged or names(test.visible).binds
            return CellRequest("test", index, source) if needed else None
        if cell.illustration and not self._public:
            return None
        next_test = next((tests[below] for below in self._cells[index:] if below.test), None)
        lenient = next_test.judged if next_test else any(test.judged for test in tests.values())
        draw = index < self.exposed_from and index not in self.traces
        return CellRequest("given" if cell.given else "student", index, cell.source, lenient, draw)

    def _run(self, connection: Connection, index: int) -> CellTrace:
        trace, request = CellTrace(), self.cut.get(index) or self._request(index)
        if not request or request.count == 0:
            return trace
        connection.start_cell()
        self._listen(connection, trace, request.kind == "test")
        try:
            if request.kind == "test":
                answers = self._context.outline.tests[self._cells[index]].answers
                undefined = connection.request("undefined", answers)
                trace.undefined = [name for name in answers if name in undefined]
            number = connection.request("run", request)
            trace.number = number if type(number) in (bool, float) else None
        except Exception as error:
            connection.give_up(error)  # a cell's own errors are reported, and never raised
        connection.end_cell()
        if connection.stopped:
            trace.stop = connection.stopped
            self.cut[index] = self._without(request, trace.statement)
        return trace

    def _listen(self, connection: Connection, trace: CellTrace, testing: bool) -> None:
        def keep_error(*description: Any) -> None:
            trace.errors[MAX_ERRORS:] = [connection.read_error(*description)]

        def keep_report(stream: str, text: str) -> None:
            if stream == "stderr":
                trace.complained = True
            elif trace.printed.tell() < MAX_REPORT:
                trace.printed.write(text)

        self._collector.start(trace.result)
        connection.listeners = {
            "statement": lambda number: setattr(trace, "statement", max(0, int(number))),
            "error": keep_error,
            "print": keep_report if testing else self._collector.print,
            "display": self._collector.display,
        }

    def _without(self, request: CellRequest, stopped: int) -> CellRequest:
        if request.kind == "test":
            request = replace(request, skip=self._context.outline.unsafe_to_repeat(request.source))
        if request.lenient and stopped not in request.skip:
            return replace(request, skip=request.skip | {stopped}, draw=False)
        # Damage that shows only later is traced back, one statement at a time.
        count = stopped if request.count is None else min(stopped, request.count - 1)
        return replace(request, count=count, draw=False)
