"""Noticing text in a student's notebook that only the instructor's version of the lab has."""

from contextlib import suppress

from grader.files import Files
from grader.labs import Lab, LabCell
from grader.submissions.saved import NotGradable, is_notebook, read_cells

# A shorter test, outside its own cell, could be the student's own idea.
_DISTINCTIVE_CHARACTERS = 40


def source_text(lab: Lab, files: Files) -> list[str]:
    """A sentence for the instructor, if there is any such text. A right answer is not any."""
    cells = []
    for name, content in files.items():
        with suppress(NotGradable):
            cells += read_cells(name, content) if is_notebook(name, content) else []
    markers = [marker for pair in lab.options.markers for marker in pair]
    signs = [f"“{m}”" for m in markers if any(m in cell.source for cell in cells)]
    texts = [(cell.grade_id, "".join(cell.source.split())) for cell in cells]
    for test in (cell for nb in lab.notebooks for cell in nb.cells if cell.role == "test"):
        hidden = _hidden(test, markers)
        distinctive = len(hidden) >= _DISTINCTIVE_CHARACTERS
        if hidden and any(hidden in t for name, t in texts if distinctive or name == test.grade_id):
            signs.append(f"the hidden test `{test.grade_id}`")
    listed = ", ".join(signs[:3])
    return [f"It holds text that only the source notebook has, such as {listed}."] if signs else []


def _hidden(test: LabCell, markers: list[str]) -> str:
    """What a test has beyond its released lines, without white space."""
    shown = set(test.released.splitlines())
    lines = (line for line in test.node.source.splitlines() if line not in shown)
    return "".join("".join(line.split()) for line in lines if not any(m in line for m in markers))
