"""`grader demo`: a whole lab's grading, on a synthetic class in a scratch course."""

from functools import partial
from pathlib import Path

from grader import grading, handout, releasing
from grader.demo import BLANK, MODEL, scratch_course, submit_class
from grader.records.marks import LabMarks, Mark, lab_marks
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
    grade = partial(grading.grade, course, lab)
    try:
        summary = grade(students)
    except CannotConfine:
        print("This system cannot confine code. The demo's is the course's own, so it runs anyway.")
        grade = partial(grade, unconfined=True)
        summary = grade(students)

    with course.gradebook() as gradebook:
        marks = lab_marks(course, gradebook, lab)
    _print_table(marks)

    # Drawing takes most of a run's time, so only the pages to be opened get every figure.
    shown = {"feedback on mistakes": _most_instructive(marks), "full marks": MODEL}
    print("\nDrawing two submissions' figures, and writing the class report.", flush=True)
    grade(sorted(set(shown.values())), all_cells=True)
    pages = {
        what: page
        for what, student in shown.items()
        for page in course.folder("feedback", lab, student).glob("*.html")
    }
    print("\nOpen these in a browser:")
    for what, page in (pages | {"the class report": write_report(course, lab)}).items():
        print(f"  {what:<22}{folder / page.relative_to(course.root)}")
    return int(any(entry.reason for entry in summary.entries.values()))


def _print_table(marks: LabMarks) -> None:
    width = max(map(len, marks.students))
    print(f"\n{'Submission':<{width}}  {f'Mark/{marks.maximum:g}':>8}  Diagnosis")
    for student, mark in sorted(marks.students.items(), key=lambda item: -item[1].earned):
        remark = mark.withheld or ", ".join(dict.fromkeys(code for _, code in _findings(mark)))
        score = f"{mark.earned:g}" if mark.status and mark.status.state == "graded" else "-"
        print(f"{student:<{width}}  {score:>8}  {remark}".rstrip())


def _findings(mark: Mark) -> list[tuple[str, str]]:
    """Each exercise with the code of each mistake in it."""
    tests = mark.status.tests if mark.status else []
    return list(dict.fromkeys((t.exercise, f.code) for t in tests for f in t.findings if f.code))


def _most_instructive(marks: LabMarks) -> str:
    """The student who tried, and has the most to be told."""
    return max(marks.students, key=lambda s: (s != BLANK, len(_findings(marks.students[s]))))
