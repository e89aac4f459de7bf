"""nbformat outputs that the student may read, rebuilt by the judge from what it can vouch for."""

import re
from itertools import groupby
from typing import Any

from grader.running.boundary.errors import Frame
from grader.running.jobs import Cell, CellResult, Output
from grader.running.judge.connection import Error
from grader.running.settings import MEGABYTE, Settings

MAX_LINE, MAX_OUTPUTS, MAX_SHOWN_FRAMES = 300, 200, 5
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


def error_output(error: Error, cells: list[Cell]) -> Output:
    """A traceback in the student's own words: only its line numbers are taken on trust."""
    traceback = []
    for (source, number), _ in groupby(own_frames(error.frames, cells)[-MAX_SHOWN_FRAMES:]):
        traceback += [f"Your code, line {number}", f"    {line_of(source, number)}"]
    name, message = storable(error.name), storable(error.message)
    traceback.append(f"{name}: {message}" if message else name)
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": traceback}


def own_frames(frames: list[Frame], cells: list[Cell]) -> list[tuple[str, int]]:
    """The cell's text and the line's number, for each frame that lies in the student's code."""
    sources = {f"<cell {i}>": c.source for i, c in enumerate(cells) if not (c.test or c.given)}
    own = [(sources[file], number) for file, number in frames if file in sources]
    return [(source, number) for source, number in own if 0 < number <= source.count("\n") + 1]


def line_of(source: str, number: int) -> str:
    return source.split("\n")[number - 1].strip()[:MAX_LINE]
