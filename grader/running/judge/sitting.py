"""One student's process, and the cells and tests that are run against it."""

import io
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from grader.running.boundary.errors import Stopped, Unsupported
from grader.running.cells import cell_filename, remember_source
from grader.running.jobs import CellResult, Job, Output
from grader.running.judge import outputs, scores
from grader.running.judge.imports import Importer
from grader.running.judge.namespace import MainModule, Namespace
from grader.running.judge.outline import instructors_text, names_bound, outline_of, statements_of
from grader.running.judge.reports import Complaints, read_report
from grader.running.judge.session import Session
from grader.running.judge.shared_state import SharedState
from grader.running.judge.testcell import TestCell, compile_test
from grader.running.settings import Settings


class Sitting:
    """`run_cell` and `run_test` fill in a result, and raise Stopped if the process is lost.

    `count` says how many statements to run, for a cell that was stopped in an earlier sitting.
    """

    def __init__(self, session: Session, job: Job, settings: Settings, cleanup: ExitStack) -> None:
        self.statement = 0  # the one that is running
        self.exposed = False  # whether the student's code may have seen a hidden input
        self._session, self._job, self._settings = session, job, settings
        self._outline = outline_of(job.cells)
        importer = Importer(session, job, self._outline, cleanup)
        self._names = Namespace(session, self._outline, importer)
        self._state = SharedState(session, self._names)
        self._collector = outputs.Collector(settings)
        self._words = set(re.findall(r"\w+", " ".join(c.source for c in job.cells if not c.test)))
        cleanup.callback(self._state.restore)
        cleanup.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = MainModule(self._names)  # type: ignore[assignment]

    def run_cell(self, index: int, count: int | None, result: CellResult) -> None:
        cell, filename = self._job.cells[index], cell_filename(index)
        self._collector.start(result)
        self._session.listeners |= {
            "print": self._collector.print,
            "display": self._collector.display,
            "statement": self._note_statement,
        }
        self._names.give_up(names_bound(instructors_text(cell)))
        self._state.follow(statements_of(instructors_text(cell)))
        with self._watched():
            try:
                if count != 0:
                    self._session.request("run", filename, cell.source, count, not self.exposed)
            except Stopped:
                raise
            except BaseException as error:
                frames = self._session.student_frames(error) or []
                lines = list(outputs.student_lines(frames, self._job.cells))
                message = self._message(error)
                result.outputs.append(outputs.error_output(type(error).__name__, message, lines))
        remember_source(filename, cell.source.lstrip("\n"))

    def run_test(
        self, index: int, count: int | None, result: CellResult, with_hidden: bool
    ) -> None:
        cell = self._job.cells[index]
        try:
            test = compile_test(cell.source, self._settings, with_hidden)
        except SyntaxError as error:
            if with_hidden:
                raise scores.Fault(f"A test is not valid Python: {error}") from None
            return
        printed, complaints = io.StringIO(), Complaints()

        def pass_on(stream: Any, text: str) -> None:
            """Only to a test that captures it: the student's code must not write reports."""
            target = sys.stderr if stream == "stderr" else sys.stdout
            if target not in (printed, complaints, None):
                target.write(text)

        self._session.listeners |= {"print": pass_on, "display": lambda _: None}
        with self._watched(), redirect_stdout(printed), redirect_stderr(complaints):
            try:
                value = self._execute(test, count)
                result.score = 0.0 if complaints.made else scores.score_for(value, cell.points)
            except (Stopped, scores.Fault):
                raise
            except Unsupported as reason:
                result.unsupported = str(reason)
            except BaseException as error:
                if not self._session.stopped and self._session.student_frames(error) is None:
                    scores.check_for_fault(error, self._settings)
                result.score, result.unsupported = 0.0, self._session.doubt
                result.outputs.append(self._failure(error, test))
            result.unsupported = result.unsupported or self._session.unsupported
            self._session.prepare()
            self._session.loans.end()
        read_report(printed.getvalue(), result)
        if result.unsupported:
            result.score, result.outputs = None, []

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self.statement = 0
        self._session.start_cell()
        try:
            yield
            if self._session.stopped:
                raise self._session.stopped
            self._session.watchdog.check_room()
        finally:
            self._session.watchdog.end_cell()

    def _note_statement(self, number: int) -> None:
        self.statement = max(0, int(number))

    def _execute(self, test: TestCell, count: int | None) -> Any:
        value = None
        for self.statement, statement in enumerate(test.statements[:count]):
            # Of a stopped test, later ones may need the definitions, but no half-made change.
            harmless = statement.only_defines and statement.binds.isdisjoint(self._outline.bound)
            if count is not None and not harmless:
                continue
            self.exposed = self.exposed or statement.hidden
            self._names.public -= statement.binds
            self._state.watch(statement.patches)
            with self._session.watchdog.timing_the_judge():
                value = eval(statement.code, self._names)
            if not statement.hidden:
                self._names.public |= statement.binds & self._words
        return value

    def _failure(self, error: BaseException, test: TestCell) -> Output:
        steps = traceback.walk_tb(error.__traceback__)
        places = [line for frame, line in steps if frame.f_code.co_filename == test.filename]
        visible = bool(places) and all(line in test.visible for line in places)
        lines = ["This check failed:", f"    {test.visible[places[0]].strip()}"] if visible else []
        frames = self._session.student_frames(error)
        lines += outputs.student_lines(frames or [], self._job.cells)
        if not self.exposed:
            return outputs.error_output(type(error).__name__, self._message(error), lines)
        if visible or frames is not None:
            return outputs.error_output(*outputs.guarded_summary(error, self._job.cells), lines)
        return outputs.error_output("AssertionError", "a hidden test failed", [])

    def _message(self, error: BaseException) -> str:
        try:
            return str(error)
        except Exception:
            return ""
