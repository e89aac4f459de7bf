"""Saying why code did not load, hung or crashed, in the student's terms."""

import ast

from grader.running.boundary.errors import ProcessStopped
from grader.running.jobs import Cell, Explanation
from grader.running.judge.connection import Error
from grader.running.judge.outputs import line_of, own_frames, storable
from grader.submissions.names import statements

NOT_ANSWERED = Explanation(
    "not-answered", "Not written yet: `raise NotImplementedError()` is still there."
)
_STOP_ADVICE = {
    "hang": "Look for a loop that never ends or repeats heavy work, or for a long wait.",
    "out-of-memory": "Look for an array far larger than you meant, as when a row meets a column, "
    "or a list that grows for ever.",
    "crash": "Look for a call that exits, or recursion that never ends.",
}
_LOOP_ADVICE: dict[type[ast.stmt], str] = {
    ast.While: "It was still in this `while` loop. Does its condition ever become false?",
    ast.For: "It was still in this loop. Is work repeated in it that could be done once, or for a "
    "whole array at a time?",
}


def of_stop(stop: ProcessStopped, cells: list[Cell]) -> Explanation:
    frames = own_frames(stop.frames, cells)
    for kind, advice in _LOOP_ADVICE.items() if stop.code == "hang" else ():
        for source, number in reversed(frames):
            loops = (
                n for each in statements(source) for n in ast.walk(each) if isinstance(n, kind)
            )
            if around := [n.lineno for n in loops if n.lineno <= number <= (n.end_lineno or 0)]:
                return _at("hang", f"Your code {stop}. {advice}", [(source, around[0])])
    return _at(stop.code, f"Your code {stop}. {_STOP_ADVICE.get(stop.code, '')}".strip(), frames)


def of_hidden_stop(stop: ProcessStopped) -> Explanation:
    """With no line, since the process that was stopped had seen hidden inputs."""
    message = f"In a hidden test, your code {stop}. {_STOP_ADVICE.get(stop.code, '')}"
    return Explanation(stop.code, message.strip())


def of_loading(error: Error, cells: list[Cell]) -> Explanation:
    frames = own_frames(error.frames, cells)
    if error.name == "NotImplementedError":
        return NOT_ANSWERED
    if not (error.columns[0] and frames):
        return _at(
            "did-not-load",
            f"Your answer did not load: its cell stops with {_quoted(error)}.",
            frames,
        )
    if error.name != "SyntaxError":
        advice = "Start the lines of a block with the same number of spaces."
    elif "invalid character" in error.message or "non-printable" in error.message:
        advice = "Type that character again: it was probably pasted from elsewhere."
    else:
        advice = "Look for a missing bracket, colon, comma or operator, here or just above."
    message = f"Python cannot read this line, so its cell did not run: {error.message}. {advice}"
    (source, number), (start, end) = frames[-1], error.columns
    where = source.split("\n")[number - 1][start - 1 : max(start, end - 1)].strip()
    return _at("syntax-error", message, frames, where)


def of_undefined(name: str) -> Explanation:
    message = f"Nothing in your notebook defines `{name}`. Check that your answer has that name."
    return Explanation("did-not-load", message)


def of_check(error: Error, visible: str, cells: list[Cell]) -> Explanation:
    """For an error in the part of a test that the student has."""
    frames = own_frames(error.frames, cells)
    if frames and error.name == "NotImplementedError":
        return NOT_ANSWERED
    lines = dict(enumerate(visible.split("\n"), 1))
    checks = [lines.get(number, "") for file, number in error.frames if file.startswith("<test")]
    check = f"the check `{checks[0].strip()}`" if checks else "a check"
    if frames:
        return _at("error", f"In {check}, your code stops with {_quoted(error)}.", frames)
    return Explanation("", storable(f"Your answer fails {check}, with {_quoted(error)}."))


def _quoted(error: Error) -> str:
    return " ".join(f"{error.name}: {error.message}".split()).rstrip(".: ")


def _at(code: str, message: str, frames: list[tuple[str, int]], where: str = "") -> Explanation:
    if not frames:
        return Explanation(code, storable(message))
    line = line_of(*frames[-1])
    return Explanation(
        code, storable(message), "", line, where if where in line else "", frames[-1][1]
    )
