"""nbgrader's commands and formgrader's buttons, on the same path as `grader`.

nbgrader's converters delete a destination before they have its replacement, skip changed work,
and give 0 for a notebook under another name, all outside the preprocessors. The one class that
they take from the configuration before any of that is the exporter. So each exporter here does
its converter's job when it is made, and leaves the converter an empty list of work.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters import BaseConverter, NbGraderException

from grader import grading, handout, releasing
from grader.course import Course, named
from grader.errors import UserError


@contextmanager
def logged_to(log: logging.Logger) -> Iterator[None]:
    """Pass our warnings to nbgrader's log, which is what formgrader's dialogs show."""
    ours, handlers = logging.getLogger("grader"), list(log.handlers)
    for handler in handlers:
        ours.addHandler(handler)
    try:
        yield
    finally:
        for handler in handlers:
            ours.removeHandler(handler)


class _Delegate(Exporter):
    def __init__(self, parent: BaseConverter, **kwargs: Any) -> None:
        super().__init__(parent=parent, **kwargs)
        self.converter = parent
        self.course = Course(parent.config, parent.coursedir)
        parent.assignments = {}
        try:
            pattern = parent.coursedir.assignment_id
            labs = named(self.course.labs(), pattern) or [self.course.find_lab(pattern)]
            with logged_to(parent.log):
                problems = [problem for lab in labs for problem in self.do(lab)]
        except UserError as error:
            problems = [str(error)]
        if problems:
            parent.log.error("%s", "\n".join(problems))
            raise NbGraderException("The log above says what needs you.")

    def do(self, lab: str) -> list[str]:
        """Do the job for one lab, and return what went wrong."""
        raise NotImplementedError

    def students(self, lab: str) -> list[str]:
        return self.course.students_to_grade(lab, self.course.coursedir.student_id)


class Release(_Delegate):
    def do(self, lab: str) -> list[str]:
        releasing.release(self.course, [lab])
        self.converter.log.info("Released %s. Handout: %s", lab, handout.build(self.course))
        return []


class Grade(_Delegate):
    def do(self, lab: str) -> list[str]:
        students, force = self.students(lab), self.converter.force
        summary = grading.grade(self.course, lab, students, force=force, feedback=False)
        if any(entry.reason for entry in summary.entries.values()):
            return [str(summary)]
        self.converter.log.info("%s", summary)
        return []


class Feedback(_Delegate):
    def do(self, lab: str) -> list[str]:
        students = self.students(lab)
        pending = grading.write_feedback(self.course, lab, students, self.converter.force)
        self.converter.log.info("%s: %d students have feedback.", lab, len(students) - len(pending))
        return [f"No feedback yet for {', '.join(pending)}: autograde first."] if pending else []
