"""`grader export`: the marks as a sheet, and the feedback as a zip beside it."""

from collections import defaultdict
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.feedback import write_pages
from grader.files import write_whole
from grader.lms.columns import find_target
from grader.lms.filling import check_worksheet, fill
from grader.lms.history import History
from grader.lms.plain_sheet import plain_sheet
from grader.lms.register import Register
from grader.lms.returning import pack_feedback, return_prefixes
from grader.lms.rosters import read_roster
from grader.records.marks import NO_SUBMISSION, lab_marks


def run(lab: str, output: Path, into: Path | None, column: str | None, student: str | None) -> int:
    course = Course.load()
    lab = course.find_lab(lab)
    if column and not into:
        raise UserError("--column chooses a column of the sheet given with --into.")
    if output.suffix.lower() not in (".csv", ".tsv", ".txt") or output.is_dir():
        raise UserError(f"The output is a CSV file, so call it {output.stem or 'marks'}.csv.")
    feedback = output.with_name(f"{output.stem}-feedback.zip")
    # An earlier export has its feedback beside it, and a sheet filled in place loses nothing.
    replaceable = feedback.exists() or (into and into.resolve() == output.resolve())
    if output.is_file() and output.stat().st_size and not replaceable:
        raise UserError(
            f"{output} exists, and may not be an earlier export. "
            "Choose another name, or fill it in with --into."
        )

    with course.lock(), course.gradebook() as gradebook:
        marks = lab_marks(course, gradebook, lab, visit=write_pages)
        register, history = Register.load(course, gradebook), History.load(course, lab)
        if into:
            roster = read_roster(into, lab)
            target = find_target(roster, lab, column)
            if roster.system == history.system == "Moodle":
                check_worksheet(roster, lab, register)
            filling = fill(roster, target, marks, register, history)
            sheet = roster.sheet.filled(target.column, filling.cells)
            written, blank, notes = filling.students, filling.blank, filling.notes
            where = f"in “{roster.sheet.header[target.column]}”, out of {target.points:g}"
            register.save(course)
        else:
            sheet = plain_sheet(gradebook, [marks])
            written = [student for student, mark in marks.students.items() if not mark.withheld]
            blank, notes, where = defaultdict(list), [], f"out of {marks.maximum:g}"
            for student, mark in marks.students.items():
                if mark.withheld:
                    blank[mark.withheld].append(student)
        write_whole(output, sheet)
        prefixes = return_prefixes(lab, history, register)
        write_whole(feedback, pack_feedback(course, lab, written, prefixes))

    print(f"{output}: {len(written)} marks {where}.")
    print(f"{feedback}: their feedback.")
    if penalised := [student for student in written if marks.students[student].penalty]:
        notes.append(f"A late penalty is taken off for: {', '.join(penalised)}.")
    if late := [s for s in history.flagged_late(written) if not marks.students[s].submitted]:
        notes.append(f"Late, says Canvas, but with no time and so no penalty: {', '.join(late)}.")
    for note in notes:
        print(note)
    if blank:
        print("No mark is written for:")
    for reason, students in blank.items():
        print(f"  {reason.rstrip('.')} ({len(students)}): {', '.join(students)}")
    if any(mark.status and mark.status.state == "pending" for mark in marks.students.values()):
        print(f"For the pending work, run `grader grade {lab}` and export again.")
    return 1 if blank.keys() - {NO_SUBMISSION} else 0
