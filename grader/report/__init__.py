"""The class report: one self-contained page on how a lab went, and what to teach again."""

import os
from pathlib import Path
from statistics import median
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from grader.course import Course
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

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"with_code": _with_code, "number": lambda n: f"{round(n, 1):g}"}
    page = templates.get_template("page.html.j2").render(
        vars(summary), lab=lab, feedback_page=feedback_page, figures=figures, median=median
    )
    write_whole(path, page.encode(errors="replace"))
    return path


def _with_code(message: str) -> Markup:
    """Text in backticks as code, and everything as text."""
    parts = enumerate(message.split("`"))
    return Markup().join(Markup("<code>%s</code>") % p if i % 2 else escape(p) for i, p in parts)
