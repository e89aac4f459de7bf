"""Stop a student's code that runs too long, on any system and in any thread.

Windows has neither alarms nor fork, and a slider may call back outside the main thread. So a second
thread looks at the stack many times a second, and has Python raise an exception in the first when
the time is up. A single call into compiled code is stopped only when it returns.
"""

import ctypes
import signal
import sys
import threading
import time
import traceback
from types import CodeType, FrameType
from typing import Any

import psutil

from labkit.findings import Finding
from labkit.notebook.samples import Samples, explain, function_name
from labkit.probes.notebook import Namespace

TICK = 0.05
MOST_BYTES = 2 * 2**30
# Drawing and judging are not the student's work, so their time counts for less.
LIBRARY_RATE = 0.2
# The time of an answer whose own check was stopped in a `while` loop counts for more, or else every
# later cell that calls it would wait as long again.
REPEAT_RATE = 5.0

# Checks and figures redirect printing for the whole process, so a slider that is moved while a cell
# runs must wait its turn.
one_at_a_time = threading.RLock()

_limit = 5.0
_caught_looping: set[CodeType] = set()
_running: list["Deadline"] = []


def time_limit(seconds: float) -> None:
    """Let checks and figures run for this long before they are stopped."""
    global _limit
    _limit = float(seconds)
    _caught_looping.clear()


class Overrun(Exception):
    """What a `Deadline` raises when it has stopped its block."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class _Overdue(BaseException):
    """Raised in the midst of the student's code, where `except Exception` lets it through."""


class _StillOverdue(_Overdue):
    """Raised in code that went on after `_Overdue`, as a loop round a bare `except:` does."""

    def __init__(self) -> None:
        # Python makes the exception in the stopped thread, which alone can set its own trace hook.
        _running[-1].raise_at_a_later_line()


class Deadline:
    """A block in which the notebook's functions have a few seconds of CPU time.

    While one deadline runs inside another, only the inner one counts. `checking` names the
    exercise, if the block is its check.
    """

    def __init__(self, notebook: Namespace, checking: str | None = None) -> None:
        self._notebook, self._checking = notebook, checking
        self._thread = threading.get_ident()
        self._ended = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._samples = Samples()
        self._out_of_memory = False
        self._raised = 0

    def __enter__(self) -> None:
        self._outer_frames = {frame for frame, _ in traceback.walk_stack(sys._getframe(1))}
        self._trace = sys.gettrace()
        self._started = time.monotonic()
        self._on_interrupt = signal.getsignal(signal.SIGINT)
        is_main = threading.current_thread() is threading.main_thread()
        self._can_wake = is_main and callable(self._on_interrupt)
        if self._can_wake:
            signal.signal(signal.SIGINT, self._interrupted)
        _running.append(self)
        self._watchdog.start()

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._watchdog.join()
        _running.remove(self)
        if self._can_wake:
            signal.signal(signal.SIGINT, self._on_interrupt)
        if self._raised:
            sys.settrace(self._trace)
            # This holds even if the code caught the exception, and returned something or other.
            raise Overrun(self._finding()) from None

    def raise_at_a_later_line(self) -> None:
        """Each time a later one, until it is a line that no `try` covers."""
        lines_left = self._raised - 1

        def count_down(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal lines_left
            lines_left -= event == "line"
            if lines_left <= 0:
                raise _Overdue
            return count_down

        sys.settrace(lambda *_: None)
        for frame in filter(self._is_own, self._stack()):
            frame.f_trace = count_down

    def _watch(self) -> None:
        process = psutil.Process()
        most_bytes = process.memory_info().rss + MOST_BYTES
        spent, (last_cpu, last_wall) = 0.0, _clocks()
        while not self._ended.wait(TICK):
            cpu, wall = _clocks()
            seconds = min(cpu - last_cpu, wall - last_wall)
            last_cpu, last_wall = cpu, wall
            # A busy machine costs the student nothing, but sleeping or waiting for input does.
            if seconds < TICK / 20:
                seconds = TICK
            self._out_of_memory |= process.memory_info().rss > most_bytes
            stack = self._stack()
            if _running[-1] is not self or not all(map(_may_be_stopped, stack)):
                continue
            own = list(filter(self._is_own, stack))
            spent += seconds * _rate(own, stack)
            self._samples.add(own)
            # Given the choice, stop in the student's code, and not while a library tidies up.
            if (own and (spent > _limit or self._out_of_memory)) or spent > 1.1 * _limit:
                self._raise(bool(own))

    def _stack(self) -> list[FrameType]:
        """The frames that the block has opened, from the innermost outwards."""
        frames = traceback.walk_stack(sys._current_frames()[self._thread])
        return [frame for frame, _ in frames if frame not in self._outer_frames]

    def _is_own(self, frame: FrameType) -> bool:
        return frame.f_globals is self._notebook

    def _raise(self, in_own_code: bool) -> None:
        if self._ended.is_set() or (self._raised and not in_own_code):
            return
        exception = _StillOverdue if self._raised else _Overdue
        self._raised += 1
        thread = ctypes.c_ulong(self._thread)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(exception))
        # Only a signal ends a sleep or a wait.
        if self._can_wake and hasattr(signal, "pthread_kill"):
            signal.pthread_kill(self._thread, signal.SIGINT)
        elif self._can_wake:
            signal.raise_signal(signal.SIGINT)

    def _finding(self) -> Finding:
        place = self._samples.busiest()
        if place and place.whiles and function_name(place.code) == self._checking:
            _caught_looping.add(place.code)
        if self._out_of_memory:
            return explain(place, f"when it had filled {MOST_BYTES / 2**30:.0f} GB of memory")
        seconds = max(round(time.monotonic() - self._started), 1)
        when = "after a second" if seconds == 1 else f"after {seconds} seconds"
        advice = f" If it is only slow, run `labkit.time_limit({12 * _limit:g})` and try again."
        return explain(place, when, advice)

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        if not self._raised and callable(self._on_interrupt):
            self._on_interrupt(number, frame)


def _clocks() -> tuple[float, float]:
    """The CPU time of the other threads, and the time on the wall."""
    return time.process_time() - time.thread_time(), time.monotonic()


def _may_be_stopped(frame: FrameType) -> bool:
    """An import that is cut short leaves a broken module, and an `__exit__` must run whole."""
    code = frame.f_code
    is_ours = str(frame.f_globals.get("__name__")).startswith("labkit.notebook.")
    is_boundary = is_ours and code.co_name in ("__enter__", "__exit__")
    return not (is_boundary or code.co_filename.startswith("<frozen importlib"))


def _rate(own: list[FrameType], stack: list[FrameType]) -> float:
    if any(frame.f_code in _caught_looping for frame in own):
        return REPEAT_RATE
    modules = (str(frame.f_globals.get("__name__")) for frame in stack)
    is_drawing = any(module.startswith("matplotlib") for module in modules)
    return 1.0 if own and not is_drawing else LIBRARY_RATE
