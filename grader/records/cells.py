"""Updating the gradebook's list of a lab's cells, which nbgrader refuses to do after grading."""

import json
import logging
from typing import Any

from nbgrader import api
from sqlalchemy import select

from grader.labs import Lab, LabNotebook

REMOVED_MARKS = "removed-marks.log"

log = logging.getLogger(__name__)


def save_cells(gradebook: api.Gradebook, lab: Lab) -> None:
    """Add, change and remove cells in one transaction. The marks of other cells stay."""
    db, notebooks = gradebook.db, lab.notebooks
    assignment = gradebook.update_or_create_assignment(lab.name)
    stored = {row.name: row for row in assignment.notebooks}
    for notebook in notebooks:
        row = stored.pop(notebook.name, None)
        if row is None:
            row = api.Notebook(name=notebook.name)
            assignment.notebooks.append(row)
            for submission in assignment.submissions:
                db.add(api.SubmittedNotebook(notebook=row, assignment=submission))
        row.kernelspec = json.dumps(notebook.metadata.get("kernelspec", {}))
        _update(db, lab, row, _wanted(notebook))
    for row in stored.values():
        _update(db, lab, row, {})
        for gone in (*row.submissions, row):
            db.delete(gone)
    db.commit()


def add_marks(db: Any, cell: api.BaseCell, submitted: api.SubmittedNotebook) -> None:
    """The empty grade and comment that nbgrader expects a submission to have for a cell."""
    if not isinstance(cell, api.SolutionCell):
        db.add(api.Grade(cell_id=cell.id, notebook=submitted))
    if not isinstance(cell, api.GradeCell):
        db.add(api.Comment(cell_id=cell.id, notebook=submitted))


def cell_rows(row: api.Notebook) -> list[api.BaseCell]:
    return [*row.grade_cells, *row.solution_cells, *row.task_cells]


def _wanted(notebook: LabNotebook) -> dict[tuple[type, str], dict[str, Any]]:
    wanted: dict[tuple[type, str], dict[str, Any]] = {}
    for cell in notebook.cells:
        if cell.points is not None:
            table = api.TaskCell if cell.role == "task" else api.GradeCell
            wanted[table, cell.grade_id] = {"max_score": cell.points, "cell_type": cell.kind}
        if cell.role == "answer":
            wanted[api.SolutionCell, cell.grade_id] = {}
        if (cell.role != "provided" or cell.locked) and cell.kind != "raw":
            wanted[api.SourceCell, cell.grade_id] = {
                "cell_type": cell.kind,
                "locked": cell.locked,
                "source": cell.node.source,
                "checksum": cell.node.metadata.nbgrader.get("checksum"),
            }
    return wanted


def _update(
    db: Any, lab: Lab, row: api.Notebook, wanted: dict[tuple[type, str], dict[str, Any]]
) -> None:
    stored = {(type(cell), cell.name): cell for cell in (*cell_rows(row), *row.source_cells)}
    for (table, name), values in wanted.items():
        if cell := stored.pop((table, name), None):
            for column, value in values.items():
                setattr(cell, column, value)
            continue
        cell = table(id=api.new_uuid(), name=name, notebook=row, **values)
        db.add(cell)
        if table is not api.SourceCell:
            for submitted in row.submissions:
                add_marks(db, cell, submitted)
    for cell in stored.values():
        _remove_marks(db, lab, cell)
        db.delete(cell)


def _remove_marks(db: Any, lab: Lab, cell: api.BaseCell) -> None:
    """The marks of a removed cell would still count in the total, so they go to a file."""
    removed = []
    for table in (api.Grade, api.Comment):
        for mark in db.scalars(select(table).where(table.cell_id == cell.id)).all():
            if manual := by_hand(mark):
                removed.append({"student": mark.student.id} | manual)
            db.delete(mark)
    log_removed(lab, cell.name, removed)


def by_hand(mark: api.Grade | api.Comment) -> dict[str, Any]:
    """What a marker has entered."""
    columns = ("manual_score", "extra_credit", "manual_comment")
    return {c: value for c in columns if (value := getattr(mark, c, None)) is not None}


def log_removed(lab: Lab, cell: str, removed: list[dict[str, Any]]) -> None:
    if removed:
        with (lab.course.root / REMOVED_MARKS).open("a", encoding="utf-8") as file:
            for marks in removed:
                line = json.dumps({"lab": lab.name, "cell": cell} | marks, ensure_ascii=False)
                print(line, file=file)
        log.warning(
            "%s no longer has the cell %s. Its manual marks and comments are now in %s.",
            *(lab.name, cell, REMOVED_MARKS),
        )
