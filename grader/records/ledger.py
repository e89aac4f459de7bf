"""One lab's part of the gradebook. A submission's marks and record change in one transaction."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Column, MetaData, String, Table, Text, delete, insert, select, update

from grader.errors import UserError
from grader.labs import Lab
from grader.records.cells import add_marks, cell_rows
from grader.records.record import Record

_RECORDS = Table(
    "grader_record",
    MetaData(),
    Column("lab", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("record", Text, nullable=False),
)


class CellMark(NamedTuple):
    auto: float | None
    score: float  # the manual mark if there is one, with any extra credit
    manual: bool
    awaiting: bool


@dataclass(frozen=True)
class Marks:
    """What the gradebook holds for a submission. Cells are named by `LabNotebook.key`."""

    cells: dict[str, CellMark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    penalties: dict[str, float | None] = field(default_factory=dict)  # for each notebook
    seconds_late: float = 0
    submitted: datetime | None = None
    due: datetime | None = None  # with any extension


class Ledger:
    def __init__(self, gradebook: api.Gradebook, lab: Lab) -> None:
        """Make one after `save_cells`: it reads the lab's cells once."""
        self.db, self.lab = gradebook.db(), lab
        _RECORDS.create(gradebook.engine, checkfirst=True)
        assignment = self.db.scalar(select(api.Assignment).filter_by(name=lab.name))
        self.assignment_id = assignment.id if assignment else None
        self.duedate = assignment.duedate if assignment else None
        rows = assignment.notebooks if assignment else []
        self.notebooks = {row.id: row.name for row in rows}
        self.cells = {row.id: cell_rows(row) for row in rows}
        self.keys = {c.id: f"{row.name}/{c.name}" for row in rows for c in self.cells[row.id]}
        # Detached, the cells are not loaded again after every commit.
        self.db.expunge_all()

    def knows(self, student: str) -> bool:
        return self.db.scalar(select(api.Student.id).filter_by(id=student)) is not None

    def record(self, student: str) -> Record | None:
        text = self.db.scalar(select(_RECORDS.c.record).filter_by(**self._row(student)))
        return Record.loads(text) if text else None

    def marks(self, student: str) -> Marks:
        """The student's marks, with the late penalty brought up to date."""
        marks = self._settle(student)
        self.db.commit()
        return marks

    def store(self, student: str, record: Record, timestamp: datetime | None) -> Marks:
        earlier = self.record(student)
        if record.reason and earlier:
            record = replace(record, answers=earlier.answers)
        row = self._row(student)
        self.db.execute(delete(_RECORDS).filter_by(**row))
        self.db.execute(insert(_RECORDS).values(record=record.dumps(), **row))

        submission = self._submission(student)
        # nbgrader reads a submission with no marks as 0, so none is made for ungraded work.
        if submission is None and not record.reason:
            submission = self._add_submission(student)
        if submission is not None:
            if not record.reason:
                submission.timestamp = timestamp
            notebooks = [submitted.id for submitted in submission.notebooks]
            for grade in self.db.scalars(self._select(api.Grade, notebooks, api.Grade)):
                _set_score(grade, self.keys[grade.cell_id], record, earlier)
            for comment in self.db.scalars(self._select(api.Comment, notebooks, api.Comment)):
                blank = self.keys[comment.cell_id] in record.blank
                comment.auto_comment = "No response." if blank else None
        return self.marks(student)

    def _row(self, student: str) -> dict[str, str]:
        return {"lab": self.lab.name, "student": student}

    def _submission(self, student: str) -> api.SubmittedAssignment | None:
        query = select(api.SubmittedAssignment)
        return self.db.scalar(query.filter_by(assignment_id=self.assignment_id, student_id=student))

    def _add_submission(self, student: str) -> api.SubmittedAssignment:
        """What Gradebook.add_submission does, without its commit."""
        if not self.knows(student):
            self.db.add(api.Student(id=student))
        submission = api.SubmittedAssignment(assignment_id=self.assignment_id, student_id=student)
        self.db.add(submission)
        for notebook_id, cells in self.cells.items():
            submitted = api.SubmittedNotebook(notebook_id=notebook_id, assignment=submission)
            self.db.add(submitted)
            for cell in cells:
                add_marks(self.db, cell, submitted)
        self.db.flush()
        return submission

    def _select(self, table: Any, notebooks: list[str], *columns: Any) -> Any:
        # nbgrader's only index on these tables starts with the cell.
        return select(*columns).where(
            table.cell_id.in_(self.keys), table.notebook_id.in_(notebooks)
        )

    def _settle(self, student: str) -> Marks:
        submission, submitted = api.SubmittedAssignment, api.SubmittedNotebook
        rows = self.db.execute(
            select(submission.timestamp, submission.extension, submitted.id, submitted.notebook_id)
            .add_columns(submitted.late_submission_penalty)
            .join(submitted, submitted.assignment_id == submission.id)
            .where(submission.assignment_id == self.assignment_id, submission.student_id == student)
            .where(submitted.notebook_id.in_(self.notebooks))
        ).all()
        if not rows:
            return Marks()
        ids, grade, comment = [row.id for row in rows], api.Grade, api.Comment
        columns = (grade.auto_score, grade.score, grade.manual_score, grade.needs_manual_grade)
        grades = self.db.execute(self._select(grade, ids, grade.cell_id, *columns))
        cells = {
            self.keys[cell]: CellMark(auto, score, manual is not None, awaiting)
            for cell, auto, score, manual, awaiting in grades
        }
        texts = self.db.execute(self._select(comment, ids, comment.cell_id, comment.manual_comment))
        comments = {self.keys[cell]: text for cell, text in texts if text}

        time = rows[0].timestamp
        due = self.duedate and self.duedate + (rows[0].extension or timedelta())
        late = max((time - due).total_seconds(), 0) if time and due else 0
        penalties = {}
        for row in rows:
            name = self.notebooks[row.notebook_id]
            score = sum(mark.score for key, mark in cells.items() if key.startswith(f"{name}/"))
            penalties[name] = penalty = self._penalty(student, score, late)
            if penalty != row.late_submission_penalty:
                change = update(submitted).filter_by(id=row.id)
                self.db.execute(change.values(late_submission_penalty=penalty))
        return Marks(cells, comments, penalties, late, time, due)

    def _penalty(self, student: str, score: float, seconds_late: float) -> float | None:
        if not seconds_late:
            return None
        try:
            penalty = self._late_policy.late_submission_penalty(student, score, seconds_late)
            return None if penalty is None else float(max(min(penalty, score), 0))
        except Exception as error:
            raise UserError(f"The late policy failed: {type(error).__name__}: {error}") from error

    @cached_property
    def _late_policy(self) -> Any:
        preprocessor = AssignLatePenalties(config=self.lab.course.config)
        preprocessor.init_plugin()
        return preprocessor.plugin_inst


def _set_score(grade: api.Grade, key: str, record: Record, earlier: Record | None) -> None:
    score = record.scores.get(key)
    if grade.manual_score is None:
        grade.needs_manual_grade = score is None
    elif not record.reason:
        # A manual mark is looked at again only if what it was given for has changed.
        same_answer = not earlier or earlier.answers.get(key) in (None, record.answers[key])
        same_score = grade.auto_score is None or grade.auto_score == score
        grade.needs_manual_grade = grade.needs_manual_grade or not (same_answer and same_score)
    grade.auto_score = score
