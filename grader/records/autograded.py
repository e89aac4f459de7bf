"""The autograded notebook, which formgrader shows and from which the feedback is made.

Nothing of the student's reaches it except through `grader.submissions.inert`, or as code.
"""

import json
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from grader.files import Files, digest
from grader.running import CellResult
from grader.submissions import inert
from grader.submissions.steps import Step
from grader.submissions.work import Work

FORMAT = 1
# Formgrader serves the files beside the notebook, and a browser runs none of these kinds.
_INERT_FILES = {".py", ".txt", ".csv", ".tsv", ".json", ".npy", ".npz", ".png", ".jpg", ".jpeg"}


def autograded_files(work: Work, outcomes: Mapping[Step, CellResult]) -> Files:
    notebook = {
        "cells": [_cell(i, step, outcomes.get(step)) for i, step in enumerate(work.steps)],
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


def _cell(index: int, step: Step, outcome: CellResult | None) -> dict[str, Any]:
    ours: dict[str, Any] = {"role": step.role}
    cell: dict[str, Any] = {"cell_type": step.kind, "id": digest(index)[:12], "metadata": {}}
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
            ours["notes"] = outcome.notes
        else:
            cell["outputs"] = inert.figures(step.saved.outputs) if step.saved else []
            ours["saved"] = True
    elif step.saved and step.role in ("answer", "added"):
        cell["source"], cell["attachments"] = inert.markdown(step.source, step.saved.attachments)
        ours["written"] = step.source
    return cell | {"metadata": {**cell["metadata"], "grader": ours}}


def _diagnosis(outcome: CellResult) -> list[dict[str, Any]]:
    """The findings, for the instructor who marks in formgrader."""
    text = "".join(f"{finding.message}\n" for finding in outcome.findings)
    return inert.outputs([{"output_type": "stream", "text": text}]) if text else []
