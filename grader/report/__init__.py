"""The class report: one self-contained page on how a lab went, and what to teach again."""

import os
from pathlib import Path
from statistics import median
from urllib.parse import quote

from grader.course import Course
from grader.feedback.markup import page_template
from grader.files import write_whole
from grader.lms.history import History
from grader.records.marks import lab_marks
from grader.report import figures
from grader.report.summary import summarise


def write_report(course: Course, lab: str) -> Path:
    path = course.root / "reports" / f"{lab}.html"
    with course.lock(), course.gradebook() as gradebook:
        summary = summarise(gradebook, lab_marks(course, gradebook, lab), History.load(course, lab))

    def feedback_page(student: str, notebook: str) -> str:
        page = course.folder("feedback", lab, student) / f"{notebook}.html"
        return quote(Path(os.path.relpath(page, path.parent)).as_posix())

    page = page_template(__name__, number=lambda n: f"{round(n, 1):g}").render(
        vars(summary), lab=lab, feedback_page=feedback_page, figures=figures, median=median
    )
    write_whole(path, page.encode(errors="replace"))
    return path
