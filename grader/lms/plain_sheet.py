"""The marks as a plain sheet, for `grader export` and for `nbgrader export`."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import ExportPlugin

from grader.course import Course
from grader.files import write_whole
from grader.lms.sheets import as_text
from grader.records.marks import LabMarks, Mark, lab_marks, retired_labs

_WHO = ("student_id", "last_name", "first_name", "email")
# nbgrader's own columns, and why a score is blank.
_HEADER: list[object] = [
    *("assignment", "duedate", "timestamp", *_WHO),
    *("raw_score", "late_submission_penalty", "score", "max_score", "status"),
]


def plain_sheet(gradebook: Gradebook, labs: Iterable[LabMarks]) -> bytes:
    people, rows = _people(gradebook), [_HEADER]
    for marks in labs:
        for student, mark in marks.students.items():
            times = [t and f"{t:%Y-%m-%d %H:%M:%S} UTC" for t in (mark.due, mark.submitted)]
            numbers = (mark.earned, mark.penalty, mark.score)
            scores = [_written(None if mark.withheld else number) for number in numbers]
            rest = [_written(marks.maximum), mark.withheld or "graded"]
            rows.append([marks.lab, *times, as_text(student), *people[student], *scores, *rest])
    return _csv(rows)


def term_sheet(gradebook: Gradebook, labs: Sequence[LabMarks]) -> bytes:
    """A row for each student and a column for each lab."""
    people, rows = _people(gradebook), [[*_WHO, *(marks.lab for marks in labs)]]
    for student in sorted({student for marks in labs for student in marks.students}):
        scores = [_written(marks.students.get(student, Mark()).score) for marks in labs]
        rows.append([as_text(student), *people[student], *scores])
    return _csv(rows)


def _people(gradebook: Gradebook) -> dict[str, list[str]]:
    people: dict[str, list[str]] = defaultdict(lambda: ["", "", ""])
    for row in gradebook.students:
        people[row.id] = [as_text(s or "") for s in (row.last_name, row.first_name, row.email)]
    return people


def _written(mark: float | None) -> str:
    return "" if mark is None else f"{round(mark, 4):g}"


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    # Without the byte order mark, Excel garbles accented names.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


class PlainSheetExport(ExportPlugin):
    """nbgrader's own exporter writes 0 for work that is not graded, and quotes nothing."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course(self.config, CourseDirectory(config=self.config))
        wanted = [str(lab) for lab in self.assignment]
        known = {row.name for row in gradebook.assignments}
        labs = [lab for lab in course.labs() if lab in known and (lab in wanted or not wanted)]
        for sentence in retired_labs(course, gradebook):
            self.log.warning("%s", sentence)
        students = [str(student) for student in self.student]
        marks = [lab_marks(course, gradebook, lab).only(students) for lab in labs]
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        write_whole(destination, plain_sheet(gradebook, marks))
