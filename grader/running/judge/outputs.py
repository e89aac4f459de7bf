"""nbformat outputs that the student may read, rebuilt by the judge from what it can vouch for."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from grader.running.boundary.handles import Mirror
from grader.running.boundary.peer import Frame
from grader.running.cells import cell_filename, lines_as_run
from grader.running.jobs import Cell, CellResult, Output
from grader.running.settings import MEGABYTE, Settings

MAX_MESSAGE, MAX_OUTPUTS, MAX_SHOWN_FRAMES = 1000, 200, 5
_TEXTS = ("text/plain", "text/html", "text/markdown", "text/latex")
_PICTURES = ("image/png", "image/jpeg")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\n]*")


class Collector:
    """Keeps a run's outputs within the limits, whatever the student's process sends."""

    def __init__(self, settings: Settings) -> None:
        self._picture_room = settings.figures_mb * MEGABYTE
        self._text_limit = settings.output_characters
        self.start(CellResult())

    def start(self, result: CellResult) -> None:
        self._result, self._text_room = result, self._text_limit

    def print(self, stream: Any, text: Any) -> None:
        name = "stderr" if stream == "stderr" else "stdout"
        outputs = self._result.outputs
        if text := self._fit(text):
            if outputs and outputs[-1].get("name") == name:
                outputs[-1]["text"] += text
            else:
                self._add({"output_type": "stream", "name": name, "text": text})

    def display(self, data: dict[str, Any]) -> None:
        kept = {}
        for kind in filter(data.__contains__, _PICTURES):
            if len(data[kind]) > self._picture_room:
                self._cut()
            elif _BASE64.fullmatch(data[kind]):
                self._picture_room -= len(data[kind])
                kept[kind] = data[kind]
        for kind in filter(data.__contains__, _TEXTS):
            # Half of a table's markup is of no use, and its plain text is there too.
            whole = kind == "text/plain" or len(data[kind]) <= self._text_room
            if whole and (text := self._fit(data[kind])):
                kept[kind] = text
        if kept:
            self._add({"output_type": "display_data", "data": kept, "metadata": {}})

    def _fit(self, text: str) -> str:
        if len(text) > self._text_room:
            self._cut()
        text = text[: self._text_room]
        self._text_room -= len(text)
        return storable(text)

    def _add(self, output: Output) -> None:
        if len(self._result.outputs) < MAX_OUTPUTS:
            self._result.outputs.append(output)
        else:
            self._cut()

    def _cut(self) -> None:
        if (note := "A cell's output was too long, and was cut.") not in self._result.notes:
            self._result.notes.append(note)


def storable(text: str) -> str:
    return str.encode(text, errors="replace").decode()


def error_output(name: str, message: str, lines: list[str]) -> Output:
    name, message = storable(name[:100]), storable(message[:MAX_MESSAGE])
    traceback = [*map(storable, lines), f"{name}: {message}" if message else name]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": traceback}


def student_lines(frames: list[Frame], cells: list[Cell]) -> Iterator[str]:
    """A traceback in the student's own words: only its line numbers are taken on trust."""
    sources = {cell_filename(i): cell.source for i, cell in enumerate(cells) if not cell.test}
    own = [frame for frame in frames if frame[0] in sources]
    for (filename, number, function), _ in groupby(own[-MAX_SHOWN_FRAMES:]):
        source = sources[filename]
        lines = lines_as_run(source)
        if 0 < number <= len(lines):
            named = function.isidentifier() and is_written(function, source)
            yield f"Your code, line {number}" + (f", in {function}" if named else "")
            yield f"    {lines[number - 1].strip()[:200]}"


def guarded_summary(error: BaseException, cells: list[Cell]) -> tuple[str, str]:
    """A name and a message for an error from code that could quote a hidden input."""
    source = "\n".join(cell.source for cell in cells if not cell.test)
    name = next(
        cls.__name__
        for cls in type(error).__mro__
        if issubclass(cls, BaseException)
        and (type(cls) is not Mirror or is_written(cls.__name__, source))
    )
    text = error.args[0] if type(error) is NameError and error.args else None
    missing = re.fullmatch(r"name '(\w+)' is not defined", text) if type(text) is str else None
    return name, missing[0] if missing and is_written(missing[1], source) else ""


def is_written(word: str, source: str) -> bool:
    return word in re.findall(r"\w+", source)
