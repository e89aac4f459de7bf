"""Put an upload in `submitted/` if it is the student's newest. Nothing is ever deleted."""

import errno
import tempfile
from datetime import datetime
from pathlib import Path
from shutil import move
from typing import Any, Literal

from grader.course import Course
from grader.files import Files, digest, unused_folder
from grader.lms.archives import Refused
from grader.lms.downloads import Upload
from grader.lms.history import History, Receipt, imported
from grader.lms.people import participant_kind
from grader.lms.times import read_timestamp, write_timestamp

Outcome = Literal["new", "replaced", "unchanged", "older"]

_BAD_NAME = {errno.ENAMETOOLONG, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.EILSEQ}


def place(
    course: Course, lab: str, student: str, upload: Upload, files: Files, history: History
) -> Outcome:
    folder = course.folder("submitted", lab, student)
    packed = "{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(
        *max(member.info.date_time for member in upload.files.values())
    )
    new = Receipt(digest(files), upload.serial, packed, upload.flagged_late, upload.return_prefix)
    old = history.receipts.get(student, Receipt(""))
    participant = upload.person.keys.get(participant_kind(lab))
    if participant and len(upload.person.keys) == 1:
        new.participant = participant
    seen = history.seen.setdefault(student, [])
    content_seen = any(line.startswith(new.digest) for line in seen)
    sighting = f"{new.digest} {upload.time or upload.serial or ''}".strip()

    outcome: Outcome
    if not folder.is_dir():
        outcome = "new"
        _store(course, files, upload.time, folder)
    elif new.digest == old.digest:
        outcome = "unchanged"
        if upload.time and sighting not in seen:
            write_timestamp(folder, upload.time)
        # Canvas flags the same upload late or not as its due date stands today.
        late = new.flagged_late and (old.flagged_late or new.serial == old.serial)
        new = new if (new.serial or 0) >= (old.serial or 0) else old
        new.packed, new.flagged_late = max(packed, old.packed), late
    elif old.is_anothers(participant) or _is_newer(
        [(upload.time, read_timestamp(folder)), (new.serial, old.serial), (packed, old.packed)],
        content_seen,
    ):
        outcome = "replaced"
        _store(course, files, upload.time, folder, _spare_folder(course, lab, student))
    else:
        outcome, new = "older", old
        if not content_seen:
            _store(course, files, upload.time, _spare_folder(course, lab, student))
    history.receipts[student] = new
    if sighting not in seen:
        seen.append(sighting)
    return outcome


def withdraw(course: Course, lab: str, student: str, history: History) -> None:
    """Move aside a submission that has turned out to be someone else's."""
    if (folder := course.folder("submitted", lab, student)).is_dir():
        move(folder, _spare_folder(course, lab, student))
    del history.receipts[student], history.seen[student]


def _is_newer(clocks: list[tuple[Any, Any]], content_seen: bool) -> bool:
    """By the first clock that tells two uploads apart; failing that, by order of import."""
    return next((new > old for new, old in clocks if new and old and new != old), not content_seen)


def _spare_folder(course: Course, lab: str, student: str) -> Path:
    return unused_folder(imported(course) / "earlier" / student / lab)


def _store(
    course: Course, files: Files, time: datetime | None, folder: Path, aside: Path | None = None
) -> None:
    """Write `folder` whole or not at all, and move what it held `aside`."""
    with tempfile.TemporaryDirectory(dir=course.cache) as scratch:
        draft = Path(scratch, "upload")
        draft.mkdir()
        for path, data in files.items():
            try:
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                (draft / path).write_bytes(data)
            except OSError as error:
                if error.errno not in _BAD_NAME:
                    raise
                raise Refused(f"{path} cannot be a file's name ({error.strerror})") from error
        if time:
            write_timestamp(draft, time)
        if aside:
            move(folder, aside)
        folder.parent.mkdir(parents=True, exist_ok=True)
        move(draft, folder)
