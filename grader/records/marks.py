"""The marks that may leave the course, and why each of the others may not."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from nbgrader.api import Gradebook, MissingEntry

from grader.course import Course
from grader.labs import Lab
from grader.lms.history import History
from grader.records.ledger import CellMark, Ledger
from grader.records.record import StoredVerdict
from grader.records.status import Standing, Status, look_up
from grader.submissions.folder import misplaced

NO_SUBMISSION = "no submission"
AWAITS_MANUAL_MARK = "awaits a manual mark"


@dataclass(frozen=True)
class Mark:
    """One student's result. `withheld` says why there is no `score`."""

    status: Status | None = None
    withheld: str = NO_SUBMISSION
    earned: float = 0
    penalty: float = 0
    submitted: datetime | None = None
    due: datetime | None = None
    seconds_late: float = 0
    cells: dict[str, CellMark] = field(default_factory=dict)
    concerns: list[str] = field(default_factory=list)
    verdicts: dict[str, StoredVerdict] = field(default_factory=dict)
    name: str = ""
    has_feedback: bool = False
    late_with_no_time: bool = False  # Canvas flags late work, but gives no time for a penalty

    @property
    def score(self) -> float | None:
        return None if self.withheld else max(0, self.earned - self.penalty)

    @classmethod
    def of(cls, standing: Standing) -> "Mark":
        status, marks, record = standing.status, standing.marks, standing.record
        if status.state != "graded" or record is None:
            # A fault of the grader's is nothing for the student to act on.
            theirs = record is not None and not (standing.pending or record.fault)
            return cls(status, f"{status.state}: {status.reason}", has_feedback=theirs)
        awaited = [key for key, cell in marks.cells.items() if cell.awaiting]
        whys = dict.fromkeys(
            record.unjudged[k].split("\n")[0] for k in awaited if k in record.unjudged
        )
        withheld = f"{AWAITS_MANUAL_MARK}: {' '.join(whys)}" if whys else AWAITS_MANUAL_MARK
        return cls(
            status,
            withheld if awaited else "",
            math.fsum(cell.score for cell in marks.cells.values()),
            sum(filter(None, marks.penalties.values())),
            marks.submitted,
            marks.due,
            marks.seconds_late,
            marks.cells,
            standing.concerns,
            record.verdicts,
            has_feedback=not awaited,
        )


@dataclass(frozen=True)
class LabMarks:
    lab: str
    maximum: float
    students: dict[str, Mark]
    unsettled: list[str] = field(default_factory=list)  # work that is in no student's folder

    @property
    def is_begun(self) -> bool:
        return any(mark.status for mark in self.students.values())

    def only(self, students: Collection[str]) -> "LabMarks":
        """The marks of these students, or of all if none is named."""
        chosen = {student: self.students.get(student, Mark()) for student in students}
        return LabMarks(self.lab, self.maximum, chosen) if students else self


def lab_marks(
    course: Course,
    gradebook: Gradebook,
    lab: str,
    visit: Callable[[Lab, str, Standing], None] | None = None,
    known: Mapping[str, Mark] | None = None,
) -> LabMarks:
    """The result of everyone in the gradebook or in submitted/, as export and the report give it.

    So that nothing is read twice, `visit` is shown each submission but for those already `known`.
    """
    try:
        maximum = gradebook.find_assignment(lab).max_score
    except MissingEntry:
        maximum = 0
    marks = dict(known or {})
    ledger = Ledger(gradebook, Lab(course, lab))
    for student in course.students(lab):
        if student not in marks:
            standing = look_up(ledger, student)
            marks[student] = Mark.of(standing)
            if visit:
                visit(ledger.lab, student, standing)
    for row in gradebook.students:
        name = f"{row.first_name or ''} {row.last_name or ''}".strip()
        marks[row.id] = replace(marks.get(row.id, Mark()), name=name)

    history = History.load(course, lab)
    for student in history.flagged_late(marks):
        mark = marks[student]
        marks[student] = replace(mark, late_with_no_time=bool(mark.cells and not mark.submitted))
    for upload in history.still_unsettled(course):
        for student in marks.keys() & upload.candidates:
            withheld = f"may have sent what is in {upload.folder}"
            marks[student] = replace(marks[student], withheld=withheld, has_feedback=False)
    return LabMarks(lab, maximum, dict(sorted(marks.items())), unsettled(course, lab))


def retired_labs(course: Course, gradebook: Gradebook) -> list[str]:
    """A sentence on each lab whose marks cannot be checked against its source any more."""
    labs = course.labs()
    return [
        f"{row.name} has marks but is not in source/, so it is left out."
        for row in gradebook.assignments
        if row.name not in labs and row.num_submissions
    ]


def unsettled(course: Course, lab: str) -> list[str]:
    """A sentence on each thing that was handed in and is in no student's folder for `lab`."""
    history = History.load(course, lab)
    return [
        *(f"{line} (import the download again)" for line in history.unplaced),
        *(
            f"{upload.reason} It is kept in {upload.folder}; delete that when it is settled."
            for upload in history.still_unsettled(course)
        ),
        *misplaced(course, lab),
    ]
