"""Keeping the marks that a notebook's text states equal to the points of its cells."""

import re

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_task

_MARKS = r"\d+(?:\.\d+)? marks?"
_UNDER_THE_TITLE = re.compile(rf"(?<=; ){_MARKS}(?=\.\*$)", re.MULTILINE)
_IN_BRACKETS = re.compile(rf"(?<=\(){_MARKS}(?=\))")
_HEADING = re.compile(r"^(#+) .*", re.MULTILINE)
_CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def restate_marks(notebook: NotebookNode) -> None:
    """Rewrite the total under the title, each heading's marks and each test's first comment."""
    cells = notebook.cells
    for index, cell in enumerate(cells):
        if cell.cell_type == "code" and _points(cell) and cell.source.startswith("#"):
            comment, newline, rest = cell.source.partition("\n")
            cell.source = _stated(_IN_BRACKETS, [cell], comment) + newline + rest
        for heading, section in _sections(cells[index:]):
            cell.source = cell.source.replace(heading, _stated(_IN_BRACKETS, section, heading))
    if cells:
        cells[0].source = _stated(_UNDER_THE_TITLE, cells, cells[0].source)


def _sections(cells: list[NotebookNode]) -> list[tuple[str, list[NotebookNode]]]:
    """The headings that are still open at the end of the first cell, each with its cells."""
    headings = _headings(cells[0])
    sections = []
    for number, (level, heading) in enumerate(headings, 1):
        if all(later > level for later, _ in headings[number:]):
            ends = (
                i for i, c in enumerate(cells) if i and any(n <= level for n, _ in _headings(c))
            )
            sections.append((heading, cells[: next(ends, None)]))
    return sections


def _headings(cell: NotebookNode) -> list[tuple[int, str]]:
    prose = _CODE_BLOCK.sub("", cell.source) if cell.cell_type == "markdown" else ""
    return [(len(found[1]), found[0]) for found in _HEADING.finditer(prose)]


def _stated(pattern: re.Pattern[str], cells: list[NotebookNode], text: str) -> str:
    total = sum(map(_points, cells))
    return pattern.sub(f"{total:g} mark{'s' * (total != 1)}", text) if total else text


def _points(cell: NotebookNode) -> float:
    marked = is_grade(cell) or is_task(cell)
    return float(cell.metadata.nbgrader.get("points") or 0) if marked else 0.0
