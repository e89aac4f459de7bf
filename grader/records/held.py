"""What is held for a student outside nbgrader's tables: extensions, and marks that await work.

nbgrader shows every submission that it knows with a score, and counts it in the averages. So work
that is not graded has no submission there, and what a marker gave it waits here until it has.
"""

import json
from typing import Any

from nbgrader import api
from sqlalchemy import Column, DateTime, Interval, MetaData, String, Table, Text

from grader.labs import Lab
from grader.records.cells import by_hand, log_removed

HELD = Table(
    "grader_held",
    MetaData(),
    Column("lab", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("until", DateTime),  # an extension to a date, which holds wherever the due date moves
    Column("extension", Interval),
    Column("marks", Text),
)


def take_marks(db: Any, submission: api.SubmittedAssignment) -> str:
    """Delete a submission, and return all that markers entered in it."""
    marks: dict[str, dict[str, Any]] = {}
    for key, row in _rows(submission).items():
        if isinstance(row, api.SubmittedNotebook):
            marks[key] = {"flagged": row.flagged}
        elif manual := by_hand(row):
            graded = isinstance(row, api.Grade)
            marks[key] = manual | ({"needs_manual_grade": row.needs_manual_grade} if graded else {})
        db.delete(row)
    db.delete(submission)
    return json.dumps(marks)


def put_marks(lab: Lab, submission: api.SubmittedAssignment, marks: str) -> None:
    rows = _rows(submission)
    for key, values in json.loads(marks).items():
        if key in rows:
            for column, value in values.items():
                setattr(rows[key], column, value)
        elif "/" in key:
            log_removed(lab, key.rpartition("/")[2], [{"student": submission.student_id} | values])


def _rows(submission: api.SubmittedAssignment) -> dict[str, Any]:
    rows: dict[str, Any] = {}
    for notebook in submission.notebooks:
        rows |= {f"{notebook.name}/grade/{row.name}": row for row in notebook.grades}
        rows |= {f"{notebook.name}/comment/{row.name}": row for row in notebook.comments}
        rows[notebook.name] = notebook
    return rows
