"""`grader export`: the marks as a sheet, and one lab's feedback as a zip beside it."""

from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.grading.summary import printable
from grader.lms.exporting import Export
from grader.lms.filling import Filling
from grader.lms.rosters import read_roster
from grader.records.marks import NO_SUBMISSION


def run(
    lab: str | None, output: Path, into: Path | None, column: str | None, student: str | None
) -> int:
    course = Course.load()
    lab = lab and course.find_lab(lab)
    if column and not (lab and into):
        raise UserError("--column chooses one lab's column of the sheet given with --into.")
    if output.suffix.lower() not in (".csv", ".tsv", ".txt") or output.is_dir():
        raise UserError(f"The output is a CSV file, so call it {output.stem or 'marks'}.csv.")
    feedback = output.with_name(f"{output.stem}-feedback.zip")
    roster = read_roster(into, lab or "") if into else None

    with course.lock(), course.gradebook() as gradebook:
        export = Export(course, gradebook, roster, student)
        if lab:
            export.one_lab(lab, column, output, feedback)
        else:
            export.term(output)

    needs_instructor = [_tell(output, filling) for filling in export.fillings]
    for problem in export.problems:
        print(printable(problem))
    if lab:
        print(f"The feedback is in {feedback}.")
    if roster and roster.system == "Moodle":
        print(f"Upload {output} first: after the feedback, Moodle would skip its marks as stale.")
    return int(any(needs_instructor) or bool(export.problems))


def _tell(output: Path, filling: Filling) -> bool:
    """Print what became of one lab's marks, and return whether the instructor is needed."""
    lab, marks = filling.marks.lab, filling.marks.students
    lines = [f"{output}: {len(filling.students)} marks for {lab} {filling.where}.", *filling.notes]
    doubts = [f"{student}: {text}" for student, mark in marks.items() for text in mark.concerns]
    if doubts := doubts + filling.marks.unsettled:
        lines += ["Needs you:", *(f"  {line}" for line in doubts)]
    if filling.blank:
        lines.append("No mark is written for:")
    for reason, students in filling.blank.items():
        lines.append(f"  {reason.rstrip('.')} ({len(students)}): {', '.join(students)}")
    if any(mark.status and mark.status.state == "pending" for mark in marks.values()):
        lines.append(f"For the pending work, run `grader grade {lab}` and export again.")
    print(printable("\n".join(lines)))
    return bool(doubts or filling.blank.keys() - {NO_SUBMISSION})
