"""A course folder: its configuration, its nbgrader directories and its gradebook."""

import logging
import os
import stat
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from filelock import FileLock, Timeout
from nbgrader.api import Gradebook
from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Application, Config
from tzlocal import get_localzone

from grader.course.database import gradebook_url, open_gradebook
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
    def load(cls, folder: Path | str = ".", isolated: bool = False) -> Self:
        """The course that nbgrader finds when it is run in `folder`.

        An `isolated` course ignores Jupyter's own configuration, which may name a real gradebook.
        """
        here = Path(folder).resolve()
        if not here.is_dir():
            raise UserError(f"There is no folder {here}.")
        _announce(here)
        # nbgrader would go on without a file that it cannot read, and so with other settings.
        app = NbGrader(raise_config_file_errors=True, log=logging.Logger(__name__, logging.ERROR))
        try:
            with chdir(here):
                if not isolated:
                    app.load_config_file()
                coursedir = CourseDirectory(config=app.config)
                if coursedir.root != str(here) or isolated:
                    Application.load_config_file(app, CONFIG_FILE, coursedir.root)
                    coursedir = CourseDirectory(config=app.config)
                is_course = "root" in app.config.CourseDirectory or (here / CONFIG_FILE).is_file()
                app.config.CourseDirectory.root = coursedir.root
        except Exception as error:
            files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
            where = next((f for f in files if f.endswith("_config.py")), CONFIG_FILE)
            raise UserError(f"{where}: {type(error).__name__}: {error}") from error
        if not is_course:
            raise UserError(
                f"{here} is not a course folder: it has no {CONFIG_FILE}. "
                "Change to your course's folder, or make one with `grader init DIR`."
            )
        return cls(app.config, coursedir)

    @property
    def root(self) -> Path:
        return Path(self.coursedir.root)

    @property
    def cache(self) -> Path:
        """Where the grader keeps what it can work out again. Safe to delete."""
        return self.root / ".grader"

    @property
    def zone(self) -> ZoneInfo:
        """The zone of times that name none: formgrader's, or the exchange's, or this computer's."""
        name = self.config.NbGraderAPI.get("timezone") or self.config.Exchange.get("timezone")
        try:
            return ZoneInfo(name) if name else get_localzone()
        except (ZoneInfoNotFoundError, ValueError) as error:
            raise UserError(
                f"I do not know the time zone {name or 'of this computer'}. In {CONFIG_FILE}, "
                'write for instance: c.NbGraderAPI.timezone = "Europe/London"'
            ) from error

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """The folder of `step`: source, release, submitted, autograded or feedback."""
        directory = getattr(self.coursedir, f"{step}_directory")
        return Path(self.coursedir.format_path(directory, student, lab))

    def write(self, step: str, lab: str, student: str, files: Files) -> None:
        """Make a folder hold just `files`, with the permissions that nbgrader would give."""
        folder = self.folder(step, lab, student)
        shared = self.coursedir.groupshared
        # Windows cannot replace a file that is read-only.
        locked = step == "autograded" and os.name == "posix"
        write_folder(folder, files, 0o664 if shared else 0o444 if locked else 0o644)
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
        """The students who have a folder for `lab` under submitted/, or may have one."""
        return _matches(self.folder("submitted", lab, _ANY))

    def students_to_grade(self, lab: str, pattern: str = "") -> list[str]:
        """All, or those who match `pattern`, but for nbgrader's `student_id_exclude`."""
        chosen = named(self.students(lab), pattern or "*")
        return [s for s in chosen if s not in self.coursedir.student_id_exclude.split(",")]

    @contextmanager
    def gradebook(self) -> Iterator[Gradebook]:
        """The gradebook, created if need be. It waits for whoever holds the database."""
        url = gradebook_url(self.coursedir)
        with open_gradebook(url, self.coursedir.course_id) as gradebook:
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


def named(names: list[str], pattern: str) -> list[str]:
    """The names that one of nbgrader's arguments stands for, as it is or as a pattern."""
    return [name for name in names if name == pattern or fnmatchcase(name, pattern)]


def _announce(root: Path) -> None:
    """Let plugins, hidden packages and rubrics be found in the course folder."""
    os.environ["GRADER_COURSE"] = str(root.resolve())
    sys.path[:] = [str(root), *(entry for entry in sys.path if entry != str(root))]


_ANY = "\0"


def _matches(pattern: Path) -> list[str]:
    """What can stand for _ANY in `pattern`. A glob would pass over what it cannot read."""
    before, after = str(pattern).split(_ANY)
    parent, prefix = os.path.split(before)
    suffix = after.partition(os.sep)[0]
    entries = os.listdir(parent) if os.path.lexists(parent) else []
    names = {entry.removeprefix(prefix).removesuffix(suffix) for entry in entries}
    return sorted(n for n in names if not n.startswith(".") and _may_be_folder(before + n + after))


def _may_be_folder(path: str) -> bool:
    try:
        return not stat.S_ISREG(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True
