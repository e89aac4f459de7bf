"""The marks that may leave the course, and why each of the others may not."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from nbgrader.api import Gradebook, MissingEntry

from grader.course import Course
from grader.errors import UserError
from grader.labs import Lab
from grader.records.ledger import CellMark, Ledger
from grader.records.record import StoredVerdict
from grader.records.status import Standing, Status, look_up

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

    @property
    def score(self) -> float | None:
        return None if self.withheld else max(0, self.earned - self.penalty)


@dataclass(frozen=True)
class LabMarks:
    lab: str
    maximum: float
    students: dict[str, Mark]
    unsettled: list[str] = field(default_factory=list)  # work that is in no student's folder


def lab_marks(
    course: Course,
    gradebook: Gradebook,
    lab: str,
    visit: Callable[[Lab, str, Standing], None] | None = None,
) -> LabMarks:
    """The result of everyone in the gradebook or in submitted/, with today's late penalties.

    `visit` is shown each submission, so that a caller need not read them all again.
    """
    try:
        maximum = gradebook.find_assignment(lab).max_score
    except MissingEntry as error:
        raise UserError(f"{lab} has no marks yet. Run `grader grade {lab}` first.") from error
    marks = {student.id: Mark() for student in gradebook.students}
    ledger = Ledger(gradebook, Lab(course, lab))
    for student in course.students(lab):
        standing = look_up(ledger, student)
        marks[student] = _mark(standing)
        if visit:
            visit(ledger.lab, student, standing)
    for row in gradebook.students:
        name = f"{row.first_name or ''} {row.last_name or ''}".strip()
        marks[row.id] = replace(marks[row.id], name=name)
    return LabMarks(lab, maximum, dict(sorted(marks.items())))


def _mark(standing: Standing) -> Mark:
    status, marks = standing.status, standing.marks
    if status.state != "graded":
        return Mark(status, f"{status.state}: {status.reason}")
    return Mark(
        status,
        AWAITS_MANUAL_MARK if any(cell.awaiting for cell in marks.cells.values()) else "",
        math.fsum(cell.score for cell in marks.cells.values()),
        sum(filter(None, marks.penalties.values())),
        marks.submitted,
        marks.due,
        marks.seconds_late,
        marks.cells,
        standing.concerns,
        standing.record.verdicts if standing.record else {},
    )
