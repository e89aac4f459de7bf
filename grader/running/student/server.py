"""Answer the judge's requests until the process is killed."""

import ast
import faulthandler
import io
import operator
import os
import pickle
import socket
import sys
import threading
from base64 import b64encode
from contextlib import suppress
from functools import partial
from importlib import invalidate_caches
from subprocess import CalledProcessError
from traceback import walk_tb
from typing import Any, NoReturn

from IPython.core.error import UsageError
from IPython.display import display

from grader.running.boundary.channel import Channel, TooLarge
from grader.running.boundary.values import Encoder, as_number, describe_error, rebuild_error
from grader.running.cells import CellRequest, as_code, parse, seed_generators, split_imports
from grader.running.settings import Settings
from grader.running.student.originals import Protected
from grader.running.student.outputs import Printer, Stream
from grader.running.student.shell import Shell
from grader.submissions.names import bound_by, imports_in

SEED = 1_234_567
MAX_FRAMES = 40
# Errors that may well come from this machine, and not from the code.
_CIRCUMSTANCES = (ModuleNotFoundError, OSError, EOFError, UsageError, CalledProcessError)


class Server:
    def __init__(self, connection: socket.socket, shell: Shell, settings: Settings) -> None:
        self._channel, self._shell, self._settings = Channel(connection), shell, settings
        self._names, self._originals = shell.user_ns, shell.originals
        self._printer = Printer(self._send)
        self._objects: list[Any] = []  # those that the judge knows by number
        self._unbound: set[str] = set()  # names that skipped statements would have bound
        self._process, self._turn = os.getpid(), threading.RLock()
        self._operations: dict[str, Any] = {
            "begin": self._begin,
            "run": self._run,
            "undefined": lambda names: [name for name in names if name not in self._names],
            "lookup": self._lookup,
            "call": operator.call,
            "getattr": getattr,
        }
        # The judge finds the line of a crash or a hang in what this writes.
        faulthandler.enable(connection.fileno())

    def serve(self) -> NoReturn:
        os.environ["NBGRADER_EXECUTION"] = "autograde"
        sys.stdout, sys.stderr = (Stream(name, self._printer) for name in ("stdout", "stderr"))
        self._shell.display_pub.on_display = self._display
        self._shell.on_error = self._report
        threading.excepthook = self._report_from_thread
        seed_generators(SEED)
        while True:
            self._answer(self._channel.receive()[1])

    def _answer(self, request: memoryview) -> None:
        try:
            operation, args, kwargs = self._load(request)
            try:
                value = self._operations[operation](*args, **kwargs)
            finally:
                if os.getpid() != self._process:
                    os._exit(0)  # the student's code forked, and this copy came back
                self._originals.after_running()
                self._printer.room, self._printer.testing = 0, False
            self._send("return", value)
        except BaseException as error:
            self._send("raise", *_described(MemoryError() if type(error) is TooLarge else error))

    def _call_back(self, number: int, /, *args: Any, **kwargs: Any) -> Any:
        with self._turn:
            self._send("call", number, args, kwargs)
            while (message := self._channel.receive())[0] == "request":
                self._answer(message[1])
        if message[0] == "raise":
            raise rebuild_error(*self._load(message[1]))
        return self._load(message[1])

    def _send(self, *message: Any) -> None:
        if os.getpid() == self._process:
            encoder = Encoder(self._number)
            with self._turn:
                self._channel.send(encoder.encode(message), encoder.chunks)

    def _number(self, value: Any) -> int:
        self._objects.append(value)
        return len(self._objects) - 1

    def _load(self, block: memoryview) -> Any:
        server = self

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: tuple[str, int]) -> Any:
                owner, number = key
                return (
                    partial(server._call_back, number)
                    if owner == "judge"
                    else server._objects[number]
                )

        return Unpickler(io.BytesIO(block)).load()

    def _begin(self, protected: Protected, given_files: frozenset[str]) -> None:
        self._originals.protect(protected)
        self._printer.given_files = set(map(os.path.abspath, given_files))

    def _lookup(self, name: str) -> Any:
        self._originals.restore_libraries()
        if name not in self._names:
            raise NameError(name)
        return self._names[name]

    def _run(self, cell: CellRequest) -> bool | float | None:
        """Errors are reported as they happen. Returns the number that a test ends with."""
        self._printer.testing = testing = cell.kind == "test"
        self._printer.room = sys.maxsize if testing else self._settings.output_characters + 1
        formatter: Any = self._shell.display_formatter
        formatter.active_types = formatter.format_types if cell.draw else ["text/plain"]
        invalidate_caches()
        if cell.kind != "student":
            sys.settrace(None)
            self._originals.restore_libraries()
        self._shell.events.trigger("pre_execute")
        try:
            value = self._run_statements(cell)
            if testing:
                return as_number(value)
            if value is not None:
                self._names["_"] = self._names["Out"][self._shell.execution_count - 1] = value
                display(value)
        except BaseException as error:
            self._report(error)
        finally:
            self._shell.events.trigger("post_execute")
        return None

    def _run_statements(self, cell: CellRequest) -> Any:
        python = cell.source if cell.kind == "test" else self._shell.as_python(cell.source)
        self._shell.remember(cell.filename, python, cell.source)
        statements, value = parse(python, cell.filename), None
        for number, statement in enumerate(statements[: cell.count]):
            if number in cell.skip:
                continue
            self._send("statement", number)
            if cell.kind == "test":
                self._originals.redirect(statement)
            tree, mode = as_code(statement, statement is statements[-1], python)
            try:
                code = self._shell.compile_statement(tree, mode, cell.filename)
                self._originals.before_running()
                try:
                    value = self._shell.evaluate(code)
                finally:
                    self._originals.after_running(instructors=cell.kind != "student")
            except (Exception, SystemExit) as error:
                if not self._may_skip(error, statement, cell):
                    raise
                self._report(error, skipped=statement is not statements[-1])
                self._finish_imports(statement, cell)
            if cell.kind != "student":
                self._originals.after_instructors(statement)
                replaced = self._originals.restore_libraries(after_instructors=True)
                if replaced and cell.kind == "test":
                    raise AssertionError(f"your code replaced the library's `{replaced[0]}`")
        self._send("statement", len(statements))
        return value

    def _finish_imports(self, skipped: ast.stmt, cell: CellRequest) -> None:
        """A block that fails, such as a `with`, may hold other imports that work here."""
        for statement in split_imports(imports_in(skipped)):
            if statement.lineno > skipped.lineno and not bound_by(statement) <= self._names.keys():
                with suppress(Exception):
                    exec(compile(ast.Module([statement], []), cell.filename, "exec"), self._names)

    def _may_skip(self, error: BaseException, statement: ast.stmt, cell: CellRequest) -> bool:
        """Whether the rest of a cell should run after this error."""
        *_, (innermost, _) = walk_tb(error.__traceback__)
        blank = isinstance(error, NotImplementedError) and innermost.f_code.co_name == "<module>"
        if cell.kind == "test" or blank or isinstance(error, MemoryError):
            return False
        follows = isinstance(error, NameError) and error.name in self._unbound
        if follows or isinstance(error, _CIRCUMSTANCES):
            self._unbound |= bound_by(statement)
            return True
        return cell.lenient

    def _report(self, error: BaseException, skipped: bool = False) -> None:
        self._send("error", *_described(error), skipped)

    def _report_from_thread(self, failure: Any) -> None:
        files = [frame.f_code.co_filename for frame, _ in walk_tb(failure.exc_traceback)]
        if not self._printer.testing or any(file.startswith("<test") for file in files):
            self._report(failure.exc_value)

    def _display(self, data: dict[str, Any]) -> None:
        if self._printer.room > 0 and not self._printer.testing:
            if isinstance(picture := data.get("image/png"), bytes):
                data = data | {"image/png": b64encode(picture).decode()}
            self._send("display", {key: text for key, text in data.items() if type(text) is str})


def _described(error: BaseException) -> tuple[Any, ...]:
    """Its classes, message and frames, and the columns of a syntax error."""
    classes, message = describe_error(error)
    frames = [(frame.f_code.co_filename, line or 0) for frame, line in walk_tb(error.__traceback__)]
    frames, columns = frames[-MAX_FRAMES:], (0, 0)
    if isinstance(error, SyntaxError) and str(error.filename).startswith("<cell"):
        frames.append((str(error.filename), error.lineno or 0))
        message, columns = error.msg, (error.offset or 1, error.end_offset or 0)
    return classes, message, frames, columns
