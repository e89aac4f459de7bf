"""Pack the feedback pages in the layout that each LMS's bulk upload takes."""

import io
from collections.abc import Iterable, Mapping
from zipfile import ZIP_DEFLATED, ZipFile

from grader.course import Course
from grader.lms.history import History
from grader.lms.people import participant_kind
from grader.lms.register import Register


def return_prefixes(lab: str, history: History, register: Register) -> Mapping[str, str]:
    """What the name of each student's pages starts with, for the LMS to know whose they are."""
    prefixes = {student: receipt.return_prefix for student, receipt in history.receipts.items()}
    for student, person in register.students.items():
        # Moodle splits this name at underscores and reads only the number.
        if participant := person.keys.get(participant_kind(lab)):
            prefixes[student] = f"{student.replace('_', '-')}_{participant}_assignsubmission_file_/"
    return prefixes


def pack_feedback(
    course: Course, lab: str, students: Iterable[str], prefixes: Mapping[str, str]
) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for student in students:
            prefix = prefixes.get(student) or f"{student}/"
            for page in sorted(course.folder("feedback", lab, student).glob("*.html")):
                archive.write(page, f"{prefix}{lab}-{page.stem}-feedback.html")
    return packed.getvalue()
