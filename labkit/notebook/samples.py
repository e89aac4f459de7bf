"""Where a student's code spent its time, going by samples of the stack."""

import ast
import linecache
from collections import Counter
from dataclasses import dataclass
from types import CodeType, FrameType

from labkit.findings import Finding


@dataclass(frozen=True)
class Place:
    """A line, and the loops that hold it, from the outermost inwards."""

    code: CodeType
    number: int
    loops: list[ast.For | ast.While]

    @property
    def whiles(self) -> list[ast.While]:
        return [loop for loop in self.loops if isinstance(loop, ast.While)]


class Samples:
    def __init__(self) -> None:
        # Callers come before the functions that they call.
        self._lines: dict[CodeType, Counter[int]] = {}

    def add(self, innermost_first: list[FrameType]) -> None:
        lines = {frame.f_code: frame.f_lineno for frame in reversed(innermost_first)}
        for code, number in lines.items():
            if number and not code.co_name.endswith(("comp>", "<genexpr>")):
                self._lines.setdefault(code, Counter())[number] += 1

    def busiest(self) -> Place | None:
        """The commonest line of the innermost function that ran for half of the time.

        A function that is in a `while` loop comes before the helpers that the loop calls.
        """
        most = max((counts.total() for counts in self._lines.values()), default=0)
        places = []
        for code, counts in reversed(self._lines.items()):
            if counts.total() >= most / 2:
                [(number, _)] = counts.most_common(1)
                places.append(Place(code, number, _loops_around(code, number)))
        return max(places, key=lambda place: bool(place.whiles), default=None)


def explain(place: Place | None, when: str, advice: str = "") -> Finding:
    """Say that the code was stopped, without saying that it is wrong: it may only be slow."""
    if place is None:
        message = f"This was stopped {when}. Is one of your results far too large?{advice}"
        return Finding("stopped", message)
    number, why = place.number, "It was busy on the line below."
    if place.whiles:
        number, why = place.whiles[-1].lineno, "It was still in the loop below. Does that ever end?"
    elif len(place.loops) > 1:
        why = f"The time went on the line below, which is inside {len(place.loops)} loops."
    name = function_name(place.code)
    message = f"{f'`{name}`' if name else 'Your code'} was stopped {when}. {why}{advice}"
    return Finding(
        "stopped", message, line=linecache.getline(place.code.co_filename, number).strip()
    )


def function_name(code: CodeType) -> str:
    """The named function or method that holds this code. A cell and a lambda have no name."""
    return code.co_qualname.partition("<")[0].rstrip(".")


def _loops_around(code: CodeType, number: int) -> list[ast.For | ast.While]:
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        # The cell holds one of IPython's own commands.
        return []
    loops = (node for node in ast.walk(tree) if isinstance(node, ast.For | ast.While))
    return [loop for loop in loops if loop.lineno <= number <= (loop.end_lineno or 0)]
