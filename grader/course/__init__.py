"""A course folder: its configuration, its nbgrader directories and its gradebook."""

import glob
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from grader.course.database import open_gradebook
from grader.errors import UserError
from grader.files import Files, write_folder

CONFIG_FILE = "nbgrader_config.py"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Course:
    config: Config
    coursedir: CourseDirectory

    def __post_init__(self) -> None:
        _announce(self.root)

    @classmethod
    def load(cls, folder: Path | str = ".") -> Self:
        root = Path(folder).resolve()
        if not (root / CONFIG_FILE).is_file():
            raise UserError(
                f"{root} is not a course folder: it has no {CONFIG_FILE}. "
                "Change to your course's folder, or make one with `grader init DIR`."
            )
        _announce(root)
        try:
            config = PyFileConfigLoader(CONFIG_FILE, path=str(root)).load_config()
            config.CourseDirectory.setdefault("root", str(root))
            return cls(config, CourseDirectory(config=config))
        except Exception as error:
            raise UserError(f"{root / CONFIG_FILE}: {type(error).__name__}: {error}") from error

    @property
    def root(self) -> Path:
        return Path(self.coursedir.root)

    @property
    def cache(self) -> Path:
        """Where the grader keeps what it can work out again. Safe to delete."""
        return self.root / ".grader"

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """The folder of `step`: source, release, submitted, autograded or feedback."""
        directory = getattr(self.coursedir, f"{step}_directory")
        return Path(self.coursedir.format_path(directory, student, lab))

    def write(self, step: str, lab: str, student: str, files: Files) -> None:
        """Make a folder hold just `files`, with the permissions that nbgrader would give."""
        folder = self.folder(step, lab, student)
        shared = self.coursedir.groupshared
        write_folder(folder, files, 0o664 if shared else 0o444 if step == "autograded" else 0o644)
        if shared and files:
            for path in (folder.parent, folder, *folder.rglob("*/")):
                if path.stat().st_uid == os.getuid():
                    path.chmod(path.stat().st_mode | 0o2770)

    def labs(self) -> list[str]:
        """The labs that have a notebook under source/."""
        found = _matches(self.folder("source", _ANY))
        return [lab for lab in found if any(self.folder("source", lab).glob("*.ipynb"))]

    def find_lab(self, name: str) -> str:
        """The lab that the user means by `name`, which a shell may have completed with a slash."""
        lab, labs = name.rstrip("/"), self.labs()
        if lab not in labs:
            raise UserError(f"There is no lab {lab!r}. The labs are: {', '.join(labs) or 'none'}.")
        return lab

    def students(self, lab: str) -> list[str]:
        """The students who have a folder for `lab` under submitted/."""
        return _matches(self.folder("submitted", lab, _ANY))

    def students_to_grade(self, lab: str) -> list[str]:
        """Those whom nbgrader's `student_id_exclude` does not name."""
        excluded = self.coursedir.student_id_exclude.split(",")
        return [student for student in self.students(lab) if student not in excluded]

    @contextmanager
    def gradebook(self) -> Iterator[Gradebook]:
        """The gradebook, created if need be. It waits for whoever holds the database."""
        with open_gradebook(self.coursedir.db_url, self.coursedir.course_id) as gradebook:
            yield gradebook

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only grader that changes this course. It nests, and dies with the process."""
        self.cache.mkdir(exist_ok=True)
        if not (self.cache / ".gitignore").exists():
            (self.cache / ".gitignore").write_text("*\n")
        lock = FileLock(self.cache / "lock", is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("Waiting for another grader to finish in this course.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


def _announce(root: Path) -> None:
    """Let plugins, hidden packages and rubrics be found in the course folder."""
    os.environ["GRADER_COURSE"] = str(root.resolve())
    sys.path[:] = [str(root), *(entry for entry in sys.path if entry != str(root))]


_ANY = "\0"


def _matches(pattern: Path) -> list[str]:
    """What can stand for _ANY in `pattern` to give an existing folder."""
    before, after = str(pattern).split(_ANY)
    paths = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")
    return sorted(p.removeprefix(before).removesuffix(after) for p in paths if Path(p).is_dir())
