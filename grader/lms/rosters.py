"""Lists of students: a roster of the instructor's own, a Canvas gradebook or a Moodle worksheet."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from grader.errors import UserError
from grader.lms.people import Person, participant_kind
from grader.lms.sheets import CsvFile, label, number, read_sheet

_HEADINGS = {
    "id": ("id", "student id", "user id"),
    "login": ("sis login id", "login", "login id", "username", "netid"),
    "email": ("email", "email address", "mail"),
    "sid": ("sis user id", "sid", "student number", "id number"),
    "canvas": ("canvas id", "canvas user id", "lms user id"),
    "participant": ("identifier", "participant"),
    "name": ("full name", "name", "student name", "student"),
    "first": ("first name", "given name", "forename", "first"),
    "last": ("last name", "family name", "surname", "last"),
    "group": ("group", "group name"),
    "status": ("status", "statut", "estado", "stato"),
    "time": ("last modified (submission)",),
    "maximum": ("maximum grade",),
}
_LABELS = {label(heading) for headings in _HEADINGS.values() for heading in headings}
_KEYS = ("id", "login", "email", "sid", "canvas")
_EXPECTED = "a column called id, username, email or name, or to be a Canvas or Moodle sheet"
_PARTICIPANT = re.compile(r"(\D+)(\d+)")
CANVAS_ASSIGNMENT = re.compile(r"(?P<title>.*) \((?P<id>\d+)\)")


@dataclass(frozen=True)
class RosterRow:
    """A student's row. Only a Moodle worksheet has a `status`, and says when they `submitted`."""

    row: int
    person: Person
    group: str
    submitted: str
    status: str

    @property
    def is_draft(self) -> bool:
        """In Moodle's translations too, only a draft's status has brackets in its first part."""
        return bool(re.match(r"draft|((?!\s-\s).)*[(（]", self.status, re.IGNORECASE))


@dataclass(frozen=True)
class Roster:
    system: Literal["Canvas", "Moodle"] | None
    sheet: CsvFile
    columns: dict[str, int]
    entries: list[RosterRow]

    @cached_property
    def groups(self) -> dict[str, list[RosterRow]]:
        """The members of each group, by the `label` of its name."""
        groups = defaultdict(list)
        for entry in self.entries:
            if label(entry.group):
                groups[label(entry.group)].append(entry)
        return dict(groups)


def read_roster(path: Path, lab: str) -> Roster:
    sheet = read_sheet(path, _header_score, _EXPECTED)
    found = {kind: sheet.column(*headings) for kind, headings in _HEADINGS.items()}
    columns = {kind: column for kind, column in found.items() if column is not None}
    system: Literal["Canvas", "Moodle"] | None = None
    if _is_canvas(sheet):
        system = "Canvas"
        columns["canvas"] = columns.pop("id")
    elif {"participant", "maximum"} <= columns.keys():
        system = "Moodle"
    elif translated := _translated_worksheet(sheet):
        system, columns = "Moodle", translated
    if system != "Moodle":
        columns.pop("status", None)
    if "last" in columns and "first" not in columns and "name" in columns:
        columns["first"] = columns.pop("name")
    if not columns.keys() & {*_KEYS, "participant", "name", "last"}:
        raise UserError(f"{path} has no header row that I recognise. It needs {_EXPECTED}.")

    entries = []
    for row, cells in sheet.rows.items():
        said = {kind: cells[column] for kind, column in columns.items() if cells[column]}
        person = _person(said, lab)
        # A remark below the table has neither a name nor anything like an id.
        has_id = any(re.fullmatch(r"\S*\w\S*", key) for key in person.keys.values())
        if "canvas" in said if system == "Canvas" else has_id or person.words:
            details = (said.get(kind, "") for kind in ("group", "time", "status"))
            entries.append(RosterRow(row, person, *details))
    _check_keys(path, entries)
    return Roster(system, sheet, columns, entries)


def _header_score(cells: list[str]) -> int:
    """A wide row of unknown headings may yet be a worksheet in another language."""
    return 2 * sum(label(cell) in _LABELS for cell in cells) + (sum(map(bool, cells)) >= 6)


def _is_canvas(sheet: CsvFile) -> bool:
    has_assignments = any(CANVAS_ASSIGNMENT.fullmatch(heading) for heading in sheet.header)
    has_sis_ids = sheet.column("SIS User ID", "SIS Login ID") is not None
    return sheet.column("ID") is not None and (has_sis_ids or has_assignments)


def _translated_worksheet(sheet: CsvFile) -> dict[str, int]:
    """A Moodle worksheet's columns, by their order and content, which no language changes."""
    sheet = replace(sheet, rows={n: row for n, row in sheet.rows.items() if any(row[1:])})
    words = {(m := _PARTICIPANT.fullmatch(cell)) and m[1].casefold() for cell in sheet.values(0)}
    if len(words) != 1 or None in words:
        return {}
    # The maximum is the same in every row, and stands between the grade and at least two more.
    maxima = [
        column
        for column in range(3, len(sheet.header) - 2)
        if len({number(cell) for cell in sheet.values(column)}) == 1
        and number(sheet.values(column)[0])
        and all(cell == "" or number(cell) is not None for cell in sheet.values(column - 1))
    ]
    if not maxima:
        return {}
    maximum = maxima[-1]
    columns = {"participant": 0, "maximum": maximum}
    if maximum > 3:
        columns |= {"name": 1, "group": maximum - 2}
    for kind, pattern, span in [
        ("email", r"\S@\S", range(2, maximum)),
        ("time", r"\d[:.]\d\d", range(maximum + 2, min(maximum + 4, len(sheet.header)))),
    ]:
        for column in reversed(span):
            if any(re.search(pattern, cell) for cell in sheet.values(column)):
                columns[kind] = column
    # The status comes after the student's details, and before the group if there is one.
    status = sheet.column(*_HEADINGS["status"])
    guess = maximum - 3 if maximum - 3 > columns.get("email", 1) else maximum - 2
    return columns | {"status": status or guess}


def _person(said: dict[str, str], lab: str) -> Person:
    # A data frame with a gap in a column of ids writes 101 as 101.0.
    keys = {kind: re.sub(r"^(\d+)[.,]0$", r"\1", said[kind]) for kind in _KEYS if kind in said}
    if participant := re.search(r"\d+$", said.get("participant", "")):
        keys[participant_kind(lab)] = participant[0]
    if "first" in said or "last" in said:
        return Person(said.get("first", ""), said.get("last", ""), keys)
    return Person.named(said.get("name", ""), keys)


def _check_keys(path: Path, entries: list[RosterRow]) -> None:
    first: dict[str, RosterRow] = {}
    for entry in entries:
        keys = entry.person.keys
        for key in keys.values():
            if re.fullmatch(r"\d[.,]\d+E\+\d+", key):
                raise UserError(
                    f"{path}, row {entry.row + 1}: a spreadsheet has rounded an id to {key}. "
                    "Download the file again, or save that column as text."
                )
        other = first.setdefault(keys["id"].casefold(), entry) if "id" in keys else entry
        if other.person.words != entry.person.words or other.person.contradicts(entry.person):
            raise UserError(
                f"{path}: rows {other.row + 1} and {entry.row + 1} give the id {keys['id']} "
                "to different people."
            )
