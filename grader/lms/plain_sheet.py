"""The marks as a plain sheet, for `grader export` and for `nbgrader export`."""

import csv
import io
from collections.abc import Collection, Iterable
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import ExportPlugin

from grader.course import Course
from grader.files import write_whole
from grader.lms.sheets import as_text
from grader.records.marks import LabMarks, lab_marks

# nbgrader's own columns, and why a score is blank.
_HEADER = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "status"),
)


def plain_sheet(
    gradebook: Gradebook, labs: Iterable[LabMarks], only: Collection[str] = ()
) -> bytes:
    people = {s.id: (s.last_name, s.first_name, s.email) for s in gradebook.students}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADER)
    for marks in labs:
        for student, mark in marks.students.items():
            if only and student not in only:
                continue
            times = [
                time and f"{time:%Y-%m-%d %H:%M:%S} UTC" for time in (mark.due, mark.submitted)
            ]
            who = [as_text(part or "") for part in (student, *people.get(student, [""] * 3))]
            numbers = (mark.earned, mark.penalty, mark.score or 0)
            scores = ["" if mark.withheld else f"{round(n, 4):g}" for n in numbers]
            status = mark.withheld or "graded"
            writer.writerow([marks.lab, *times, *who, *scores, f"{marks.maximum:g}", status])
    # Without the byte order mark, Excel garbles accented names.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


class PlainSheetExport(ExportPlugin):
    """nbgrader's own exporter writes 0 for work that is not graded, and quotes nothing."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course(self.config, CourseDirectory(config=self.config))
        wanted = [str(lab) for lab in self.assignment]
        labs = [a.name for a in gradebook.assignments if not wanted or a.name in wanted]
        marks = [lab_marks(course, gradebook, lab) for lab in labs]
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        write_whole(destination, plain_sheet(gradebook, marks, [str(s) for s in self.student]))
