"""Put an upload in `submitted/` if it is the student's newest. Nothing is ever deleted."""

import errno
import tempfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from shutil import move
from typing import Any, Literal

from grader.files import Files, digest, unused_folder
from grader.labs import Lab
from grader.lms.contents import attempts, contents, refusal
from grader.lms.downloads import Stray, Upload
from grader.lms.history import History, Receipt, Unsettled, imported
from grader.lms.people import participant_kind
from grader.submissions.choose import Chooser
from grader.submissions.saved import NotGradable, is_notebook
from grader.submissions.timestamps import TIMESTAMP, parse_timestamp, write_timestamp
from grader.submissions.unpacking import DRAFT, may_be_work

Placement = Literal["new", "replaced", "unchanged", "older"]

_BAD_NAME = {errno.ENAMETOOLONG, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.EILSEQ}
_DRAFT = (
    "Moodle has it as a draft that was not submitted. "
    f"The instructor can have it graded by deleting `{DRAFT}` from its folder."
)


class Placer:
    """It keeps `history` up to date, and gathers `notes` and `problems` for the instructor."""

    def __init__(self, lab: Lab, history: History) -> None:
        self.lab, self.course, self.history, self.chooser = lab, lab.course, history, Chooser(lab)
        self.notes: list[str] = []
        self.problems: list[str] = []

    def withdraw_misplaced(self, uploads: dict[str, list[Upload]]) -> None:
        """Move aside what has turned out to be a namesake's upload, or a group's."""
        kind = participant_kind(self.lab.name)
        pairs = [(student, upload) for student, sent in uploads.items() for upload in sent]
        owners = {u.person.keys.get(kind): student for student, u in pairs}
        groups = {u.return_prefix: u.sender for _, u in pairs if u.group}
        members = {(student, u.return_prefix) for student, u in pairs}
        for student, receipt in list(self.history.receipts.items()):
            prefix = receipt.return_prefix
            group = groups.get(prefix) if (student, prefix) not in members else None
            if (owner := group or owners.get(receipt.participant, student)) != student:
                if (folder := self._folder(student)).is_dir():
                    move(folder, self._spare_folder(student))
                del self.history.receipts[student], self.history.seen[student]
                self.notes.append(f"The upload that {student} had is {owner}'s, and was moved.")

    def keep_stray(self, stray: Stray) -> None:
        """List what has no owner. If it could be work, it stays listed until it is settled."""
        line, unsettled = f"{stray.label}: {stray.reason}.", self.history.unsettled
        self.problems.append(line)
        if stray.candidates or any(map(may_be_work, stray.files)):
            files, _ = contents(self.lab, stray.files)
            earlier = unsettled.get(stray.label)
            if not earlier or earlier.digest != digest(files):
                folder = unused_folder(imported(self.course) / "unplaced" / self.lab.name)
                try:
                    self._store(files, folder)
                except NotGradable as error:
                    self._store(refusal(stray.files, error), folder)
                place = folder.relative_to(self.course.root).as_posix()
                unsettled[stray.label] = Unsettled(line, place, digest(files), [*stray.candidates])

    def place_all(self, student: str, sent: list[Upload]) -> Placement:
        """The outcome is that of the newest upload."""
        # Newest first, so that an earlier attempt is never the submission, even for a moment.
        sent = sorted(sent, key=lambda u: u.time.timestamp() if u.time else u.serial or 0)[::-1]
        newest, *earlier = (each for upload in sent for each in attempts(upload, self.chooser))
        old_time = self._time(student)
        outcome, files, problems = self._place(student, newest)
        for upload in earlier:
            self._place(student, upload, is_newest=False)
        for upload in sent:
            settled = self.history.unsettled.pop(upload.label, None)
            if settled and (kept := self.course.root / settled.folder).exists():
                move(kept, self._spare_folder(student))

        if outcome != "older":
            self.problems += [f"{newest.label}: {line}" for line in problems]
            if (self._folder(student) / DRAFT).exists():
                self.problems.append(f"{student}: {_DRAFT}")
            if not (problems or any(is_notebook(*file) for file in files.items())):
                self.notes.append(f"{student} sent no notebook.")
        if earlier and outcome in ("new", "replaced"):
            self.notes.append(f"{student} sent work more than once, and the latest is used.")
        if outcome == "replaced" and newest.time and newest.time == old_time:
            self.notes.append(
                f"{student} has new work with the old time. If the worksheet is "
                "older than the zip, download it afresh and import again."
            )
        return outcome

    def _place(
        self, student: str, upload: Upload, is_newest: bool = True
    ) -> tuple[Placement, Files, list[str]]:
        files, problems = contents(self.lab, upload.files)
        try:
            return self._place_files(student, upload, files, is_newest), files, problems
        except NotGradable as error:
            files = refusal(upload.files, error)
            return self._place_files(student, upload, files, is_newest), files, [str(error)]

    def _place_files(
        self, student: str, upload: Upload, files: Files, is_newest: bool
    ) -> Placement:
        folder, history = self._folder(student), self.history
        dates = (member.date for member in upload.files.values())
        packed = "{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(*max(dates))
        new = Receipt(digest(files), upload.serial, packed, upload.flagged_late)
        new.return_prefix, new.return_name = upload.return_prefix, upload.return_name
        old = history.receipts.get(student, Receipt(""))
        participant = upload.person.keys.get(participant_kind(self.lab.name))
        if participant and len(upload.person.keys) == 1:
            new.participant = participant
        seen = history.seen.setdefault(student, [])
        content_seen = any(line.startswith(new.digest) for line in seen)
        sighting = f"{new.digest} {upload.time or upload.serial or ''}".strip()
        sighting += " draft" if upload.draft else ""
        clocks = [
            (upload.time, self._time(student)),
            (new.serial, old.serial),
            (packed, old.packed),
        ]

        outcome: Placement
        if not folder.is_dir():
            outcome = "new"
            self._store(files, folder, upload)
        elif new.digest == old.digest:
            outcome = "unchanged"
            if sighting not in seen:
                _stamp(folder, upload)
            # Canvas flags the same upload late or not as its due date stands today.
            late = new.flagged_late and (old.flagged_late or new.serial == old.serial)
            new = new if (new.serial or 0) >= (old.serial or 0) else old
            new.packed, new.flagged_late = max(packed, old.packed), late
        elif is_newest and (old.is_anothers(participant) or _is_newer(clocks, content_seen)):
            outcome = "replaced"
            self._store(files, folder, upload, aside=self._spare_folder(student))
        else:
            outcome, new = "older", old
            if not content_seen:
                self._store(files, self._spare_folder(student), upload)
        history.receipts[student] = new
        history.in_groups = history.in_groups or upload.group
        if sighting not in seen:
            seen.append(sighting)
        return outcome

    def _folder(self, student: str) -> Path:
        return self.course.folder("submitted", self.lab.name, student)

    def _spare_folder(self, student: str) -> Path:
        return unused_folder(imported(self.course) / "earlier" / student / self.lab.name)

    def _time(self, student: str) -> datetime | None:
        with suppress(FileNotFoundError, NotGradable):
            return parse_timestamp((self._folder(student) / TIMESTAMP).read_bytes(), self.course)
        return None

    def _store(
        self, files: Files, folder: Path, upload: Upload | None = None, aside: Path | None = None
    ) -> None:
        """Write `folder` whole or not at all, and move what it held `aside`."""
        with tempfile.TemporaryDirectory(dir=self.course.cache) as scratch:
            whole = Path(scratch, "upload")
            whole.mkdir()
            for path, data in files.items():
                try:
                    (whole / path).parent.mkdir(parents=True, exist_ok=True)
                    (whole / path).write_bytes(data)
                except OSError as error:
                    if error.errno not in _BAD_NAME:
                        raise
                    reason = f"`{path}` cannot be a file's name ({error.strerror})."
                    raise NotGradable(reason) from error
            if upload:
                _stamp(whole, upload)
            if aside:
                move(folder, aside)
            folder.parent.mkdir(parents=True, exist_ok=True)
            move(whole, folder)


def _stamp(folder: Path, upload: Upload) -> None:
    """Write what the LMS says of an upload, where it says anything."""
    if upload.time:
        write_timestamp(folder, upload.time)
    if upload.draft:
        (folder / DRAFT).write_text(f"{_DRAFT}\n")
    elif upload.draft is not None:
        (folder / DRAFT).unlink(missing_ok=True)


def _is_newer(clocks: list[tuple[Any, Any]], content_seen: bool) -> bool:
    """By the first clock that tells two uploads apart; failing that, by order of import."""
    return next((new > old for new, old in clocks if new and old and new != old), not content_seen)
