"""The `imported/` folder: who is who, where each submission came from, and superseded uploads."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.course import Course
from grader.errors import UserError
from grader.files import write_whole

VERSION = 1
_TIME = re.compile(r"\d{4}-\S+ \S+")


def imported(course: Course) -> Path:
    return course.root / "imported"


def read_json(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        version = content.pop("version")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged ({error}). Restore it from a backup.") from error
    if version != VERSION:
        raise UserError(f"{path} was written by a later release of grader. Upgrade to read it.")
    return content


def write_json(path: Path, content: dict[str, Any]) -> None:
    text = json.dumps({"version": VERSION} | content, indent=1, sort_keys=True)
    write_whole(path, text.encode())


@dataclass
class Receipt:
    """The upload that a student's folder in `submitted/` came from."""

    digest: str
    serial: int | None = None
    packed: str = ""
    flagged_late: bool = False
    return_prefix: str = ""
    return_name: str = ""  # the attachment under whose name Canvas will show the feedback
    participant: str = ""  # its Moodle number, if only a name said whose it is

    def is_anothers(self, participant: str | None) -> bool:
        """Whether the name misled, and the upload is a namesake's."""
        return bool(participant and self.participant and participant != self.participant)


@dataclass
class Unsettled:
    """An upload with no sure owner. It is listed for as long as its `folder` is there."""

    reason: str
    folder: str
    digest: str
    candidates: list[str]


@dataclass
class History:
    """One lab's imports. `seen` has each upload met so far: digest, time or serial, "draft"."""

    system: str = ""
    receipts: dict[str, Receipt] = field(default_factory=dict)
    seen: dict[str, list[str]] = field(default_factory=dict)
    in_groups: bool = False
    unsettled: dict[str, Unsettled] = field(default_factory=dict)  # by the upload's label
    unplaced: list[str] = field(default_factory=list)  # what an earlier release could not place

    @classmethod
    def load(cls, course: Course, lab: str) -> "History":
        saved = read_json(imported(course) / "labs" / f"{lab}.json")
        receipts = {student: Receipt(**r) for student, r in saved.pop("receipts", {}).items()}
        unsettled = {label: Unsettled(**u) for label, u in saved.pop("unsettled", {}).items()}
        return cls(receipts=receipts, unsettled=unsettled, **saved)

    def flagged_late(self, students: Iterable[str]) -> list[str]:
        return [s for s in students if s in self.receipts and self.receipts[s].flagged_late]

    def knew_of_draft(self, student: str) -> bool:
        return any(sighting.endswith(" draft") for sighting in self.seen.get(student, []))

    def times(self, student: str) -> list[datetime]:
        """The times that the LMS has given for the student's uploads."""
        found = (_TIME.search(sighting) for sighting in self.seen.get(student, []))
        return [datetime.fromisoformat(time[0]) for time in found if time]

    def still_unsettled(self, course: Course) -> list[Unsettled]:
        return [u for u in self.unsettled.values() if (course.root / u.folder).exists()]

    def save(self, course: Course, lab: str) -> None:
        write_json(imported(course) / "labs" / f"{lab}.json", asdict(self))
