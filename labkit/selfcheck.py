"""The functions that a student calls to check their work."""

import contextlib
import sys
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from labkit.checking import storage
from labkit.checking.assess import assess
from labkit.checking.sheet import Sheet
from labkit.reports import BLUE, Note, Report, summary

STAGES = ("The idea", "The formula", "The call")

_hints_seen: Counter[str] = Counter()


def check(function: Any) -> Report:
    """Check an answer against every requirement that carries marks, and say what is wrong."""
    return _report(function, _sheet_for(function))


def check_all() -> Note:
    """Check every exercise of this lab, and say what is left before handing in."""
    notebook = sys._getframe(1).f_globals
    return summary(
        {
            name: _report(notebook[name], sheet) if name in notebook else None
            for name, sheet in storage.load(Path.cwd()).items()
        }
    )


def hint(function: Any) -> Note:
    """Show one more hint with each call: the idea, then the formula, then the call."""
    sheet = _sheet_for(function)
    _hints_seen[sheet.name] += 1
    seen = min(_hints_seen[sheet.name], len(STAGES))
    lines = [(f"{stage}. {text}", "") for stage, text in zip(STAGES, sheet.hints, strict=True)]
    more = " Run this again for the next." if seen < len(STAGES) else ""
    return Note(
        f"Hint {seen} of {len(STAGES)} for `{sheet.name}`.{more}", tuple(lines[:seen]), BLUE
    )


@contextlib.contextmanager
def when_written() -> Iterator[None]:
    """Run a block that uses the student's functions, or say calmly that one is not written."""
    import matplotlib.pyplot as plt
    from IPython.display import display

    open_figures = set(plt.get_fignums())
    try:
        yield
    except NotImplementedError as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        for number in set(plt.get_fignums()) - open_figures:
            plt.close(number)
        name = frame.f_code.co_qualname.partition(".")[0]
        display(Note(f"This cell needs `{name}`, which is not written yet."))


def _report(function: Any, sheet: Sheet) -> Report:
    # On inputs this small, threads only wait for each other, and for long on a busy machine.
    with threadpool_limits(1):
        return Report(sheet.name, assess(function, sheet))


def _sheet_for(function: Any) -> Sheet:
    if not callable(function):
        raise TypeError("Pass the function itself, with no brackets or quotes: labkit.check(f).")
    sheets = storage.load(Path.cwd())
    name = getattr(function, "__name__", repr(function))
    if name not in sheets:
        raise LookupError(f"This lab has no exercise named {name}. It has {', '.join(sheets)}.")
    return sheets[name]
