"""`grader extend`: nbgrader's extension, for which it has no command of its own."""

import difflib
from datetime import UTC

from nbgrader.api import MissingEntry

from grader.course import Course
from grader.errors import UserError
from grader.lms.times import course_zone


def run(lab: str, student: str, days: float) -> int:
    course = Course.load()
    lab = course.find_lab(lab)
    if not 0 <= days <= 366:
        raise UserError("An extension is between 0 and 366 days.")
    zone = course_zone(course)
    with course.lock(), course.gradebook() as gradebook:
        try:
            due = gradebook.find_assignment(lab).duedate
        except MissingEntry:
            due = None
        if due is None:
            raise UserError(
                f"{lab} has no due date to extend. Set one in formgrader, or with "
                f'`nbgrader db assignment add {lab} --duedate "2027-01-31 17:00 {zone}"`.'
            )
        known = {row.id for row in gradebook.students} | set(course.students(lab))
        if student not in known:
            near = " or ".join(difflib.get_close_matches(student, sorted(known)))
            advice = f"Did you mean {near}?" if near else "Add one with `nbgrader db student add`."
            raise UserError(f"There is no student {student!r}. {advice}")
        # nbgrader keeps an extension on the submission, so one is begun if no work has come yet.
        gradebook.update_or_create_student(student)
        with gradebook.db.no_autoflush:
            submission = gradebook.update_or_create_submission(lab, student)
        gradebook.grant_extension(lab, student, days=days)
        due = submission.duedate.replace(tzinfo=UTC).astimezone(zone)
    print(f"{lab} is due from {student} at {due:%Y-%m-%d %H:%M %Z}.")
    return 0
