"""Fill in the sheet that the instructor downloaded from Canvas or Moodle."""

from collections import defaultdict
from dataclasses import dataclass, field

from grader.errors import UserError
from grader.lms.columns import Target
from grader.lms.history import History, Receipt
from grader.lms.people import participant_kind
from grader.lms.register import Register
from grader.lms.rosters import Roster
from grader.lms.sheets import number
from grader.records.marks import LabMarks, Mark

_NAMESAKES_WORK = "holds a namesake's upload; import again with the whole worksheet as --roster"


@dataclass
class Filling:
    """`cells` by row, the `students` they are for, and those left `blank` by reason."""

    cells: dict[int, str] = field(default_factory=dict)
    students: list[str] = field(default_factory=list)
    blank: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)


def fill(
    roster: Roster, target: Target, marks: LabMarks, register: Register, history: History
) -> Filling:
    """Match rows to students and scale their marks. `register` learns what the rows say."""
    if not marks.maximum:
        raise UserError(f"{marks.lab} carries no marks, so there is nothing to scale.")
    filling = Filling()
    people = [entry.person for entry in roster.entries]
    matches = register.identify(people)
    for entry, match in zip(roster.entries, matches, strict=True):
        student = match.student or entry.person.name or f"row {entry.row + 1}"
        mark = marks.students.get(match.student or "", Mark())
        present = roster.sheet.rows[entry.row][target.column]
        receipt = history.receipts.get(match.student or "", Receipt(""))
        if match.candidates:
            filling.blank[f"could be {' or '.join(match.candidates)}"].append(student)
        elif receipt.is_anothers(entry.person.keys.get(participant_kind(marks.lab))):
            filling.blank[_NAMESAKES_WORK].append(student)
        elif mark.score is None:
            filling.blank[mark.withheld].append(student)
        elif present not in ("", "-") and number(present) is None:
            filling.notes.append(f"{student}: “{present}” stays as it was.")
        else:
            scaled = mark.score / marks.maximum * target.points
            if roster.system == "Moodle" and round(scaled, 2) > target.points:
                filling.notes.append(f"{student}: {scaled:.2f} is cut to Moodle's maximum.")
                scaled = target.points
            cell = target.written(scaled)
            filling.students.append(student)
            filling.cells[entry.row] = present if number(present) == number(cell) else cell
            if number(present) not in (None, number(cell)):
                filling.notes.append(f"{student}: {present} is changed to {cell}.")

    on_sheet = {match.student for match in matches}
    for student, mark in marks.students.items():
        if mark.status and student not in on_sheet:
            filling.blank["submitted, but has no row in the sheet"].append(student)
    register.enrol(people)
    return filling


def check_worksheet(roster: Roster, lab: str, register: Register) -> None:
    """A Moodle worksheet does not name its assignment, but its participants' numbers do."""
    kind = participant_kind(lab)
    imported = {person.keys.get(kind) for person in register.students.values()} - {None}
    listed = {entry.person.keys.get(kind) for entry in roster.entries}
    if not imported & listed:
        raise UserError(
            f"{roster.sheet.path} is another assignment's worksheet: none of its participants' "
            f"numbers came with {lab}. If it is the right one, and the lab was done in "
            "groups, import the lab again with this worksheet as --roster."
        )
