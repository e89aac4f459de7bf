"""Fill in the sheet that the instructor downloaded from Canvas or Moodle."""

from collections import defaultdict
from dataclasses import dataclass, field

from grader.errors import UserError
from grader.lms.columns import Target
from grader.lms.moodle import Worksheet
from grader.lms.register import Register
from grader.lms.rosters import Roster
from grader.lms.sheets import number
from grader.records.marks import LabMarks, Mark

_IMPORT_AGAIN = "import a fresh download, with the whole worksheet as --roster"


@dataclass
class Filling:
    """One lab's part of a sheet: the `students` with a mark, and those left `blank` by reason."""

    marks: LabMarks
    where: str
    cells: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column
    students: list[str] = field(default_factory=list)
    blank: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)

    @property
    def with_feedback(self) -> list[str]:
        """Those who get a mark, and those who must be told that their file cannot be graded."""
        return self.students + [
            student
            for student, mark in self.marks.students.items()
            if mark.has_feedback and student in self.blank.get(mark.withheld, ())
        ]


def fill_plain(marks: LabMarks) -> Filling:
    filling = Filling(marks, f"out of {marks.maximum:g}")
    for student, mark in marks.students.items():
        (filling.blank[mark.withheld] if mark.withheld else filling.students).append(student)
    return filling


def fill(
    roster: Roster,
    target: Target,
    marks: LabMarks,
    register: Register,
    worksheet: Worksheet | None,
    only: str | None,
) -> Filling:
    """Match rows to students and scale their marks, for everyone or `only` one."""
    filling = Filling(marks, f"in “{roster.sheet.header[target.column]}”, out of {target.points:g}")
    matches = register.identify([entry.person for entry in roster.entries])
    for entry, match in zip(roster.entries, matches, strict=True):
        if only and only not in (match.student, *match.candidates):
            continue
        student = match.student or entry.person.name or f"row {entry.row + 1}"
        mark = marks.students.get(match.student or "", Mark())
        present = roster.sheet.rows[entry.row][target.column]
        objection = worksheet and worksheet.objection(entry, match.student or "", mark)
        if match.candidates:
            filling.blank[f"could be {' or '.join(match.candidates)}"].append(student)
        elif objection:
            filling.blank[f"{objection}; {_IMPORT_AGAIN}"].append(student)
        elif mark.score is None:
            filling.blank[mark.withheld].append(student)
        elif present not in ("", "-") and number(present) is None:
            filling.notes.append(f"{student}: “{present}” stays as it was.")
        elif not marks.maximum:
            raise UserError(f"{marks.lab} carries no marks, so there is nothing to scale.")
        else:
            scaled = mark.score / marks.maximum * target.points
            if worksheet and round(scaled, 2) > target.points:
                filling.notes.append(f"{student}: {scaled:.2f} is cut to Moodle's maximum.")
                scaled = target.points
            cell = target.written(scaled)
            filling.students.append(student)
            if number(present) != number(cell):
                filling.cells[entry.row, target.column] = cell
            if number(present) not in (None, number(cell)):
                filling.notes.append(f"{student}: {present} is changed to {cell}.")

    on_sheet = {match.student for match in matches}
    for student, mark in marks.students.items():
        if mark.status and student not in on_sheet:
            filling.blank["submitted, but has no row in the sheet"].append(student)
    return filling
