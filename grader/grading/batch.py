"""Grading a list of students: repair here, run in the pool, and record here as results arrive."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from grader.files import Files
from grader.labs.model import ModelCheck
from grader.records.ledger import Ledger
from grader.records.outcome import add_result
from grader.records.record import Record
from grader.records.status import Standing
from grader.running import Job, Pool, Result
from grader.submissions.choose import Chooser
from grader.submissions.folder import Folder, read_folder
from grader.submissions.saved import NotGradable
from grader.submissions.source_text import source_text
from grader.submissions.timestamps import TIMESTAMP, BadTimestamp, parse_timestamp
from grader.submissions.work import Work, students_work


@dataclass
class _Submission:
    student: str
    folder: Folder
    record: Record
    timestamp: datetime | None = None
    work: list[Work] = field(default_factory=list)
    results: dict[Work, Result] = field(default_factory=dict)


class Batch:
    """Holds only the submissions that are in the pool, so memory does not grow with the class."""

    def __init__(self, ledger: Ledger, model: ModelCheck, all_cells: bool) -> None:
        self.ledger, self.lab, self.model, self.all_cells = ledger, ledger.lab, model, all_cells
        self.chooser = Chooser(self.lab)
        self.running: dict[str, tuple[_Submission, Work]] = {}

    def grade(self, students: Iterable[str], pool: Pool) -> Iterator[tuple[str, Standing]]:
        """Yield each student once their marks are stored."""
        refused: deque[_Submission] = deque()
        for result in pool.run(self._jobs(students, refused)):
            submission, work = self.running.pop(result.key)
            submission.results[work] = result
            if len(submission.results) == len(submission.work):
                yield self._store(submission)
            while refused:
                yield self._store(refused.popleft())
        yield from map(self._store, refused)

    def _jobs(self, students: Iterable[str], refused: deque[_Submission]) -> Iterator[Job]:
        for student in students:
            submission = self._prepare(student)
            if not submission.work:
                submission.folder = Folder(submission.folder.receipts)
                refused.append(submission)
            for work in submission.work:
                key = f"{student}/{work.notebook.name}"
                self.running[key] = submission, work
                yield work.job(key)

    def _prepare(self, student: str) -> _Submission:
        folder = read_folder(self.lab, student)
        record = Record(folder.version, self.lab.version)
        if reason := self.model.fault or self._unknown(student):
            return _Submission(student, folder, replace(record, reason=reason, fault=True))
        try:
            if folder.refusal:
                raise NotGradable(folder.refusal)
            time = parse_timestamp(folder.files.get(TIMESTAMP, b""), self.lab.course)
            timestamp = time and time.replace(tzinfo=None)
            work, notes = students_work(self.chooser, folder, self.all_cells)
        except NotGradable as error:
            fault = isinstance(error, BadTimestamp)
            return _Submission(student, folder, replace(record, reason=str(error), fault=fault))
        except Exception as error:
            # One strange notebook must not stop the class.
            reason = f"The grader failed while repairing it: {type(error).__name__}: {error}"
            return _Submission(student, folder, replace(record, reason=reason, fault=True))
        set_aside = sorted(self.model.set_aside)
        record = replace(record, notes=notes, all_cells=self.all_cells, set_aside=set_aside)
        record.concerns.extend(source_text(self.lab, folder.files))
        if TIMESTAMP in folder.files and not timestamp:
            record.concerns.append(
                f"`{TIMESTAMP}` is empty, so it cannot be late. Write the time in it."
            )
        return _Submission(student, folder, record, timestamp, work)

    def _unknown(self, student: str) -> str:
        if self.lab.course.config.Autograde.get("create_student", True):
            return ""
        known = self.ledger.knows(student)
        return "" if known else "The student is not in the gradebook, and create_student is off."

    def _store(self, submission: _Submission) -> tuple[str, Standing]:
        student, record = submission.student, submission.record
        files: Files = {}
        if faults := [result.fault for result in submission.results.values() if result.fault]:
            record = replace(record, reason=faults[0], fault=True)
        elif submission.work:
            for work in submission.work:
                files |= add_result(record, work, submission.results[work], self.model.set_aside)
            files |= submission.folder.receipts
        # The record vouches for the files, so after a kill between the two the work is pending.
        self.lab.course.write("autograded", self.lab.name, student, files)
        record, marks = self.ledger.store(student, record, submission.timestamp)
        return student, Standing(submission.folder, record, marks)
