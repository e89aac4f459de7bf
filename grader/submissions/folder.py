"""Reading a student's folder, within limits and without following links."""

import itertools
import os
import re
import stat
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from grader.course import Course
from grader.files import Files, digest, walk
from grader.labs import Lab
from grader.submissions.archives import LINK, Member
from grader.submissions.saved import NotGradable
from grader.submissions.timestamps import TIMESTAMP, UNREADABLE_TIMESTAMP
from grader.submissions.unpacking import DRAFT, REFUSAL, Unpacker, may_be_work

# nbgrader's exchange needs these beside the autograded notebook and the feedback.
RECEIPTS = (TIMESTAMP, "submission_secret.txt")
MOST_FILES_LISTED = 200_000


@dataclass(frozen=True)
class Folder:
    files: Files = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    refusal: str = ""

    @property
    def version(self) -> str:
        return digest(self.files, self.notes, self.refusal)

    @property
    def receipts(self) -> Files:
        return {name: self.files[name] for name in RECEIPTS if name in self.files}


def read_folder(lab: Lab, student: str) -> Folder:
    root = lab.course.folder("submitted", lab.name, student)
    try:
        found = walk(root, lab.course.coursedir.ignore, environments=True)
        paths = list(itertools.islice(found, MOST_FILES_LISTED + 1))
        if len(paths) > MOST_FILES_LISTED:
            return Folder(refusal=f"It has more than {MOST_FILES_LISTED:,} files.")
        files, notes = Unpacker.of(lab).unpack(_member(path, root) for path in paths)
    except NotGradable as error:
        return Folder(refusal=str(error))
    except RecursionError:
        return Folder(refusal="Its folders are nested too deeply.")
    except OSError as error:
        return Folder(refusal=f"Its folder cannot be read: {error.strerror}.")
    if UNREADABLE_TIMESTAMP in files:
        files.setdefault(TIMESTAMP, files.pop(UNREADABLE_TIMESTAMP))
    # A refused upload is settled by putting the work in its place.
    refusal = files.get(DRAFT) or (b"" if any(map(may_be_work, files)) else files.get(REFUSAL, b""))
    return Folder(files, notes, refusal.decode(errors="replace").strip())


def misplaced(course: Course, lab: str) -> list[str]:
    """A sentence on each thing in submitted/ that looks like work for `lab` but is not in place."""
    top, others = course.root / course.coursedir.submitted_directory, set(course.labs()) - {lab}
    folders = {course.folder("submitted", lab, student) for student in course.students(lab)}
    in_place = folders | {folder.parent for folder in folders}
    lost = [
        path.relative_to(top).as_posix()
        for path in sorted([*top.glob("[!.]*"), *top.glob("*/[!.]*")])
        if path not in in_place and path.parent not in folders
        if may_be_work(path.name) or _plainly(path.name) == _plainly(lab)
        if lab in path.name or not any(other in path.name for other in others)
    ]
    place = os.path.relpath(course.folder("submitted", lab, "STUDENT"), course.root)
    advice = f"If it is work for {lab}, put it in {place}/."
    return [f"{top.name}/{name} is not read. {advice}" for name in lost]


def _plainly(name: str) -> str:
    """The same for "lab01", "lab1" and "Lab 1"."""
    return re.sub(r"[\W_]|(?<!\d)0+", "", name).casefold()


def _member(path: Path, root: Path) -> Member:
    # A name that is not UTF-8 could be neither stored nor shown.
    name = path.relative_to(root).as_posix().encode(errors="replace").decode()
    status = path.lstat()
    # A link could point at the model answer, and reading a pipe would never end.
    flaw = "" if stat.S_ISREG(status.st_mode) else LINK
    return Member(PurePosixPath(name), status.st_size, path.read_bytes, flaw)
