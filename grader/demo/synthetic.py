"""Synthetic submissions: a released notebook with chosen answers typed into it."""

import copy
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode


def _answer_cells(notebook: NotebookNode) -> dict[str, NotebookNode]:
    return {
        cell.metadata.nbgrader.grade_id: cell
        for cell in notebook.cells
        if cell.metadata.get("nbgrader", {}).get("solution")
    }


def model_answers(source: NotebookNode) -> dict[str, str]:
    """The text of each answer cell of a source notebook, by grade_id, without nbgrader's marks."""
    marks = ("BEGIN SOLUTION", "END SOLUTION")
    return {
        grade_id: "\n".join(
            line for line in cell.source.split("\n") if not any(mark in line for mark in marks)
        )
        for grade_id, cell in _answer_cells(source).items()
    }


def answered(notebook: NotebookNode, answers: Mapping[str, str]) -> NotebookNode:
    """A copy of `notebook` with these answers, by grade_id. Other cells stay as they are."""
    filled = copy.deepcopy(notebook)
    cells = _answer_cells(filled)
    for grade_id, text in answers.items():
        cells[grade_id].source = text
    return filled


def submit(released: Path, answers: Mapping[str, str], folder: Path) -> Path:
    """Write the released notebook, answered, into `folder`, and return the new file's path."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / released.name
    nbformat.write(answered(nbformat.read(released, as_version=4), answers), path)
    return path
