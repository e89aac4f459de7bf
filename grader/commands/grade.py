"""`grader grade`: from submitted/ to the gradebook and the feedback."""

import os
from typing import Any

from grader import grading
from grader.course import Course
from grader.errors import UserError
from grader.records.marks import unsettled


def run(lab: str, **options: Any) -> int:
    return grade(Course.load(), lab, **options)


def grade(
    course: Course,
    lab: str,
    student: str | None = None,
    force: bool = False,
    all_cells: bool = False,
    scheduler: str | None = None,
) -> int:
    lab = course.find_lab(lab)
    students = (
        [s for s in course.students(lab) if s == student]
        if student
        else course.students_to_grade(lab)
    )
    if not students:
        folder = course.folder("submitted", lab, student or "<student>")
        nothing = f"There is nothing to grade: no folder {os.path.relpath(folder)}."
        raise UserError("\n".join([nothing, *unsettled(course, lab)]))
    summary = grading.grade(
        course, lab, students, force=force, all_cells=all_cells, scheduler=scheduler
    )
    if student:
        summary.unsettled = []
    print(summary)
    print(f"\nFeedback: {os.path.relpath(course.folder('feedback', lab, student or '*'))}")
    return int(summary.needs_instructor)
