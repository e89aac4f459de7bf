"""`grader due`: formgrader's own form applies today's offset from UTC to a date in any season."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser, tz

from grader.course import Course
from grader.errors import UserError
from grader.grading import write_feedback

_WHEN = re.compile(r"(.*?\d(?::\d\d)+(?i: ?[ap]m\b)?) ?(Z|UTC|[+-]\d\d:?\d\d|\w+/\S+)?")
# A date such as 3/4/2027 has two readings, and the parser would guess a missing year or day.
_DATE = re.compile(r"(?i)\d{4}-\d\d?-\d\d?[ T]|(\d\w* [a-z]{3,}|[a-z]{3} \d\d?[a-z]*),? \d{4}")


def run(lab: str, when: str | None = None) -> int:
    course = Course.load()
    lab = course.find_lab(lab)
    new = _read(when, course.zone) if when not in (None, "none") else None
    with course.lock(), course.gradebook() as gradebook:
        assignment = gradebook.update_or_create_assignment(lab)
        if when:
            assignment.duedate = new and new.astimezone(UTC).replace(tzinfo=None)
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


def _read(when: str, zone: tzinfo) -> datetime:
    advice = 'Write a date and a time, such as "2027-04-30 17:00" or "2027-04-30 17:00 Asia/Tokyo".'
    found = _WHEN.fullmatch(when.strip())
    if not found or not _DATE.search(found[1]):
        raise UserError(f"{when!r} is not clear. {advice}")
    try:
        if found[2] and found[2][0] in "+-":
            return parser.parse(when)
        named = {None: zone, "Z": UTC}.get(found[2]) or ZoneInfo(found[2])
        time = parser.parse(found[1]).replace(tzinfo=named)
    except (ValueError, OSError, ZoneInfoNotFoundError) as error:
        raise UserError(f"{when!r} cannot be read: {error}. {advice}") from error
    if time.utcoffset() != time.replace(fold=1).utcoffset():
        fault = "comes twice" if tz.datetime_exists(time) else "does not come"
        raise UserError(f"The clocks change that night, so {when} {fault}. Choose another time.")
    return time
