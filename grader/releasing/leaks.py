"""Refusing a release that would show students a solution or a hidden test."""

import json
import re
from collections.abc import Iterator

from grader.errors import UserError
from grader.labs.lab import Lab

# nbgrader passes over a marker that is mistyped, and releases what it was meant to hide.
_NEAR_MARKER = re.compile(
    r"^\s*[#=]+\s*(begin|end)[\s_-]*(solution|hidden[\s_-]*test|mark[\s_-]*scheme)s?\W*$",
    re.IGNORECASE | re.MULTILINE,
)
# Shorter solutions, such as `return x`, occur in other files by chance.
_DISTINCTIVE_CHARACTERS = 40


def refuse_leaks(lab: Lab) -> None:
    markers = lab.options.markers
    secrets = {name: list(_secrets(lab, name, markers)) for name in lab.sources}
    texts = {name: content.decode(errors="replace") for name, content in lab.files.items()}
    for notebook in lab.built:
        for cell in notebook.cells:
            if marker := _NEAR_MARKER.search(cell.released):
                where = lab.folder / f"{notebook.name}.ipynb"
                raise UserError(f"{where}: the marker {marker[0].strip()!r} is mistyped.")
        texts[f"{notebook.name}.ipynb"] = "\n".join(cell.released for cell in notebook.cells)

    for name, text in texts.items():
        # A notebook may quote a line of its own solution on purpose.
        others = [s for nb, found in secrets.items() if f"{nb}.ipynb" != name for s in found]
        squeezed = _squeeze(text)
        if any(begin in text for begin, _ in markers) or any(s in squeezed for s in others):
            raise UserError(
                f"{lab.folder / name} holds a solution or a hidden test, and students would get "
                "it. Move it away, or add its name to c.CourseDirectory.ignore."
            )


def _secrets(lab: Lab, name: str, markers: list[tuple[str, str]]) -> Iterator[str]:
    """The text of a notebook's hidden regions. Markers that do not pair up are an error."""
    for cell in lab.sources[name].cells:
        for begin, end in markers:
            pattern = rf"{re.escape(begin)}[^\n]*\n(.*?)[^\n]*{re.escape(end)}"
            regions = re.findall(pattern, cell.source, re.DOTALL)
            if not len(regions) == cell.source.count(begin) == cell.source.count(end):
                start = json.dumps(cell.source.strip().partition("\n")[0], ensure_ascii=False)
                raise UserError(
                    f"{lab.folder / name}.ipynb: {begin} and {end} do not pair up "
                    f"in the cell that starts {start}."
                )
            yield from (s for s in map(_squeeze, regions) if len(s) >= _DISTINCTIVE_CHARACTERS)


def _squeeze(text: str) -> str:
    return "".join(text.split())
