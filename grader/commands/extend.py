"""`grader extend`: nbgrader's extension, for which it has no command of its own."""

from datetime import UTC, timedelta

from grader.commands.due import apply_penalties, in_words
from grader.course import Course
from grader.errors import UserError
from grader.labs import Lab
from grader.lms.register import Register
from grader.records.ledger import Ledger


def run(lab: str, student: str, days: float) -> int:
    course = Course.load()
    lab = course.find_lab(lab)
    if not 0 <= days <= 366:
        raise UserError("An extension is between 0 and 366 days.")
    with course.lock(), course.gradebook() as gradebook:
        due = gradebook.update_or_create_assignment(lab).duedate
        if due is None:
            raise UserError(f"{lab} has no due date. Set one with `grader due {lab} WHEN`.")
        Register.load(course, gradebook).require(student)
        gradebook.update_or_create_student(student)
        # Adding days in the course's zone keeps the time of day when the clocks change.
        local = due.replace(tzinfo=UTC).astimezone(course.zone) + timedelta(days)
        extended = local.astimezone(UTC).replace(tzinfo=None)
        Ledger(gradebook, Lab(course, lab)).extend(student, extended - due)
    print(f"{lab} is due from {student} at {in_words(extended, course.zone)}.")
    apply_penalties(course, lab)
    return 0
