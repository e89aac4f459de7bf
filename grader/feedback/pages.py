"""The feedback as pages in a student's folder, and as a notebook."""

import json
import secrets
from pathlib import Path
from typing import Any

from grader.feedback.markup import template
from grader.feedback.outline import outlines
from grader.files import code_version, digest, walk
from grader.labs import Lab
from grader.records.status import Standing
from grader.submissions import prose
from grader.submissions.folder import RECEIPTS

_HEAD_BYTES = 400


def write_pages(lab: Lab, student: str, standing: Standing, force: bool = False) -> None:
    """Write a page for each graded notebook, unless the folder already says the same."""
    record, marks = standing.record, standing.marks
    if standing.pending or not (record and record.lab_version):
        return
    about = (record.submission_version, record.lab_version, record.notebooks, record.reason)
    shown = (marks.cells, marks.comments, marks.penalties, marks.seconds_late)
    exchange = "root" in lab.course.config.Exchange
    version = digest(about, shown, exchange, code_version("grader.feedback"))
    folder = lab.course.folder("feedback", lab.name, student)
    if not force and all(_is_version(folder / f"{n}.html", version) for n in lab.graded_names):
        return
    # What an instructor has put beside the pages, such as a marked-up PDF, stays.
    added = walk(folder, ["*.html", *RECEIPTS]) if folder.is_dir() else ()
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in added if p.is_file()}
    for feedback in outlines(lab, student, standing):
        page = template("feedback/page.html.j2").render(
            version=version, lab=lab.name, student=student, page=feedback, late=marks.seconds_late
        )
        files[f"{feedback.notebook}.html"] = page.encode(errors="replace")
    if exchange:
        # nbgrader's release_feedback stops at the first folder that lacks either.
        files |= dict(zip(RECEIPTS, (b"", secrets.token_hex().encode()), strict=True))
    if RECEIPTS[1] in standing.folder.receipts:
        # The exchange offers feedback only if it has a page for every notebook that was sent.
        for sent in lab.course.folder("submitted", lab.name, student).glob("*.ipynb"):
            files.setdefault(f"{sent.stem}.html", files[f"{lab.graded_names[0]}.html"])
    lab.course.write("feedback", lab.name, student, files | standing.folder.receipts)


def feedback_notebook(lab: Lab, student: str, standing: Standing) -> bytes:
    """The pages' content as text cells, for an LMS that returns only files of the kind it took."""
    parts: Any = template("feedback/parts.html.j2", prose.for_mathjax).module
    pieces = []
    for feedback in outlines(lab, student, standing):
        pieces.append(parts.overview(feedback, lab.name, student, standing.marks.seconds_late))
        pieces += [parts.part(kind, block) for kind, block in feedback.blocks]
    cells = [
        {"cell_type": "markdown", "id": str(n), "metadata": {}, "source": prose.as_markdown(html)}
        for n, html in enumerate(map(str, pieces))
    ]
    metadata = lab.sources[lab.graded_names[0]].metadata
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1).encode()


def _is_version(path: Path, version: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return version.encode() in file.read(_HEAD_BYTES)
