"""The class report: one self-contained page on who needs help, and what to teach again."""

import os
from datetime import datetime
from pathlib import Path
from statistics import mean, median
from urllib.parse import quote

from grader.course import Course
from grader.feedback import write_pages
from grader.feedback.markup import template
from grader.files import write_whole
from grader.records.marks import LabMarks, lab_marks
from grader.report.results import ClassResults, mark_bars


def write_report(course: Course, lab: str, marks: LabMarks | None = None) -> Path:
    """`marks` spares a caller that has them a second reading of every submission."""
    path = course.root / "reports" / f"{lab}.html"
    if marks is None:
        with course.lock(), course.gradebook() as gradebook:
            marks = lab_marks(
                course, gradebook, lab, visit=write_pages
            )  # which the report links to

    def feedback_page(student: str, notebook: str) -> str:
        page = course.folder("feedback", lab, student) / f"{notebook}.html"
        return quote(Path(os.path.relpath(page, path.parent)).as_posix())

    results = ClassResults(marks)
    page = template("report/page.html.j2").render(
        vars(results),
        marks=marks,
        written=datetime.now(course.zone),
        feedback_page=feedback_page,
        bars=mark_bars(results.scores.values(), marks.maximum),
        mean=mean,
        median=median,
    )
    write_whole(path, page.encode(errors="replace"))
    return path
