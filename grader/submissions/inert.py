"""Making what students wrote or saved safe to store in the autograded notebook.

Formgrader renders that notebook's HTML, SVG and markdown as they are, in the instructor's session.
"""

import base64
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from grader.files import digest
from grader.running.jobs import Output
from grader.submissions.saved import get, get_text

_BITMAPS = ("image/png", "image/jpeg")
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_LINK = re.compile(r"\]\((?:([^\])]*)\))?")
_LOCAL_BITMAP = re.compile(r"([\w-]+/)*[\w-]+\.(png|jpe?g)")
_MARKDOWN = [
    # A space stops a tag, a link or a link's definition, and changes no formula.
    (re.compile(r"<(?=\S)"), "< "),
    (re.compile(r"\]:"), "] :"),
    # MathJax turns these into links and attributes, or loads more code.
    (re.compile(r"\\+(?=href|require|style|class|cssId|unicode|bbox|mmlToken)"), ""),
    (re.compile(r"(```|~~~)[ \t]*mermaid"), r"\1"),
]


def markdown(source: str, saved: dict[str, Any]) -> tuple[str, dict[str, dict[str, str]]]:
    """A text cell's source and attachments. The only links left are to its own bitmaps."""
    attachments = {}

    def link(match: re.Match[str]) -> str:
        target = match[1] or ""
        name = target.removeprefix("attachment:")
        if name != target and (data := _bitmap(saved.get(name) or saved.get(unquote(name)))):
            attachments[safe_name := digest(name)[:8]] = data
            return f"](attachment:{safe_name})"
        return match[0] if _LOCAL_BITMAP.fullmatch(target) else match[0].replace("]", "] ")

    for pattern, replacement in _MARKDOWN:
        source = pattern.sub(replacement, source)
    return _LINK.sub(link, source), attachments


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
