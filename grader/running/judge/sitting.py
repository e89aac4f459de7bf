"""One student's process, and the cells and tests that are run against it."""

import io
import linecache
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

from grader.running.boundary.errors import Fault, Stopped, Unsupported
from grader.running.cells import cell_filename, lines_as_run, remember_source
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
    """The `run_` methods raise Stopped if the process is lost.

    `count` says how many statements to run, for a cell that was stopped in an earlier sitting.
    """

    def __init__(self, session: Session, job: Job, settings: Settings, cleanup: ExitStack) -> None:
        self.statement = 0  # the one that is running
        self.exposed = False  # whether the student's code may have seen a hidden input
        self._session, self._job, self._settings = session, job, settings
        self._cleanup = cleanup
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
            except (Stopped, Fault):
                raise
            except BaseException as error:
                frames = self._session.student_frames(error) or []
                lines = list(outputs.student_lines(frames, self._job.cells))
                output = outputs.error_output(type(error).__name__, _message(error), lines)
                self._report(error, output, result)
        remember_source(filename, "\n".join(lines_as_run(cell.source)))
        self._cleanup.callback(linecache.cache.pop, filename, None)

    def run_test(self, index: int, count: int | None, result: CellResult) -> None:
        cell = self._job.cells[index]
        try:
            test = compile_test(cell.source, self._settings, with_hidden=True)
        except SyntaxError as error:
            raise Fault(f"A test is not valid Python: {error}") from None
        with self._testing() as (printed, complaints):
            try:
                value = self._execute(test, count)
                result.score = 0.0 if complaints.made else scores.score_for(value, cell.points)
            except (Stopped, Fault):
                raise
            except Unsupported as reason:
                result.unsupported = str(reason)
            except BaseException as error:
                result.score, result.unsupported = 0.0, self._excuse(error)
                self._report(error, self._failure(error, test), result)
        read_report(printed.getvalue(), result)
        if reason_given := result.unsupported or self._session.unsupported:
            result.score, result.outputs, result.unsupported = None, [], reason_given

    def run_visible_part(self, index: int, count: int | None) -> None:
        """As in the student's own Jupyter: later cells may rely on what it does."""
        with self._testing(), suppress(BaseException):
            source = self._job.cells[index].source
            self._execute(compile_test(source, self._settings, with_hidden=False), count)

    @contextmanager
    def _testing(self) -> Iterator[tuple[io.StringIO, Complaints]]:
        printed, complaints = io.StringIO(), Complaints()

        def pass_on(stream: Any, text: str) -> None:
            """Only to a test that captures it: the student's code must not write reports."""
            target = sys.stderr if stream == "stderr" else sys.stdout
            if target not in (printed, complaints, None):
                target.write(text)

        self._session.listeners |= {"print": pass_on, "display": lambda _: None}
        with self._watched(), redirect_stdout(printed), redirect_stderr(complaints):
            yield printed, complaints
            with suppress(Exception, Unsupported):
                self._session.prepare()
            self._session.loans.end()

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self.statement = 0
        self._session.start_cell()
        try:
            with self._session.watchdog.timing_the_judge():
                yield
            if self._session.stopped:
                raise self._session.stopped
            self._session.watchdog.check_room()
        finally:
            self._session.watchdog.end_cell()

    def _note_statement(self, number: int) -> None:
        self.statement = max(0, int(number))

    def _execute(self, test: TestCell, count: int | None) -> Any:
        value, hiding = None, False
        for self.statement, statement in enumerate(test.statements[:count]):
            # Of a stopped test, later ones may need the definitions, but no half-made change.
            harmless = statement.only_defines and statement.binds.isdisjoint(self._outline.bound)
            if count is not None and not harmless:
                continue
            if statement.hidden and not hiding:
                self._session.prepare()  # the visible names, before hidden lines add to them
                self.exposed = hiding = True
            self._names.public -= statement.binds
            self._state.watch(statement.patches)
            value = eval(statement.code, self._names)
            if not hiding:
                self._names.public |= statement.binds & self._words
        return value

    def _excuse(self, error: BaseException) -> str | None:
        """Why a failure may not be the student's. Raises a fault if it is the course's."""
        session = self._session
        if session.stopped or session.doubt or session.student_frames(error) is not None:
            return session.doubt
        scores.check_for_fault(error, self._settings)
        return scores.blame_a_handle(error, session.references.handles())

    def _report(self, error: BaseException, output: Output, result: CellResult) -> None:
        result.outputs.append(output)
        if type(error) is SystemExit and self._session.student_frames(error) is not None:
            result.notes.append("The code called exit(), which cut a cell short.")

    def _failure(self, error: BaseException, test: TestCell) -> Output:
        steps = traceback.walk_tb(error.__traceback__)
        places = [line for frame, line in steps if frame.f_code.co_filename == test.filename]
        visible = bool(places) and all(line in test.visible for line in places)
        lines = ["This check failed:", f"    {test.visible[places[0]].strip()}"] if visible else []
        frames = self._session.student_frames(error)
        lines += outputs.student_lines(frames or [], self._job.cells)
        if not self.exposed:
            return outputs.error_output(type(error).__name__, _message(error), lines)
        if visible or frames is not None:
            return outputs.error_output(*outputs.guarded_summary(error, self._job.cells), lines)
        return outputs.error_output("AssertionError", "a hidden test failed", [])


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""
