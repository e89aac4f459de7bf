"""`grader due`: formgrader's own form applies today's offset from UTC to a date in any season."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from grader.course import Course
from grader.errors import UserError
from grader.grading import write_feedback
from grader.submissions.timestamps import read_time


def run(lab: str, when: str | None = None) -> int:
    course = Course.load()
    lab = course.find_lab(lab)
    new = None if when is None or when == "none" else _read(when, course)
    with course.lock(), course.gradebook() as gradebook:
        assignment = gradebook.update_or_create_assignment(lab)
        if when:
            assignment.duedate = new
            gradebook.db.commit()
        due = assignment.duedate
    print(f"{lab} is due at {in_words(due, course.zone)}." if due else f"{lab} has no due date.")
    if when:
        apply_penalties(course, lab)
    return 0


def in_words(utc: datetime, zone: ZoneInfo) -> str:
    return f"{utc.replace(tzinfo=UTC).astimezone(zone):%Y-%m-%d %H:%M %Z, a %A} ({zone})"


def apply_penalties(course: Course, lab: str) -> None:
    if students := course.students_to_grade(lab):
        write_feedback(course, lab, students, force=False)


def _read(when: str, course: Course) -> datetime:
    advice = 'Write a date and a time, such as "2027-04-30 17:00" or "2027-04-30 17:00 Asia/Tokyo".'
    if ":" not in when:
        raise UserError(f"{when!r} is not clear about the time of day. {advice}")
    try:
        return read_time(when.strip(), course.zone, course).replace(tzinfo=None)
    except ValueError as error:
        raise UserError(f"{when!r} {error}. {advice}") from error
