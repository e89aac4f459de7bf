"""`grader demo`: a whole lab's grading, on a synthetic class in a scratch course."""

import os
from pathlib import Path

from grader import grading, handout, releasing
from grader.course import Course
from grader.demo import MODEL, scratch_course, submit_class
from grader.marks import LabMarks, Mark, lab_marks
from grader.report import write_report
from grader.running import CannotConfine


def run(folder: Path, lab: str | None) -> int:
    course = scratch_course(folder)
    lab = course.find_lab(lab or course.labs()[0])
    print(f"Releasing {lab} in a scratch course, {folder}.", flush=True)
    releasing.release(course, [lab])
    handout.build(course)
    submit_class(course, lab)
    students = course.students(lab)
    print(f"Grading {len(students)} synthetic submissions, each named by what it does.", flush=True)
    try:
        grading.grade(course, lab, students, all_cells=True)
    except CannotConfine:
        print("This system cannot confine code. The demo's is the course's own, so it runs anyway.")
        course.config.Grader.confine = False
        grading.grade(course, lab, students, all_cells=True)

    with course.gradebook() as gradebook:
        marks = lab_marks(course, gradebook, lab)
    _print_table(marks)
    print("\nOpen these in a browser:")
    for what, page in [
        *_feedback_pages(course, marks),
        ("the class report", write_report(course, lab)),
    ]:
        print(f"  {what:<22}{folder / os.path.relpath(page, course.root)}")
    return int(
        any(mark.status and mark.status.state != "graded" for mark in marks.students.values())
    )


def _print_table(marks: LabMarks) -> None:
    width = max(map(len, marks.students))
    print(f"\n{'Submission':<{width}}  {f'Mark/{marks.maximum:g}':>8}  Diagnosis")
    for student, mark in sorted(marks.students.items(), key=lambda item: -item[1].earned):
        remark = mark.withheld or ", ".join(_findings(mark))
        score = f"{mark.earned:g}" if mark.status and mark.status.state == "graded" else "-"
        print(f"{student:<{width}}  {score:>8}  {remark}".rstrip())


def _findings(mark: Mark) -> list[str]:
    tests = mark.status.tests if mark.status else []
    return list(dict.fromkeys(f.code for test in tests for f in test.findings if f.code))


def _feedback_pages(course: Course, marks: LabMarks) -> list[tuple[str, Path]]:
    """The model answer's page, and that of the best submission with the most to be told."""
    mistaken = max(
        marks.students, key=lambda s: (len(_findings(marks.students[s])), marks.students[s].earned)
    )
    return [
        (what, page)
        for what, student in [("feedback on mistakes", mistaken), ("full marks", MODEL)]
        for page in sorted(course.folder("feedback", marks.lab, student).glob("*.html"))[:1]
    ]
