"""Where each submission stands. Only the marks of a "graded" submission may be used."""

from dataclasses import dataclass, field
from typing import Literal

from grader.files import digest
from grader.labs import Lab
from grader.records.ledger import Ledger, StoredMarks
from grader.records.record import Record, StoredVerdict
from grader.submissions.folder import Folder, read_folder


@dataclass(frozen=True)
class Status:
    state: Literal["graded", "not graded", "pending"]
    reason: str = ""
    notes: list[str] = field(default_factory=list)
    tests: list[StoredVerdict] = field(default_factory=list)


@dataclass(frozen=True)
class Standing:
    """A submission's status with all that it rests on."""

    folder: Folder
    record: Record | None
    marks: StoredMarks
    pending: str = ""  # why the record does not hold

    @property
    def status(self) -> Status:
        record = self.record
        if record is None or self.pending:
            return Status("pending", self.pending)
        state: Literal["graded", "not graded"] = "not graded" if record.reason else "graded"
        return Status(state, record.reason, record.notes, list(record.verdicts.values()))

    @property
    def concerns(self) -> list[str]:
        """What the instructor should look at. A new mark or comment shows that they have."""
        record = self.record
        unseen = record and not self.pending and record.by_hand_before == self.marks.by_hand
        return record.concerns if record and unseen else []


def look_up(ledger: Ledger, student: str) -> Standing:
    lab = ledger.lab
    if student.encode(errors="replace").decode() != student:
        unstorable = Record("", "", "The folder's name is not UTF-8 text. Rename it.")
        return Standing(Folder(), unstorable, StoredMarks())
    folder, record, marks = read_folder(lab, student), ledger.record(student), ledger.marks(student)
    if record is None:
        pending = "It has never been graded."
    elif record.submission_version != folder.version:
        pending = "The submission has changed since it was graded."
    elif record.lab_version != lab.version:
        pending = "The lab, the settings or the grader have changed since it was graded."
    elif not record.reason and not _is_intact(lab, student, record, marks):
        pending = "Another program has changed its automatic marks or its autograded notebook."
    else:
        pending = ""
    return Standing(folder, record, marks, pending)


def _is_intact(lab: Lab, student: str, record: Record, marks: StoredMarks) -> bool:
    folder = lab.course.folder("autograded", lab.name, student)
    paths = {folder / f"{name}.ipynb": version for name, version in record.notebooks.items()}
    return record.scores == {key: mark.auto for key, mark in marks.cells.items()} and all(
        path.is_file() and digest(path.read_bytes()) == version for path, version in paths.items()
    )
