"""The judge's end of the conversation with one student's process."""

import io
import operator
import os
import pickle
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic, process_time
from typing import Any

from grader.running.boundary.channel import Channel, TooLarge
from grader.running.boundary.errors import Frame, ProcessStopped, Unsupported
from grader.running.boundary.values import decode, describe_error, rebuild_error
from grader.running.judge.watchdog import POLL_SECONDS, Budget, Watchdog, out_of_memory
from grader.running.processes.student_process import StudentProcess
from grader.running.settings import Settings

DUMP_SECONDS = 2
_STUDENTS = "Raised in the student's process."
_DUMPED_FRAME = re.compile(r'File "(<cell \d+>)", line (\d+) in')


@dataclass(frozen=True)
class Error:
    """An exception in the student's process, as that process describes it."""

    name: str
    message: str
    frames: list[Frame]
    columns: tuple[int, int] = (0, 0)  # of a syntax error, counting from 1
    skipped: bool = False  # whether the rest of its cell ran all the same


def is_students(error: BaseException) -> bool:
    return isinstance(error, ProcessStopped) or _STUDENTS in getattr(error, "__notes__", ())


class Connection:
    def __init__(self, process: StudentProcess, settings: Settings, budget: Budget) -> None:
        self.watchdog = Watchdog(process, settings, budget)
        self.listeners: dict[str, Callable[..., None]] = {}
        self.stopped: ProcessStopped | None = (
            None  # kept here because a test may catch any exception
        )
        self.closed = False
        self._callbacks: list[Callable[..., Any]] = []
        self._process, self._settings = process, settings
        process.connection.settimeout(POLL_SECONDS)
        self._channel = Channel(process.connection, self.watchdog.tick)

    def start_cell(self) -> None:
        self.listeners, self._callbacks = {}, []
        self.watchdog.start_cell()

    def end_cell(self) -> None:
        try:
            if not self.stopped:
                self.watchdog.check_room()
        except ProcessStopped as stop:
            self.stopped = stop
        self.watchdog.end_cell()

    def request(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        """Raises ProcessStopped if the process is lost, or else what the operation raised."""
        if self.closed:
            raise Unsupported("the test uses an object from a process that an earlier test stopped")
        if self.stopped:
            raise self.stopped
        try:
            self._send("request", (operation, args, kwargs))
            while (message := self._receive())[0] not in ("return", "raise"):
                if message[0] == "call":
                    self._serve_callback(*message[1:])
                elif listener := self.listeners.get(message[0]):
                    listener(*message[1:])
            if message[0] == "return":
                return message[1]
            self.read_error(*message[1:])
            raised = rebuild_error(*message[1:3])
        except Exception as error:
            raise self.give_up(error) from None
        raised.add_note(_STUDENTS)
        raise raised

    def give_up(self, error: Exception) -> ProcessStopped:
        """A limit has been hit, or the process has ended or talks nonsense."""
        if not self.stopped:
            self.stopped = ProcessStopped("crash", "crashed Python or made it quit")
            if isinstance(error, ProcessStopped):
                self.stopped = error
                with suppress(OSError):
                    os.kill(self._process.pid, signal.SIGABRT)
            self.stopped.frames = self.stopped.frames or self._last_frames()
        return self.stopped

    def read_error(
        self, classes: Any, message: Any, frames: Any, columns: Any, skipped: Any = False
    ) -> Error:
        places = [(str(file), int(line)) for file, line in frames]
        if ("builtins", "MemoryError") in classes:
            stop = out_of_memory(self._settings)
            stop.frames = places
            raise stop
        start, end = map(int, columns)
        return Error(
            f"{classes[0][1]:.100}", f"{message:.1000}", places, (start, end), bool(skipped)
        )

    def _serve_callback(self, number: int, args: Any, kwargs: Any) -> None:
        start = process_time()
        try:
            form, value = "return", self._callbacks[number](*args, **kwargs)
        except ProcessStopped:
            raise
        except Exception as error:
            form, value = "raise", describe_error(error)
        self.watchdog.charge(process_time() - start)
        self._send(form, value)

    def _send(self, form: str, value: Any) -> None:
        buffer, identify = io.BytesIO(), self._identify

        class Pickler(pickle.Pickler):
            def persistent_id(self, part: Any) -> Any:
                return identify(part)

        try:
            Pickler(buffer, pickle.HIGHEST_PROTOCOL).dump(value)
            self._channel.send(form, [buffer.getvalue()])
        except (pickle.PicklingError, TypeError, AttributeError, TooLarge) as error:
            raise Unsupported(f"a value cannot be sent to the student's code: {error}") from None

    def _identify(self, value: Any) -> tuple[str, int] | None:
        """A number for what is not copied: the student's own objects, and the judge's functions."""
        if type(value) is Remote:
            if value._connection is not self:
                raise TypeError("it belongs to another process")
            return "student", value._number
        module = str(getattr(value, "__module__", "")).partition(".")[0]
        secret = module in ("__main__", *self._settings.hidden_packages)
        if callable(value) and (secret or "<" in getattr(value, "__qualname__", "")):
            self._callbacks.append(value)
            return "judge", len(self._callbacks) - 1
        if secret:
            raise TypeError(f"the class {type(value).__name__} is hidden from it")
        return None

    def _receive(self) -> tuple[Any, ...]:
        tree, block = self._channel.receive()
        return decode(tree, io.BytesIO(block).read, lambda number: Remote(self, number))

    def _last_frames(self) -> list[Frame]:
        """Where the lost process was. faulthandler writes it out on a crash, and on SIGABRT."""
        dump, deadline = b"", monotonic() + DUMP_SECONDS
        with suppress(ConnectionError):
            while monotonic() < deadline and b"\nExtension modules" not in dump:
                with suppress(TimeoutError):
                    if not (more := self._process.connection.recv(2**16)):
                        break
                    dump = dump[-(2**16) :] + more
        found = _DUMPED_FRAME.findall(dump.decode("latin-1"))
        return [(file, int(line)) for file, line in reversed(found)]


class Remote:
    """An object in the student's process. It equals nothing but itself."""

    def __init__(self, connection: Connection, number: int) -> None:
        self._connection, self._number = connection, number
        self.find_unexposed: Callable[[], Any] | None = None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._connection.request("call", self, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        # Libraries look for special names on any object, and might take the answer for an address.
        if name.startswith("_") and name != "__name__":
            raise AttributeError(name)
        return self._connection.request("getattr", self, name)

    def __getitem__(self, key: Any) -> Any:
        return self.run_probe(operator.getitem, key)

    def __len__(self) -> int:
        return self.run_probe(len)

    def __bool__(self) -> bool:
        return self.run_probe(bool)

    def run_probe(self, probe: Callable[..., Any], *args: Any) -> Any:
        """`probe(real_object, *args)`, run in the student's process."""
        if self._connection._identify(probe):
            raise Unsupported("a probe must be a module-level function of a student package")
        return self._connection.request("call", probe, self, *args)

    def cpu_seconds(self) -> float:
        return self._connection.watchdog.cpu_seconds()

    def unexposed(self) -> Any:
        """What has the same name in a process that has never seen a hidden input."""
        if not self.find_unexposed:
            raise Unsupported("only what the notebook names has an unexposed twin")
        return self.find_unexposed()
