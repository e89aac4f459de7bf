"""How a student's function is reached, whether it lives in this process or in another."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

# Windows counts CPU time in ticks of 16 ms, too coarse for a call that takes 0.1 ms.
clock = time.perf_counter if sys.platform == "win32" else time.thread_time


@runtime_checkable
class Probed(Protocol):
    """What the grader hands a hidden test in place of the student's function."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    def run_probe(self, probe: Callable[..., Any], *arguments: Any) -> Any:
        """Run `probe(function, *arguments)` in the process that holds the function."""

    def cpu_seconds(self) -> float:
        """The CPU time of that process."""

    def unexposed(self) -> "Probed":
        """The same function in a process that has never seen a hidden input."""


@dataclass(frozen=True)
class Local:
    """A function of this process, as in a notebook or under stock nbgrader."""

    function: Any

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def run_probe(self, probe: Callable[..., Any], *arguments: Any) -> Any:
        return probe(self.function, *arguments)

    def cpu_seconds(self) -> float:
        return clock()

    def unexposed(self) -> "Local":
        return self


def probed(function: Any) -> Probed:
    return function if isinstance(function, Probed) else Local(function)
