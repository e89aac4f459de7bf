"""What Moodle's worksheet adds to its zip: who is who, times, drafts and extensions."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from dateparser.date import DateDataParser
from nbgrader.api import Gradebook

from grader.errors import UserError
from grader.labs import Lab
from grader.lms.downloads import Upload
from grader.lms.history import History, Receipt
from grader.lms.people import participant_kind
from grader.lms.register import Match, Register
from grader.lms.rosters import Roster, RosterRow
from grader.lms.sheets import label
from grader.records.ledger import Ledger
from grader.records.marks import Mark
from grader.submissions.timestamps import DAY_OR_MONTH_FIRST

# A date begins with its first digit, or with the name of a day or month just before that.
_DATE = re.compile(r"(?:[^\s\d:：]+\s)?(\d.*\d[:.]\d\d.*)")
_READING = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "RETURN_TIME_AS_PERIOD": True}


class Worksheet:
    """Its times are in the downloader's language, and are taken to be in the course's zone."""

    def __init__(self, roster: Roster, lab: Lab) -> None:
        self.roster, self.lab, self.kind = roster, lab, participant_kind(lab.name)
        self.numbered = {e.person.keys.get(self.kind): e for e in roster.entries}
        self._parser = DateDataParser(settings=_READING)

    def check(self, register: Register) -> None:
        """A worksheet does not name its assignment, but its participants' numbers do."""
        history = self._history
        if history.system != "Moodle":
            return
        imported = {person.keys.get(self.kind) for person in register.students.values()} - {None}
        senders = {label(r.return_prefix.split("_")[0]) for r in history.receipts.values()}
        if imported.isdisjoint(self.numbered) or (
            senders & self.roster.groups.keys() and not history.in_groups
        ):
            raise UserError(
                f"{self.roster.sheet.path} seems to be another assignment's worksheet: its "
                f"participants did not send {self.lab.name}. If it is the right one, and the "
                "lab was done in groups, import the lab again with this worksheet as --roster."
            )

    def sender(self, upload: Upload) -> list[RosterRow]:
        """The row of whoever sent an upload, if their number and name both agree."""
        own = self.kind in upload.person.keys and self.numbered.get(upload.person.keys[self.kind])
        return [own] if own and own.person.could_be_called(upload.person) else []

    def described(self, upload: Upload, entry: RosterRow) -> Upload:
        return replace(upload, time=self._submitted(entry), draft=entry.is_draft)

    def grant_extensions(self, gradebook: Gradebook, matches: list[Match]) -> list[str]:
        """Store the extensions of the rows' students, and return a note if there are any."""
        ledger, granted = Ledger(gradebook, self.lab), []
        for entry, match in zip(self.roster.entries, matches, strict=True):
            # The extension is the one part of a status that has a time of day.
            parts = re.split(r"\s-\s|\n", entry.status)
            dated = next(filter(None, map(_DATE.search, parts)), None)
            if dated and match.student:
                until = self._time(entry, dated.group(0, 1))
                ledger.extend_until(match.student, until.replace(tzinfo=None))
                local = until.astimezone(self.lab.course.zone)
                granted.append(f"{match.student} ({local:%Y-%m-%d %H:%M})")
        return [f"Extensions from Moodle: {', '.join(granted)}."] if granted else []

    def objection(self, entry: RosterRow, student: str, mark: Mark) -> str:
        """What shows that the work in a student's folder is not what their row stands for."""
        history = self._history
        receipt = history.receipts.get(student, Receipt(""))
        if receipt.is_anothers(entry.person.keys.get(self.kind)):
            return "holds a namesake's upload"
        if mark.status and mark.withheld:
            return ""
        if entry.is_draft and receipt.digest and not history.knew_of_draft(student):
            return "a draft, says the worksheet"
        with suppress(UserError):  # The marks can go back whatever has become of the times.
            if time := self._submitted(entry):
                if not mark.status:
                    return "Moodle has work that was not imported"
                known = history.times(student)
                known += [mark.submitted.replace(tzinfo=UTC)] if mark.submitted else []
                if known and time > max(known):
                    return "Moodle has later work than was imported"
                if not known and mark.due and time > mark.due.replace(tzinfo=UTC):
                    return "late, says the worksheet, but imported with no time"
        return ""

    @cached_property
    def _history(self) -> History:
        return History.load(self.lab.course, self.lab.name)

    def _submitted(self, entry: RosterRow) -> datetime | None:
        return self._time(entry, [entry.submitted]) if re.search(r"\d", entry.submitted) else None

    def _time(self, entry: RosterRow, readings: Sequence[str]) -> datetime:
        """The first of `readings` that is a date and time."""
        if DAY_OR_MONTH_FIRST.search(readings[0]):
            problem = "could have the day or the month first"
        else:
            problem = "is not a date and time"
            for found in map(self._parser.get_date_data, readings):
                if (time := found.date_obj) and found.period == "time":
                    return time.replace(tzinfo=time.tzinfo or self.lab.course.zone).astimezone(UTC)
        raise UserError(
            f"{self.roster.sheet.path}, row {entry.row + 1}: “{readings[0]}” {problem}. Use the "
            "worksheet as Moodle wrote it, or write the time like 2027-01-31 17:00."
        )
