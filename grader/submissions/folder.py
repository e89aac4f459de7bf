"""Reading a student's folder, within limits and without following links."""

import itertools
from dataclasses import dataclass, field
from datetime import datetime

from nbgrader.utils import parse_utc

from grader.files import Files, digest, walk
from grader.labs import Lab
from grader.submissions.saved import NotGradable

TIMESTAMP = "timestamp.txt"
# nbgrader's exchange needs these beside the autograded notebook and the feedback.
RECEIPTS = (TIMESTAMP, "submission_secret.txt")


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

    def timestamp(self) -> datetime | None:
        text = self.files.get(TIMESTAMP, b"").decode("utf-8-sig", "replace").strip()
        try:
            return parse_utc(text) if text else None
        except (ValueError, OverflowError):
            raise NotGradable(f"`{TIMESTAMP}` holds {text[:40]!r}, not a time.") from None


def read_folder(lab: Lab, student: str) -> Folder:
    root, options = lab.course.folder("submitted", lab.name, student), lab.options
    try:
        found = walk(root, lab.course.coursedir.ignore)
        paths = list(itertools.islice(found, options.submission_files + 1))
        if len(paths) > options.submission_files:
            return Folder(refusal=f"It has more than {options.submission_files} files.")
        # A name that is not UTF-8 could be neither stored nor shown.
        names = {p: p.relative_to(root).as_posix().encode(errors="replace").decode() for p in paths}
        # A link could point at the model answer, and reading a pipe would never end.
        regular = {p: name for p, name in names.items() if p.is_file() and not p.is_symlink()}
        if sum(path.stat().st_size for path in regular) > options.submission_mb * 2**20:
            largest = regular[max(regular, key=lambda path: path.stat().st_size)]
            limit = f"{options.submission_mb} MB"
            return Folder(refusal=f"It is larger than {limit}. Its largest file is `{largest}`.")
        return Folder(
            {name: path.read_bytes() for path, name in regular.items()},
            [
                f"`{name}` is a link or a device, so it was not read."
                for path, name in names.items()
                if path not in regular
            ],
        )
    except RecursionError:
        return Folder(refusal="Its folders are nested too deeply.")
    except OSError as error:
        return Folder(refusal=f"A file in it cannot be read: {error.strerror}.")
