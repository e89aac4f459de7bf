"""Export one lab or the whole term: the sheet, one lab's feedback, and what was left out."""

from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.api import Gradebook

from grader.course import Course
from grader.errors import UserError
from grader.feedback import write_pages
from grader.files import digest, holds, write_whole
from grader.labs import Lab
from grader.lms.columns import find_target
from grader.lms.filling import Filling, fill, fill_plain
from grader.lms.history import History
from grader.lms.moodle import Worksheet
from grader.lms.plain_sheet import plain_sheet, term_sheet
from grader.lms.register import Register
from grader.lms.returning import pack_feedback
from grader.lms.rosters import Roster
from grader.records.ledger import Ledger
from grader.records.marks import LabMarks, lab_marks, retired_labs
from grader.report import write_report


@dataclass
class Export:
    """`roster` is the sheet to fill in, if any, and `student` the only one to export, if any."""

    course: Course
    gradebook: Gradebook
    roster: Roster | None
    student: str | None
    fillings: list[Filling] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.register = Register.load(self.course, self.gradebook)
        if self.student:
            self.register.require(self.student)

    def one_lab(self, name: str, column: str | None, output: Path, feedback: Path) -> None:
        lab, history = Lab(self.course, name), History.load(self.course, name)
        worksheet, notes = None, []
        if self.roster and self.roster.system == "Moodle":
            worksheet = Worksheet(self.roster, lab)
            worksheet.check(self.register)
            rows = self.register.identify([entry.person for entry in self.roster.entries])
            notes = worksheet.grant_extensions(self.gradebook, rows)
        marks = self._marks(name)
        if not (marks.is_begun or marks.maximum):
            advice = f"{name} has no marks yet. Import and grade it first."
            raise UserError("\n".join([advice, *marks.unsettled]))
        filling = self._fill(marks, column, worksheet)
        sheet = self._filled() or plain_sheet(self.gradebook, [marks])
        self._check_replaceable(output, sheet, is_ours=feedback.exists())

        ledger = Ledger(self.gradebook, lab)
        packed, by_hand = pack_feedback(ledger, filling.with_feedback, history, self.register)
        filling.notes += notes
        if by_hand:
            filling.notes.append(
                f"{history.system} will not take the feedback of {', '.join(by_hand)}. "
                "Send it from the zip's folders of those names."
            )
        write_whole(feedback, packed)
        self._write(output, sheet)

    def term(self, output: Path) -> None:
        if self.roster and self.roster.system != "Canvas":
            raise UserError("Only a Canvas gradebook has a column for every lab. Name one lab.")
        labs = [self._marks(name) for name in self.course.labs()]
        for marks in labs:
            if not marks.is_begun:
                self.problems += marks.unsettled
                continue
            try:
                self._fill(marks)
            except UserError as error:
                self.problems.append(f"{marks.lab} is left out; export it by name. {error}")
        self.problems += retired_labs(self.course, self.gradebook)
        if not self.fillings:
            raise UserError("\n".join(self.problems) or "No work has been handed in yet.")
        sheet = self._filled() or term_sheet(self.gradebook, labs)
        self._check_replaceable(output, sheet, is_ours=False)
        self._write(output, sheet)

    def _marks(self, name: str) -> LabMarks:
        """A lab's marks. Its feedback and its report are brought into line with them."""
        marks = lab_marks(self.course, self.gradebook, name, visit=write_pages)
        if marks.is_begun:
            write_report(self.course, name, marks=marks)
        return marks.only([self.student] if self.student else [])

    def _fill(
        self, marks: LabMarks, column: str | None = None, worksheet: Worksheet | None = None
    ) -> Filling:
        if self.roster:
            target = find_target(self.roster, marks.lab, column)
            filling = fill(self.roster, target, marks, self.register, worksheet, self.student)
        else:
            filling = fill_plain(marks)
        if penalised := [s for s in filling.students if marks.students[s].penalty]:
            filling.notes.append(f"A late penalty is taken off for: {', '.join(penalised)}.")
        if late := ", ".join(s for s in filling.students if marks.students[s].late_with_no_time):
            filling.notes.append(f"Late, says Canvas, but with no time and so no penalty: {late}.")
        self.fillings.append(filling)
        return filling

    def _filled(self) -> bytes | None:
        """The instructor's sheet with the marks in it. The register learns what its rows say."""
        if not self.roster:
            return None
        if len({filling.where for filling in self.fillings}) < len(self.fillings):
            raise UserError("Two labs fit the same column. Export them one by one, with --column.")
        self.register.enrol([entry.person for entry in self.roster.entries])
        self.register.save(self.course)
        return self.roster.sheet.filled({k: v for f in self.fillings for k, v in f.cells.items()})

    def _check_replaceable(self, output: Path, sheet: bytes, is_ours: bool) -> None:
        """An earlier export may be replaced, and a sheet that is filled in place loses nothing."""
        if is_ours or not output.is_file() or holds(output, b"") or holds(output, sheet):
            return
        in_place = self.roster and self.roster.sheet.path.samefile(output)
        if not (in_place or self._stamp(output.read_bytes()).exists()):
            raise UserError(
                f"{output} exists, and may not be an earlier export. "
                "Choose another name, or fill it in with --into."
            )

    def _write(self, output: Path, sheet: bytes) -> None:
        write_whole(self._stamp(sheet), b"")
        write_whole(output, sheet)

    def _stamp(self, sheet: bytes) -> Path:
        return self.course.cache / "exported" / digest(sheet)
