"""The marks that may leave the course, and why each of the others may not."""

from dataclasses import dataclass
from datetime import datetime

from nbgrader.api import Gradebook, MissingEntry

from grader.course import Course
from grader.errors import UserError
from grader.records.status import Status, statuses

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

    @property
    def score(self) -> float | None:
        return None if self.withheld else max(0, self.earned - self.penalty)


@dataclass(frozen=True)
class LabMarks:
    lab: str
    maximum: float
    students: dict[str, Mark]


def lab_marks(course: Course, gradebook: Gradebook, lab: str) -> LabMarks:
    """The result of everyone in the gradebook or in submitted/, with today's late penalties."""
    try:
        maximum = gradebook.find_assignment(lab).max_score
    except MissingEntry as error:
        raise UserError(f"{lab} has no marks yet. Run `grader grade {lab}` first.") from error
    states = statuses(course, lab)
    submissions = {row.student_id: row for row in gradebook.assignment_submissions(lab)}
    marks = {student.id: Mark() for student in gradebook.students}
    for student, status in states.items():
        if status.state != "graded":
            marks[student] = Mark(status, f"{status.state}: {status.reason}")
            continue
        row = submissions[student]
        marks[student] = Mark(
            status,
            AWAITS_MANUAL_MARK if row.needs_manual_grade else "",
            row.score,
            row.late_submission_penalty or 0,
            row.timestamp,
            row.assignment.duedate and row.duedate,
            row.total_seconds_late if row.assignment.duedate else 0,
        )
    return LabMarks(lab, maximum, dict(sorted(marks.items())))
