"""One lab's part of the gradebook. A submission's marks and record change in one transaction."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from nbgrader import api
from sqlalchemy import Column, MetaData, String, Table, Text, delete, insert, select, update

from grader.files import digest
from grader.labs import Lab
from grader.records.cells import add_marks, cell_rows
from grader.records.held import HELD, put_marks, take_marks
from grader.records.penalties import LatePolicy, deduct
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
    extra: float
    points: float


@dataclass(frozen=True)
class StoredMarks:
    """What the gradebook holds for a submission. Cells are named by `LabNotebook.key`."""

    cells: dict[str, CellMark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    penalties: dict[str, float | None] = field(default_factory=dict)  # for each notebook
    seconds_late: float = 0  # 0 if the late policy lets it pass, as in a grace period
    submitted: datetime | None = None
    due: datetime | None = None  # with any extension

    @property
    def by_hand(self) -> str:
        """A fingerprint of all that markers have entered."""
        marked = {key: cell.score for key, cell in self.cells.items() if cell.manual or cell.extra}
        return digest(marked, self.comments)[:16]


class Ledger:
    def __init__(self, gradebook: api.Gradebook, lab: Lab) -> None:
        """Make one after `save_cells`: it reads the lab's cells once."""
        self.db, self.lab, self.late_policy = gradebook.db(), lab, LatePolicy(lab.course)
        for table in (_RECORDS, HELD):
            table.create(gradebook.engine, checkfirst=True)
        assignment = self.db.scalar(select(api.Assignment).filter_by(name=lab.name))
        self.assignment_id = assignment.id if assignment else None
        self.duedate = assignment.duedate if assignment else None
        rows = assignment.notebooks if assignment else []
        self.notebooks = {row.id: row.name for row in rows}
        self.cells = {row.id: cell_rows(row) for row in rows}
        self.keys = {c.id: f"{row.name}/{c.name}" for row in rows for c in self.cells[row.id]}
        self.points = {c.id: c.max_score for r in rows for c in (*r.grade_cells, *r.task_cells)}
        self._hold_bare_extensions()
        # Detached, the cells are not loaded again after every commit.
        self.db.expunge_all()
        self.db.commit()

    def knows(self, student: str) -> bool:
        return self.db.scalar(select(api.Student.id).filter_by(id=student)) is not None

    def record(self, student: str) -> Record | None:
        text = self.db.scalar(select(_RECORDS.c.record).filter_by(**self._row(student)))
        return Record.loads(text) if text else None

    def marks(self, student: str) -> StoredMarks:
        """The student's marks, with the late penalty brought up to date."""
        marks = self._settle(student)
        self.db.commit()
        return marks

    def store(
        self, student: str, record: Record, timestamp: datetime | None
    ) -> tuple[Record, StoredMarks]:
        """Store a record with what it inherits from the earlier one, and its marks."""
        earlier = self.record(student)
        submission = self._submission(student)
        if record.reason:
            self._withdraw(submission)
            record = replace(record, answers=earlier.answers if earlier else {})
        else:
            submission = submission or self._add_submission(student)
            submission.timestamp = timestamp
            notebooks = [submitted.id for submitted in submission.notebooks]
            for grade in self.db.scalars(self._select(api.Grade, notebooks, api.Grade)):
                _set_score(grade, self.keys[grade.cell_id], record, earlier)
            for comment in self.db.scalars(self._select(api.Comment, notebooks, api.Comment)):
                blank = self.keys[comment.cell_id] in record.blank
                comment.auto_comment = "No response." if blank else None
        marks = self._settle(student)
        if earlier and earlier.concerns and earlier.submission_version == record.submission_version:
            record = replace(record, by_hand_before=earlier.by_hand_before)
        else:
            record = replace(record, by_hand_before=marks.by_hand)
        self.db.execute(delete(_RECORDS).filter_by(**self._row(student)))
        self.db.execute(insert(_RECORDS).values(record=record.dumps(), **self._row(student)))
        self.db.commit()
        return record, marks

    def extend(self, student: str, extension: timedelta) -> None:
        """Give more time after the due date, in place of any earlier extension."""
        if submission := self._submission(student):
            submission.extension = extension or None
        self._hold(student, until=None, extension=None if submission else extension or None)
        self.db.commit()

    def extend_until(self, student: str, until: datetime | None) -> None:
        """Accept work until a time in UTC, whatever the due date is or becomes."""
        self._hold(student, until=until)
        self.db.commit()

    def _hold(self, student: str, **values: Any) -> None:
        row = self._row(student)
        if not self.db.execute(update(HELD).filter_by(**row).values(**values)).rowcount:
            self.db.execute(insert(HELD).values(**row, **values))

    def _withdraw(self, submission: api.SubmittedAssignment | None) -> None:
        if submission:
            student, extension = submission.student_id, submission.extension
            self._hold(student, extension=extension, marks=take_marks(self.db, submission))

    def _hold_bare_extensions(self) -> None:
        """nbgrader's own way to extend before the work comes is to add an empty submission."""
        submission = api.SubmittedAssignment
        recorded = select(_RECORDS.c.student).filter_by(lab=self.lab.name)
        query = select(submission).filter_by(assignment_id=self.assignment_id, timestamp=None)
        query = query.where(submission.extension.is_not(None), submission.score == 0)
        bare = self.db.scalars(query.where(submission.student_id.not_in(recorded))).all()
        for each in bare:
            self._withdraw(each)
        self.db.flush()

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
        if held := self.db.execute(select(HELD).filter_by(**self._row(student))).first():
            submission.extension = held.extension
            put_marks(self.lab, submission, held.marks or "{}")
            self._hold(student, extension=None, marks=None)
        return submission

    def _select(self, table: Any, notebooks: list[str], *columns: Any) -> Any:
        # nbgrader's only index on these tables starts with the cell.
        return select(*columns).where(
            table.cell_id.in_(self.keys), table.notebook_id.in_(notebooks)
        )

    def _settle(self, student: str) -> StoredMarks:
        submission, submitted = api.SubmittedAssignment, api.SubmittedNotebook
        rows = self.db.execute(
            select(submission.timestamp, submission.extension, submitted.id, submitted.notebook_id)
            .add_columns(submitted.late_submission_penalty)
            .join(submitted, submitted.assignment_id == submission.id)
            .where(submission.assignment_id == self.assignment_id, submission.student_id == student)
            .where(submitted.notebook_id.in_(self.notebooks))
        ).all()
        if not rows:
            return StoredMarks()
        ids, grade, comment = [row.id for row in rows], api.Grade, api.Comment
        columns = (grade.auto_score, grade.score, grade.manual_score, grade.needs_manual_grade)
        query = self._select(grade, ids, grade.cell_id, *columns)
        cells = {}
        for cell, auto, score, manual, awaiting in self.db.execute(query):
            extra = round(score - ((auto or 0) if manual is None else manual), 9)
            mark = CellMark(auto, score, manual is not None, awaiting, extra, self.points[cell])
            cells[self.keys[cell]] = mark
        texts = self.db.execute(self._select(comment, ids, comment.cell_id, comment.manual_comment))
        comments = {self.keys[cell]: text for cell, text in texts if text}

        time = rows[0].timestamp
        due = self.duedate and self.duedate + (rows[0].extension or timedelta())
        if until := self.db.scalar(select(HELD.c.until).filter_by(**self._row(student))):
            due = due and max(due, until)
        late = max((time - due).total_seconds(), 0) if time and due else 0
        penalties = {}
        for row in rows:
            name = self.notebooks[row.notebook_id]
            score = sum(mark.score for key, mark in cells.items() if key.startswith(f"{name}/"))
            penalties[name] = self.late_policy.penalty(student, score, late)
            deduct(self.db, row, penalties[name])
        excused = all(penalty is None for penalty in penalties.values())
        return StoredMarks(cells, comments, penalties, 0 if excused else late, time, due)


def _set_score(grade: api.Grade, key: str, record: Record, earlier: Record | None) -> None:
    score = record.scores.get(key)
    # A marker looks at their mark or extra credit again only if what it was given for has changed.
    parts = record.answers.keys() & {key, f"{key} beside"}
    same_answer = not earlier or all(
        earlier.answers.get(part) in (None, record.answers[part]) for part in parts
    )
    same_score = grade.auto_score is None or grade.auto_score == score
    marked = grade.manual_score is not None or bool(grade.extra_credit)
    outdated = marked and (grade.needs_manual_grade or not (same_answer and same_score))
    grade.needs_manual_grade = outdated or (score is None and grade.manual_score is None)
    grade.auto_score = score
