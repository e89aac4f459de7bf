"""From what a student handed in to the files that are graded: archives opened, environments not."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

from grader.files import Files
from grader.labs import Lab
from grader.submissions.archives import ARCHIVE_FILE, LINK, Member, open_archive
from grader.submissions.saved import NOTEBOOK_FILE, NotGradable
from grader.submissions.timestamps import TIMESTAMP, UNREADABLE_TIMESTAMP

# These files in a submission are ours, whatever a student sends under their names.
REFUSAL, DRAFT = "not-imported.txt", "moodle-draft.txt"
_RESERVED = {TIMESTAMP, UNREADABLE_TIMESTAMP, REFUSAL, DRAFT}

_MOST_ARCHIVES = 50
# An archive may be this many times larger than a submission, as most of it may be an environment.
_ARCHIVE_ROOM = 10

_ENVIRONMENT = re.compile(
    r"(?P<root>(.*?/)??)(pyvenv\.cfg$|conda-meta/|[^/]+\.dist-info/|node_modules/"
    r"|lib(64)?/(python[\d.]+/)?site-packages/)|(?P<named>(.*?/)??(venv|virtualenv)/)",
    re.IGNORECASE,
)
_MACHINERY = re.compile(
    r"(bin|lib|lib64|libs|library|include|share|etc|scripts|dlls|tools|ssl|man|pkgs|envs"
    r"|conda-meta|node_modules)/",
    re.IGNORECASE,
)


def may_be_work(path: PurePosixPath | str) -> bool:
    return bool(NOTEBOOK_FILE.search(str(path)) or ARCHIVE_FILE.search(str(path)))


def is_reserved(member: Member) -> bool:
    return not _RESERVED.isdisjoint(str(member.path).casefold().split("/"))


class Unpacker:
    """Its methods raise NotGradable for what is too large, or may hold work and cannot be read."""

    def __init__(self, lab: Lab) -> None:
        self.max_bytes = lab.options.submission_mb * 2**20
        self.max_files = lab.options.submission_files
        self.released = {path.name for path in lab.folder.rglob("*")}
        self.other_labs = {
            n: lab.course.folder("source", n) for n in lab.course.labs() if n != lab.name
        }

    @staticmethod
    @lru_cache(maxsize=1)
    def of(lab: Lab) -> "Unpacker":
        """One for the whole class."""
        return Unpacker(lab)

    def unpack(self, sent: Iterable[Member]) -> tuple[Files, list[str]]:
        """The files, with the archives opened, and a sentence for each file that is left out."""
        members = self._opened(sent, [])
        # A zip of the whole handout holds every lab.
        ours = [member for member in members if not self._is_another_labs(member.path)]
        return self.read(ours if _has_notebook(ours) else members)

    def read(self, members: Iterable[Member]) -> tuple[Files, list[str]]:
        """The same, with the archives left as they are."""
        wanted, notes = [], []
        for member in _without_environments(members):
            if member.flaw == LINK or (member.flaw and not may_be_work(member.path)):
                notes.append(f"`{member.path}` {member.flaw}, so it was not read.")
            else:
                wanted.append(member)
        if len(wanted) > self.max_files:
            raise NotGradable(f"It has {len(wanted):,} files, and the limit is {self.max_files:,}.")
        _check_size(wanted, self.max_bytes)
        return {str(member.path): member.read() for member in wanted}, notes

    def _opened(self, sent: Iterable[Member], seen: list[Member]) -> list[Member]:
        """Beside a notebook, an archive with none in it is the student's data, and stays shut."""
        files = {member.path: member for member in _without_environments(sent)}
        alone, room = not _has_notebook(files.values()), int(_ARCHIVE_ROOM * self.max_bytes)
        archives = [
            member
            for path, member in files.items()
            if ARCHIVE_FILE.search(path.name) and member.flaw != LINK
            if path.name not in self.released
        ]
        for archive in archives:
            seen.append(archive)
            if len(seen) > _MOST_ARCHIVES:
                raise NotGradable(f"It has more than {_MOST_ARCHIVES} archives.")
            _check_size(seen, room)
            inner = self._opened(
                (m for m in open_archive(archive, room) if not is_reserved(m)), seen
            )
            if alone or _has_notebook(inner):
                del files[archive.path]
                only = alone and len(archives) == 1
                folder = archive.path.parent if only else archive.path.with_suffix("")
                if folder in files or any(folder / member.path in files for member in inner):
                    folder = archive.path
                files |= {folder / m.path: replace(m, path=folder / m.path) for m in inner}
        return list(files.values())

    def _is_another_labs(self, path: PurePosixPath) -> bool:
        """Whether it is in another lab's folder, and is not a notebook gone astray."""
        notebook = NOTEBOOK_FILE.search(path.name)
        sources = (self.other_labs[part] for part in path.parts[:-1] if part in self.other_labs)
        return any(not notebook or (source / path.name).exists() for source in sources)


def _has_notebook(members: Iterable[Member]) -> bool:
    return any(NOTEBOOK_FILE.search(member.path.name) for member in members)


def _check_size(members: list[Member], max_bytes: float) -> None:
    if (size := sum(member.size for member in members)) > max_bytes:
        largest = max(members, key=lambda member: member.size)
        raise NotGradable(
            f"It holds {size / 2**20:,.0f} MB, and the limit is {max_bytes / 2**20:,g} MB. "
            f"Its largest file is `{largest.path}`."
        )


def _without_environments(members: Iterable[Member]) -> list[Member]:
    """Some students keep their work in an environment's folder. Then only its machinery goes."""
    files = {str(member.path): member for member in members}
    found = filter(None, map(_ENVIRONMENT.match, files))
    for root in sorted({match["named"] or match["root"] for match in found}):
        inside = {name for name in files if name.startswith(root)}
        others = {name for name in inside if not _MACHINERY.match(name, len(root))}
        for name in inside - others if any(map(may_be_work, others)) or not root else inside:
            del files[name]
    return list(files.values())
