"""Running nbgrader's release preprocessors in memory, so that a failure destroys nothing."""

import contextlib
import copy
import json
import logging
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import SaveCells
from traitlets.utils.importstring import import_item

from grader.course import Course
from grader.errors import UserError
from grader.files import digest
from grader.labs.notebook import LabNotebook, lab_cells, role_of
from grader.labs.stated_marks import restate_marks

# The preprocessors log a traceback before they raise, and we report what they raise.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


def read_source(path: Path) -> NotebookNode:
    """A source notebook without the traces of a run, any of which could show a solution."""
    try:
        notebook = nbformat.v4.to_notebook(json.loads(path.read_bytes()))
        notebook.metadata.pop("widgets", None)
        for cell in notebook.cells:
            cell.metadata.pop("execution", None)
            if cell.cell_type == "code":
                cell.update(outputs=[], execution_count=None)
            if role_of(cell) == "answer":
                cell.pop("attachments", None)
    except (ValueError, AttributeError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a readable notebook: {error}") from error
    _give_ids(notebook)
    return notebook


def build(course: Course, path: Path, source: NotebookNode) -> LabNotebook:
    config = copy.deepcopy(course.config)
    steps = GenerateAssignment(coursedir=course.coursedir, config=config).preprocessors
    names = {"assignment": path.parent.name, "notebook": path.stem, "student": "."}
    resources = {"metadata": {"path": str(path.parent)}, "nbgrader": names}
    notebook, graded = copy.deepcopy(source), None
    try:
        restate_marks(notebook)
        with contextlib.chdir(course.root):
            for step in (import_item(s) if isinstance(s, str) else s for s in steps):
                if issubclass(step, SaveCells):
                    # Ours is the version that SaveCells would store; grader.records stores it.
                    _give_ids(notebook)
                    graded = copy.deepcopy(notebook)
                else:
                    notebook, resources = step(config=config, log=_SILENT)(notebook, resources)
        nbformat.validate(notebook)
    except Exception as error:
        cause = error.__context__ or error
        raise UserError(f"{path}: {getattr(cause, 'message', cause)}") from error
    if graded is None:
        raise UserError("c.GenerateAssignment.preprocessors must include SaveCells.")
    released = (nbformat.v4.writes(notebook) + "\n").encode()
    return LabNotebook(path.stem, graded.metadata, lab_cells(source, graded, notebook), released)


def _give_ids(notebook: NotebookNode) -> None:
    """nbformat would make up random ids, and the release would differ from run to run."""
    notebook.nbformat_minor = max(notebook.get("nbformat_minor", 0), 5)
    seen = set()
    for index, cell in enumerate(notebook.cells):
        if "id" not in cell or cell.id in seen:
            cell.id = digest(index, len(notebook.cells))[:8]
        seen.add(cell.id)
