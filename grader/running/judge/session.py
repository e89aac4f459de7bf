"""The judge's end of the conversation with one student's process."""

import marshal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from grader.running.boundary.channel import Channel, TooLarge
from grader.running.boundary.errors import Fault, Stopped, Unsupported
from grader.running.boundary.handles import Mirror
from grader.running.boundary.peer import MAX_FRAMES, Frame, Peer
from grader.running.judge import comparisons
from grader.running.judge.exports import Exports
from grader.running.judge.loans import Loans
from grader.running.judge.watchdog import POLL_SECONDS, Budget, Watchdog, out_of_memory
from grader.running.processes.nursery import StudentProcess
from grader.running.settings import Settings


class Session(Peer):
    def __init__(self, process: StudentProcess, settings: Settings, budget: Budget) -> None:
        self.watchdog = Watchdog(process, settings, budget)
        self.cpu_seconds = self.watchdog.cpu_seconds
        process.connection.settimeout(POLL_SECONDS)
        super().__init__(Channel(process.connection, self.watchdog.tick))
        self.exports = Exports(self.references, settings.hidden_packages)
        self.operations = {k: self.exports.guard(k, v) for k, v in self.operations.items()}
        self.loans = Loans(self)
        self.before_request: list[Callable[[], None]] = [self.loans.carry_back]
        self.listeners: dict[str, Callable[..., None]] = {
            "warning": self._keep_warning,
            "doubt": self._doubt,
            "puzzled": _fail,
        }
        # These are kept here because a test may catch any exception.
        self.stopped: Stopped | Fault | None = None
        self.unsupported: str | None = None
        self.doubt: str | None = None  # why a failure may be the boundary's and not the student's
        self._settings = settings
        self._raised: dict[int, tuple[BaseException, list[Frame]]] = {}
        self._probe_modules: set[str] = set()
        self._warnings: list[tuple[str, type[Warning]]] = []
        self._preparing = False

    def start_cell(self) -> None:
        self.unsupported = self.doubt = None
        self._raised.clear()
        self.watchdog.start_cell()

    def prepare(self) -> None:
        """Let the student's process see what the test has changed."""
        if not self._preparing:
            self._preparing = True
            try:
                for step in self.before_request:
                    step()
            finally:
                self._preparing = False

    def student_frames(self, error: BaseException) -> list[Frame] | None:
        """Where the student's code raised this error, or None if it did not."""
        return self._raised[id(error)][1] if id(error) in self._raised else None

    def request(self, operation: str, *args: Any) -> Any:
        if self.stopped:
            raise self.stopped
        self.prepare()
        try:
            return super().request(operation, *args)
        except TooLarge as error:
            self.unsupported = str(error)
            raise Unsupported(self.unsupported) from None
        finally:
            # Only now, since the test may have asked for warnings to be raised.
            issued, self._warnings = self._warnings, []
            for message, category in issued:
                warnings.warn(message, category, stacklevel=2)

    def fetch(self, operation: str, *args: Any) -> Any:
        return self.loans.borrow(operation, *args)

    def operate(self, handle: Any, name: str, args: tuple[Any, ...], kwargs: Any) -> Any:
        operate = partial(super().operate, handle, name)
        if name in comparisons.CHECKED:
            return comparisons.checked(name, lambda other: operate((other,), {}), *args)
        return operate(args, kwargs)

    def run_beside(self, handle: Any, probe: Callable[..., Any], *args: Any) -> Any:
        module = probe.__module__
        if self.exports.is_hidden(probe) or module == "__main__":
            self.unsupported = f"a probe must not come from {module}, which students may not see"
            raise Unsupported(self.unsupported)
        if module not in self._probe_modules:
            self.request("load probes", module, _code_of(module))
            self._probe_modules.add(module)
        return self.request("probe", module, probe.__name__, handle, *args)

    def refer(self, value: Any) -> Any:
        return self.exports.refer(value)

    def send(self, tree: Any, chunks: list[bytes]) -> None:
        try:
            super().send(tree, chunks)
        except Stopped as stop:
            raise self._stop(stop) from None
        except ConnectionError:
            raise self._stop(_crashed()) from None

    def receive(self) -> tuple[str, list[Any], memoryview]:
        try:
            return super().receive()
        except Stopped as stop:
            raise self._stop(stop) from None
        except Exception:
            raise self._stop(_crashed()) from None

    @contextmanager
    def decoding(self) -> Iterator[None]:
        try:
            yield
        except Stopped as stop:
            raise self._stop(stop) from None
        except Exception as error:
            # Forged, or else an honest value that this code mishandles: a person must look.
            fault = Fault(f"A value could not cross the boundary: {error!r:.300}")
            raise self._stop(fault) from None

    def rebuild_error(self, error: Any, args: tuple[Any, ...], frames: Any) -> BaseException:
        error = super().rebuild_error(error, args, frames)
        if isinstance(error, MemoryError):
            raise out_of_memory(self._settings)
        places = [(str(file), int(line), str(name)) for file, line, name in frames[-MAX_FRAMES:]]
        self._raised[id(error)] = (error, places)
        return error

    def on_event(self, *details: Any) -> None:
        self.listeners[details[0]](*details[1:])

    def _stop(self, stop: Stopped | Fault) -> Stopped | Fault:
        self.stopped = self.stopped or stop
        return self.stopped

    def _keep_warning(self, category: Any, message: str) -> None:
        own = category._library_class if type(category) is Mirror else category
        self._warnings.append(
            (str(message), own if own and issubclass(own, Warning) else UserWarning)
        )

    def _doubt(self, reason: str) -> None:
        self.doubt = f"{reason:.200}"


def _fail(reason: str) -> None:
    raise ValueError(reason)


def _crashed() -> Stopped:
    return Stopped("crashed Python or made it quit")


@cache
def _code_of(module: str) -> bytes:
    loader: Any = sys.modules[module].__loader__
    return marshal.dumps(loader.get_code(module))
