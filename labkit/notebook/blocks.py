"""Provided code that uses a student's answers. Whatever goes wrong in it becomes a short note."""

import contextlib
import io
import linecache
import sys
import textwrap
import traceback
from types import CodeType
from typing import TextIO

from labkit.notebook.deadline import Deadline, Overrun, one_at_a_time
from labkit.notebook.samples import function_name
from labkit.notebook.selfcheck import unfinished
from labkit.probes.notebook import Namespace, reachable
from labkit.probes.setting import rebound
from labkit.reports import ORANGE, Note, Quote

MOST_PRINTED = 5000


def when_written() -> "Block":
    """Run a block that uses the student's functions, or say calmly why it cannot run yet."""
    return Block(sys._getframe(1).f_globals)


class Block:
    """After a failure, `note` says what happened. It is displayed, unless `silent` is set."""

    def __init__(self, notebook: Namespace, silent: bool = False) -> None:
        self._notebook, self._silent = notebook, silent
        self.note: Note | None = None

    def __enter__(self) -> None:
        import matplotlib.pyplot as plt

        self._guards = contextlib.ExitStack()
        self._guards.enter_context(one_at_a_time)
        self._open_figures = set(plt.get_fignums())
        self._guards.enter_context(contextlib.redirect_stdout(_Limited(sys.stdout)))
        # IPython's own `exit` and `quit` would shut the kernel down.
        self._guards.enter_context(rebound(self._notebook, {"exit": sys.exit, "quit": sys.exit}))
        self._guards.enter_context(Deadline(self._notebook))

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        import matplotlib.pyplot as plt
        from IPython.display import display

        try:
            self._guards.close()
        except Overrun as stopped:
            error = stopped
        if not isinstance(error, Exception | SystemExit):
            return False
        for number in set(plt.get_fignums()) - self._open_figures:
            plt.close(number)
        if blank := _unwritten(error, self._notebook):
            self.note, metadata = Note(f"This cell needs `{blank}`, which is not written yet."), {}
        else:
            # A release looks for this metadata, to refuse a lab whose own code fails.
            self.note, metadata = _failure(error, self._notebook), {"failed": _in_brief(error)}
        if not self._silent:
            display(self.note, metadata=metadata)
        return True


class _Limited(io.StringIO):
    """Passes on the start of what is printed, since an answer may be called a thousand times."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream, self._left = stream, MOST_PRINTED

    def write(self, text: str) -> int:
        if self._left >= 0:
            self._stream.write(text[: self._left])
            self._left -= len(text)
            if self._left < 0:
                self._stream.write("\n… and more, which is not shown.\n")
        return len(text)

    def flush(self) -> None:
        self._stream.flush()


def _unwritten(error: BaseException, notebook: Namespace) -> str:
    """The function or method whose `raise NotImplementedError()` this is."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    is_blank = isinstance(error, NotImplementedError) and frame.f_globals is notebook
    return function_name(frame.f_code) if is_blank else ""


def _failure(error: BaseException, notebook: Namespace) -> Note:
    if isinstance(error, Overrun):
        return Note("This cell did not finish.", (error.finding.message, Quote(error.finding.line)))
    steps = [s for s in traceback.walk_tb(error.__traceback__) if s[0].f_globals is notebook]
    heading = "This cell could not finish. Run the cells above it, and see what their checks say."
    if suspect := _suspect([frame.f_code for frame, _ in steps], notebook):
        heading = f"This cell needs `{suspect}`, which does not pass its check yet."
    name = line = ""
    if steps:
        frame, number = steps[-1]
        name = function_name(frame.f_code)
        line = linecache.getline(frame.f_code.co_filename, number).strip()
    place = f" in `{name}`" if name else ""
    return Note(heading, (f"It stopped{place} with {_in_brief(error)}.", Quote(line)), ORANGE)


def _suspect(callers: list[CodeType], notebook: Namespace) -> str:
    """An answer that failed its check: one that was running, or else the first that was used."""
    running = {function_name(code).partition(".")[0] for code in callers}
    used = [notebook.get(name) for code in callers for name in code.co_names]
    reached = {id(part) for value in used for part in reachable(value, notebook)}
    suspects = [name for name, answer in unfinished.items() if answer and id(answer) in reached]
    return max(suspects, key=running.__contains__, default="")


def _in_brief(error: BaseException) -> str:
    text = " ".join(f"{type(error).__name__}: {error}"[:1000].split())
    return textwrap.shorten(text, 200, placeholder=" …").rstrip(".: ")
