"""The functions that a student calls to check their work."""

import dis
import inspect
import sys
from collections import Counter
from types import FrameType
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from labkit.checking.assess import Outcome, outcomes
from labkit.findings import Finding
from labkit.notebook.deadline import Deadline, Overrun, one_at_a_time
from labkit.notebook.folder import Sheets, Unusable, home_of, if_misplaced, move_back, sheets_of
from labkit.probes.notebook import Namespace, namespace_of
from labkit.probes.values import as_arguments
from labkit.reports import BLUE, Note, Report, summary

Shown = TypeVar("Shown", Note, Report)

STAGES = ("The idea", "The formula", "The call")

# The answers that did not pass when they were last checked, by exercise.
unfinished: dict[str, Any] = {}
_hints_seen: Counter[str] = Counter()


def check(function: Any) -> Report:
    """Check an answer against every requirement that carries marks, and say what is wrong."""
    caller = sys._getframe(1)
    try:
        name, sheets = _exercise_of(function, caller)
    except Unusable as advice:
        return _shown(Report("", {}, Finding("not-checked", str(advice))), caller)
    return _shown(report_on(function, name, sheets), caller)


def check_all() -> Note:
    """Check every exercise of this lab, and say what is left before handing in."""
    caller = sys._getframe(1)
    notebook = caller.f_globals
    try:
        sheets = sheets_of(notebook)
    except Unusable as advice:
        return _shown(Note(str(advice)), caller)
    if not notebook.keys() & sheets:
        return _shown(Note(f"Run the cells above this one first.{if_misplaced()}"), caller)
    return _shown(summary({name: report_in(notebook, name, sheets) for name in sheets}), caller)


def hint(function: Any) -> Note:
    """Show one more hint with each call."""
    caller = sys._getframe(1)
    try:
        name, sheets = _exercise_of(function, caller)
    except Unusable as advice:
        return _shown(Note(str(advice)), caller)
    hints = sheets[name].hints
    if not hints:
        return _shown(Note(f"There are no hints for `{name}`.", colour=BLUE), caller)
    seen = _hints_seen[name] = min(_hints_seen[name] + 1, len(hints))
    labels = STAGES if len(hints) == len(STAGES) else range(1, len(hints) + 1)
    lines = [f"{label}. {text}" for label, text in zip(labels, hints, strict=True)]
    more = " Run this again for the next." if seen < len(hints) else ""
    heading = f"Hint {seen} of {len(hints)} for `{name}`.{more}"
    return _shown(Note(heading, tuple(lines[:seen]), BLUE), caller)


def inputs(exercise: str, requirement: str, index: int) -> dict[str, Any]:
    """Copies of the inputs of one of the check's cases, for an example too large to print."""
    sheet = sheets_of(sys._getframe(1).f_globals)[exercise]
    case = sheet.requirements[requirement].cases[index]
    return {name: as_arguments(value, sheet.tensors) for name, value in case.inputs.items()}


def report_in(notebook: Namespace, name: str, sheets: Sheets) -> Report | None:
    """The report on an exercise, or None if the notebook does not define it."""
    return report_on(notebook[name], name, sheets) if name in notebook else None


def report_on(function: Any, name: str, sheets: Sheets) -> Report:
    requirements = sheets[name].requirements
    results = {key: Outcome(requirement.title, None) for key, requirement in requirements.items()}
    pending = outcomes(function, sheets[name], sheets)
    # On inputs this small, threads only wait for each other, and for long on a busy machine.
    with one_at_a_time, threadpool_limits(1):
        for key, requirement in requirements.items():
            try:
                with Deadline(namespace_of(function), checking=name):
                    _, results[key] = next(pending)
            except Overrun as stopped:
                results[key] = Outcome(requirement.title, None, (stopped.finding,))
                break
    report = Report(name, results)
    unfinished[name] = None if report.passed else function
    return report


def _exercise_of(function: Any, caller: FrameType) -> tuple[str, Sheets]:
    """The exercise that a function answers, going by the names that the notebook gives it."""
    if not callable(function):
        raise Unusable("Pass the function itself, with no brackets or quotes: `labkit.check(f)`.")
    notebook = namespace_of(function) or caller.f_globals
    bound = [name for name, value in notebook.items() if value is function]
    named_in_call = [name for name in bound if name in caller.f_code.co_names]
    own_name = getattr(inspect.unwrap(function), "__name__", type(function).__name__)
    names = [*named_in_call, own_name, *bound]
    sheets = sheets_of(notebook | dict.fromkeys(names, function))
    for name in names:
        if name in sheets:
            return name, sheets
    if home := home_of(names[0]):
        raise Unusable(move_back(home))
    listed = ", ".join(f"`{name}`" for name in sheets)
    raise Unusable(f"`{names[0]}` is not one of the exercises: {listed}.{if_misplaced()}")


def _shown(result: Shown, caller: FrameType) -> Shown:
    """Show the result now if the caller drops it, as a line in the middle of a cell does.

    Jupyter itself shows the value of a cell's last line, and `print` shows its argument.
    """
    later = (step for step in dis.get_instructions(caller.f_code) if step.offset > caller.f_lasti)
    if next(later).opname == "POP_TOP":
        from IPython.display import display

        display(result)
    return result
