"""Making what students wrote or saved safe to store in the autograded notebook.

Formgrader renders that notebook's HTML, SVG and markdown as they are, in the instructor's session.
"""

import base64
import re
from collections.abc import Iterable
from typing import Any

from grader.running.jobs import Output
from grader.submissions.saved import get, get_text

_BITMAPS = ("image/png", "image/jpeg")
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_MARKDOWN = [
    # A space stops a tag, a link or a link's definition, and changes no formula.
    (re.compile(r"<(?=\S)"), "< "),
    (re.compile(r"\](?=:|\((?!attachment:[\w.-]+\)))"), "] "),
    # MathJax turns these into links and attributes, or loads more code.
    (re.compile(r"\\+(?=href|require|style|class|cssId|unicode|bbox|mmlToken)"), ""),
    (re.compile(r"(```|~~~)[ \t]*mermaid"), r"\1"),
]


def markdown(source: str) -> str:
    for pattern, replacement in _MARKDOWN:
        source = pattern.sub(replacement, source)
    return source


def attachments(saved: dict[str, Any]) -> dict[str, dict[str, str]]:
    bitmaps = {name: _bitmap(data) for name, data in saved.items()}
    return {name: data for name, data in bitmaps.items() if data and re.fullmatch(r"[\w.-]+", name)}


def figures(saved: Iterable[object]) -> list[Output]:
    """The pictures among the outputs that a student saved."""
    pictures = (_picture(get(output, "data", dict)) for output in saved)
    return [_display(data) for data in pictures if data]


def outputs(produced: Iterable[Output]) -> list[Output]:
    """The outputs of a cell that we ran, as plain text and pictures."""
    kept = []
    for output in produced:
        kind, data = output.get("output_type"), get(output, "data", dict)
        if kind == "stream":
            name = "stderr" if output.get("name") == "stderr" else "stdout"
            kept.append({"output_type": kind, "name": name, "text": get_text(output, "text")})
        elif kind == "error":
            lines = [get_text({"line": line}, "line") for line in get(output, "traceback", list)]
            error = {key: get_text(output, key) for key in ("ename", "evalue")}
            kept.append({"output_type": kind, **error, "traceback": lines})
        elif picture := _picture(data):
            kept.append(_display(picture))
        elif text := get_text(data, "text/plain"):
            kept.append(_display({"text/plain": text}))
    return kept


def _display(data: dict[str, str]) -> Output:
    return {"output_type": "display_data", "data": data, "metadata": {}}


def _picture(data: dict[str, Any]) -> dict[str, str]:
    if bitmap := _bitmap(data):
        return bitmap
    if svg := get_text(data, "image/svg+xml"):
        # A browser runs no script in a picture that an <img> shows, and loads nothing for it.
        encoded = base64.b64encode(svg.encode()).decode()
        return {"text/html": f'<img alt="Figure" src="data:image/svg+xml;base64,{encoded}">'}
    return {}


def _bitmap(data: object) -> dict[str, str]:
    for kind in _BITMAPS:
        encoded = get_text(data, kind).replace("\n", "")
        if encoded and not encoded.encode().translate(None, _BASE64):
            return {kind: encoded}
    return {}
