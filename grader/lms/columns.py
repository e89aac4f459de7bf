"""Which column of a Canvas gradebook or Moodle worksheet takes a lab's marks, and out of what."""

import re
from dataclasses import dataclass

from grader.errors import UserError
from grader.lms.rosters import CANVAS_ASSIGNMENT, Roster
from grader.lms.sheets import CsvFile, label, number


@dataclass(frozen=True)
class Target:
    column: int
    points: float
    decimal_mark: str

    def written(self, mark: float) -> str:
        return f"{mark:.2f}".replace(".", self.decimal_mark)


def find_target(roster: Roster, lab: str, wanted: str | None) -> Target:
    """`wanted` is the instructor's choice of column: its heading, or Canvas's title or number."""
    sheet = roster.sheet
    if roster.system == "Canvas":
        column = _canvas_column(sheet, lab, wanted)
        points = _points_possible(roster)[column]
    elif roster.system == "Moodle":
        named = sheet.column(wanted or "Grade")
        if named is None and wanted:
            raise UserError(f"{sheet.path} has no column “{wanted}”.")
        maximum = roster.columns["maximum"]
        column = maximum - 1 if named is None else named
        points = next((sheet.rows[entry.row][maximum] for entry in roster.entries), "")
    else:
        raise UserError(
            f"{sheet.path} is neither a Canvas gradebook nor a Moodle grading worksheet with a "
            "maximum grade. Without --into, you get a plain sheet."
        )
    out_of = number(points)
    if (
        not out_of
        or out_of < 0
        or re.fullmatch(r"[1-9]\d{0,2}[.,](?!000)\d{3}|[1-9][.,]000", points)
    ):
        raise UserError(
            f"{sheet.path}: I cannot tell what “{sheet.header[column]}” is out of. "
            f"Its points are given as “{points}”; they should be like 10 or 10.00."
        )
    return Target(column, out_of, _decimal_mark(sheet, points))


def _canvas_column(sheet: CsvFile, lab: str, wanted: str | None) -> int:
    assignments = {
        column: found
        for column, heading in enumerate(sheet.header)
        if (found := CANVAS_ASSIGNMENT.fullmatch(heading))
    }
    if wanted:
        chosen = [
            column
            for column, found in assignments.items()
            if label(wanted) in map(label, found.group(0, "title", "id"))
        ]
    else:
        name = _terms(lab)
        chosen = [
            c for c, found in assignments.items() if _terms(found["title"])[: len(name)] == name
        ]
    if len(chosen) != 1:
        listing = "".join(f"\n  {found[0]}" for found in assignments.values()) or " none"
        raise UserError(
            f"I cannot tell which column of {sheet.path} is for {wanted or lab}. "
            f"Choose one with --column, by its heading or its number. The assignments are:{listing}"
        )
    return chosen[0]


def _terms(title: str) -> list[str]:
    """ "lab01" and "Lab 1" have the same terms; "Lab 10", "Lab 1b" and "Lab 1.5" do not."""
    return [
        term.lstrip("0") for term in re.findall(r"\d+(?:\.\d+|[a-z]\b)?|[^\W\d_]+", title.lower())
    ]


def _points_possible(roster: Roster) -> list[str]:
    """In any language it is the row with numbers and no student."""
    students = {entry.row for entry in roster.entries}
    for row, cells in roster.sheet.rows.items():
        if row not in students and any(number(cell) is not None for cell in cells):
            return cells
    raise UserError(f"{roster.sheet.path} has lost its row “Points Possible”. Download it again.")


def _decimal_mark(sheet: CsvFile, points: str) -> str:
    cells = [points, *(cell for row in sheet.rows.values() for cell in row)]
    decimals = (found[1] for cell in cells if (found := re.fullmatch(r"[\d.,]+([.,])\d\d?", cell)))
    return next(decimals, "," if sheet.delimiter == ";" else ".")
