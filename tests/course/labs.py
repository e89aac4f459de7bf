"""The course's own labs, as the tests read them."""

from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[2]
LABS = sorted(folder.name for folder in (ROOT / "source").glob("lab*"))


def notebook_path(step, lab, root=ROOT):
    [path] = (root / step / lab).glob("*.ipynb")
    return path


def notebook(step, lab):
    return nbformat.read(notebook_path(step, lab), as_version=4)


def points(lab):
    """The points of each test cell, by its grade_id."""
    marked = (cell.metadata.get("nbgrader", {}) for cell in notebook("source", lab).cells)
    return {meta["grade_id"]: meta["points"] for meta in marked if meta.get("grade")}
