"""The instructor's side of nbgrader's exchange, made so that one odd submission stops no other.

Students use nbgrader's own classes, and need nothing of this package.
"""

import shutil
from contextlib import suppress
from datetime import datetime
from glob import escape, glob
from pathlib import Path
from typing import Any

from nbgrader.apps import NbGraderAPI
from nbgrader.exchange import default
from nbgrader.utils import parse_utc

from grader import grading, releasing
from grader.course import Course
from grader.errors import UserError
from grader.extensions import logged_to
from grader.submissions.folder import RECEIPTS
from grader.submissions.timestamps import TIMESTAMP, UNREADABLE_TIMESTAMP


class ReleaseAssignment(default.ExchangeReleaseAssignment):
    """Makes the release afresh, since a preview opens it for editing."""

    def init_src(self) -> None:
        course, lab = Course(self.config, self.coursedir), self.coursedir.assignment_id
        if lab in course.labs():
            try:
                with logged_to(self.log):
                    releasing.release(course, [lab])
            except UserError as error:
                self.fail(str(error))
        super().init_src()


class Collect(default.ExchangeCollect):
    def _path_to_record(self, path: str) -> dict[str, Any]:
        try:
            return super()._path_to_record(path)
        except (ValueError, OverflowError):
            self.log.warning("Passed over %s, whose name has no time.", path)
            return {"username": "", "timestamp": datetime.min}

    def copy_files(self) -> None:
        self.src_records: list[Any] = [r for r in self.src_records if r["username"]]
        self.failures: list[str] = []
        set_aside_bad_timestamps(self)
        super().copy_files()
        if self.failures:
            self.fail("\n".join(["The others are collected, but not these:", *self.failures]))

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        try:
            # A link would be followed with the instructor's rights, perhaps to the solutions.
            if any(path.is_symlink() for path in (Path(src), *Path(src).rglob("*"))):
                raise OSError("It holds a link.")
            super().do_copy(src, dest, log)
        except (OSError, RuntimeError) as error:
            self.failures.append(f"{src}: {error}")
            # An empty folder is listed as not graded, and the next collection tries again.
            shutil.rmtree(dest, ignore_errors=True)
            Path(dest).mkdir(exist_ok=True)


class ReleaseFeedback(default.ExchangeReleaseFeedback):
    """Brings the pages up to date, and names the students who get none."""

    def copy_files(self) -> None:
        course, lab = Course(self.config, self.coursedir), self.coursedir.assignment_id
        students = course.students_to_grade(lab, self.coursedir.student_id)
        try:
            pending = grading.write_feedback(course, course.find_lab(lab), students, force=False)
        except UserError as error:
            self.fail(str(error))
        problems = [f"{student}: autograde the submission first." for student in pending]
        for student in sorted({*students} - {*pending}):
            folder = course.folder("feedback", lab, student)
            if (course.folder("submitted", lab, student) / RECEIPTS[1]).is_file():
                self.src_path = escape(str(folder))
                try:
                    super().copy_files()
                except (OSError, ValueError, AssertionError) as error:
                    problems.append(f"{student}: {error!r}")
            else:
                problems.append(
                    f"{student}: not sent by the exchange. Hand over {folder} yourself."
                )
        if problems:
            sent = len(students) - len(problems)
            self.fail(
                "\n".join([f"Feedback went to {sent} of {len(students)}. Not to:", *problems])
            )


class List(default.ExchangeList):
    """Formgrader makes one of these before it lists submissions, and has no other hook there."""

    def start(self) -> Any:
        if isinstance(self.parent, NbGraderAPI):
            set_aside_bad_timestamps(self)
        return super().start()


def set_aside_bad_timestamps(exchange: default.Exchange) -> None:
    """One that nbgrader cannot parse stops it for the whole class. Grading names the student."""
    layout = exchange.coursedir
    folders = escape(layout.format_path(layout.submitted_directory, "\0", "\0")).replace("\0", "*")
    for path in map(Path, glob(f"{folders}/{TIMESTAMP}")):
        try:
            parse_utc(path.read_text().strip())
        except (ValueError, OverflowError, OSError):
            with suppress(OSError):
                path.replace(path.with_name(UNREADABLE_TIMESTAMP))
