"""Making what students wrote or saved safe to store in the autograded notebook.

Formgrader renders that notebook's HTML, SVG and markdown as they are, in the instructor's session.
So prose is stored already rendered, and what was written is kept beside it, in the metadata.
"""

import base64
import mimetypes
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from grader.files import Files
from grader.running.jobs import Output
from grader.submissions import prose
from grader.submissions.saved import get, get_text

_BITMAPS = ("image/png", "image/jpeg")
_BASE64 = re.compile(r"[A-Za-z0-9+/=]+")


def markdown(source: str, pictures: dict[str, str]) -> str:
    return prose.as_markdown(prose.render(source, pictures, prose.for_mathjax))


def pictures(source: str, attachments: dict[str, Any], files: Files) -> dict[str, str]:
    """The pictures that a text names, attached or beside the notebook, as data URIs by address.

    A file is taken out of `files` once it is used, or many cells could each ask for a copy.
    """
    named = unquote(source)
    bundles = {f"attachment:{name}": bundle for name, bundle in attachments.items()}
    for name in [name for name in files if name in named]:
        bundle = {mimetypes.guess_type(name)[0]: base64.b64encode(files.pop(name)).decode()}
        bundles[name] = bundles[f"./{name}"] = bundle
    return {
        address: f"data:{kind};base64,{encoded}"
        for address, bundle in bundles.items()
        if address in named
        for kind, encoded in _encoded(bundle, (*_BITMAPS, "image/gif", "image/svg+xml")).items()
    }


def figures(saved: Iterable[object]) -> list[Output]:
    """The pictures among the outputs that a student saved."""
    found = (_picture(get(output, "data", dict)) for output in saved)
    return [_display(data) for data in found if data]


def outputs(produced: Iterable[Output]) -> list[Output]:
    """The outputs of a cell that we ran, as plain text, prose and pictures."""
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
        elif written := _written(data):
            kept.append(_display({"text/html": markdown(written, {})}, written=written))
        elif text := get_text(data, "text/plain"):
            kept.append(_display({"text/plain": text}))
    return kept


def _display(data: dict[str, str], **metadata: str) -> Output:
    return {"output_type": "display_data", "data": data, "metadata": metadata}


def _written(data: dict[str, Any]) -> str:
    """A rich output as markdown, in which HTML is a block with no blank line."""
    if html := get_text(data, "text/html"):
        return "<div>" + "\n".join(filter(str.strip, html.splitlines())) + "</div>"
    return get_text(data, "text/markdown") or get_text(data, "text/latex")


def _picture(data: dict[str, Any]) -> dict[str, str]:
    if bitmap := _encoded(data, _BITMAPS):
        return bitmap
    if svg := get_text(data, "image/svg+xml"):
        # A browser runs no script in a picture that an <img> shows, and loads nothing for it.
        encoded = base64.b64encode(svg.encode()).decode()
        return {"text/html": f'<img alt="Figure" src="data:image/svg+xml;base64,{encoded}">'}
    return {}


def _encoded(bundle: object, kinds: Iterable[str]) -> dict[str, str]:
    """The first of `kinds` that a bundle holds in base64."""
    for kind in kinds:
        if _BASE64.fullmatch(encoded := get_text(bundle, kind).replace("\n", "")):
            return {kind: encoded}
    return {}
