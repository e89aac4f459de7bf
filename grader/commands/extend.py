"""`grader extend`: nbgrader's extension, for which it has no command of its own."""

import difflib
from datetime import UTC, timedelta

from grader.commands.due import apply_penalties, in_words
from grader.course import Course
from grader.errors import UserError
from grader.labs import Lab
from grader.records.ledger import Ledger


def run(lab: str, student: str, days: float) -> int:
    course = Course.load()
    lab = course.find_lab(lab)
    if not 0 <= days <= 366:
        raise UserError("An extension is between 0 and 366 days.")
    with course.lock(), course.gradebook() as gradebook:
        due = gradebook.update_or_create_assignment(lab).duedate
        if due is None:
            raise UserError(
                f"{lab} has no due date to extend. Set one with `grader due {lab} WHEN`."
            )
        known = {row.id for row in gradebook.students} | set(course.students(lab))
        if student not in known:
            near = " or ".join(difflib.get_close_matches(student, sorted(known)))
            advice = f"Did you mean {near}?" if near else "Add one with `nbgrader db student add`."
            raise UserError(f"There is no student {student!r}. {advice}")
        gradebook.update_or_create_student(student)
        # Adding days in the course's zone keeps the time of day when the clocks change.
        local = due.replace(tzinfo=UTC).astimezone(course.zone) + timedelta(days)
        extended = local.astimezone(UTC).replace(tzinfo=None)
        Ledger(gradebook, Lab(course, lab)).extend(student, extended - due)
    print(f"{lab} is due from {student} at {in_words(extended, course.zone)}.")
    apply_penalties(course, lab)
    return 0
