"""Writing a student's feedback folder, unless it already says the same."""

import json
from functools import cache
from pathlib import Path

import jinja2

from grader.feedback import markup
from grader.feedback.outline import outline
from grader.files import code_version, digest, walk
from grader.labs import Lab
from grader.records.status import Standing
from grader.submissions.folder import RECEIPTS

_HEAD_BYTES = 400


def write_pages(lab: Lab, student: str, standing: Standing, force: bool = False) -> None:
    record, marks = standing.record, standing.marks
    if standing.pending or not (record and record.lab_version):
        return
    about = (record.submission_version, record.lab_version, record.notebooks, record.reason)
    shown = (marks.cells, marks.comments, marks.penalties, marks.seconds_late)
    version = digest(about, shown, code_version("grader.feedback"))
    folder = lab.course.folder("feedback", lab.name, student)
    if not force and all(_is_version(folder / f"{n}.html", version) for n in lab.graded_names):
        return
    # What an instructor has put beside the pages, such as a marked-up PDF, stays.
    added = walk(folder, ["*.html", *RECEIPTS]) if folder.is_dir() else ()
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in added if p.is_file()}
    files |= standing.folder.receipts
    for name in lab.graded_names:
        page = None
        if not record.reason:
            path = lab.course.folder("autograded", lab.name, student) / f"{name}.ipynb"
            page = outline(name, json.loads(path.read_bytes())["cells"], record, marks)
        html = _template().render(
            version=version,
            code_style=markup.CODE_STYLE,
            lab=lab.name,
            student=student,
            page=page,
            # A fault's text may quote a hidden test.
            reason="" if record.fault else record.reason,
            notes=record.notes,
            penalty=marks.penalties.get(name) or 0,
            late=_duration(marks.seconds_late),
        )
        files[f"{name}.html"] = html.encode(errors="replace")
    lab.course.write("feedback", lab.name, student, files)


def _is_version(path: Path, version: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return version.encode() in file.read(_HEAD_BYTES)


def _duration(seconds: float) -> str:
    """The two largest units, rounded up to a minute: "1 day 3 hours"."""
    hours, minutes = divmod(int(-(-seconds // 60)), 60)
    counts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
    return " ".join([f"{n} {unit}{'s' * (n > 1)}" for n, unit in counts if n][:2])


@cache
def _template() -> jinja2.Template:
    return markup.page_template(
        "grader.feedback",
        prose=markup.prose,
        code=markup.code,
        output_text=markup.output_text,
        picture=markup.picture,
        number=lambda value: f"{round(value, 2):g}",
    )
