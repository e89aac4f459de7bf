"""The autograded notebook, which formgrader shows and from which the feedback is made.

Nothing of the student's reaches it except through `grader.submissions.inert`, or as code.
"""

import json
import textwrap
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from grader.files import Files, digest
from grader.labs import LabCell
from grader.running import CellResult
from grader.submissions import inert
from grader.submissions.steps import RebuiltCell
from grader.submissions.work import Work

FORMAT = 1
# Formgrader serves the files beside the notebook, and a browser runs none of these kinds.
_INERT_FILES = {".py", ".txt", ".csv", ".tsv", ".json", ".npy", ".npz", ".png", ".jpg", ".jpeg"}


def autograded_files(work: Work, outcomes: Mapping[RebuiltCell, CellResult]) -> Files:
    cells, files = [], dict(work.files)
    for step in work.steps:
        cells.append(_cell(step, outcomes.get(step), files))
        if step.cell and step.role == "answer" and step.cell.points is not None:
            cells.append(_for_the_marker(step.cell))
    notebook = {
        "cells": [{"id": digest(index)[:12]} | cell for index, cell in enumerate(cells)],
        "metadata": {**work.notebook.metadata, "grader": {"format": FORMAT}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    beside = {
        name: content
        for name, content in work.files.items()
        if name in work.given_files or PurePosixPath(name).suffix.lower() in _INERT_FILES
    }
    return beside | {f"{work.notebook.name}.ipynb": json.dumps(notebook, indent=1).encode()}


def _cell(step: RebuiltCell, outcome: CellResult | None, files: Files) -> dict[str, Any]:
    ours: dict[str, Any] = {"role": step.role}
    cell: dict[str, Any] = {"cell_type": step.kind, "metadata": {}}
    if step.cell:
        cell |= step.cell.node
        ours |= {"exercise": step.cell.exercise, "points": step.cell.points}
        if step.role in ("test", "task"):
            ours["released"] = step.cell.released
    cell["source"] = step.source

    if step.kind == "code":
        cell["execution_count"] = None
        if outcome:
            cell["outputs"] = inert.outputs(outcome.outputs) + _diagnosis(outcome)
        else:
            cell["outputs"] = inert.figures(step.saved.outputs) if step.saved else []
            ours["saved"] = True
    elif step.saved and step.role in ("answer", "added"):
        written = textwrap.indent(step.source, "    ") if step.saved.raw else step.source
        pictures = inert.pictures(written, step.saved.attachments, files)
        ours |= {"written": written, "pictures": pictures}
        cell["source"] = inert.markdown(written, pictures)
    return cell | {"metadata": {**cell["metadata"], "grader": ours}}


def _for_the_marker(cell: LabCell) -> dict[str, Any]:
    """The release leaves out a hand-marked cell's model answer, and the mark scheme with it."""
    model = f"````python\n{cell.model}\n````" if cell.kind == "code" else cell.model
    source = f"**For the marker: the model answer.** The student does not see this.\n\n{model}"
    source = inert.markdown(textwrap.indent(source, "> ", bool), {})
    return {"cell_type": "markdown", "source": source, "metadata": {"grader": {"role": "scheme"}}}


def _diagnosis(outcome: CellResult) -> list[dict[str, Any]]:
    """The findings, for the instructor who marks in formgrader."""
    text = "".join(f"{finding.message}\n" for finding in outcome.findings)
    return inert.outputs([{"output_type": "stream", "text": text}]) if text else []
