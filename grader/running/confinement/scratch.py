"""The only place where a student's process can write."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.files import Files
from grader.running.confinement.mechanism import Mechanism
from grader.running.settings import MEGABYTE, Settings

MAX_FILES = 10_000
BLOCK = 4096


def allowance(files: Files, settings: Settings) -> tuple[int, int]:
    """How many bytes and files a scratch folder that begins with `files` may hold."""
    size = settings.disk_mb * MEGABYTE + sum(len(data) + BLOCK for data in files.values())
    return int(size), MAX_FILES + 2 * len(files)


@contextmanager
def scratch_folder(parent: Path, files: Files, mechanism: Mechanism) -> Iterator[Path]:
    """A folder that holds `tmp`, and `work` with the files."""
    scratch = Path(tempfile.mkdtemp(dir=parent))
    try:
        with mechanism.room(scratch, *allowance(files, mechanism.settings)):
            work = scratch / "work"
            work.mkdir()
            (scratch / "tmp").mkdir()
            for name, data in files.items():
                if Path(name).is_absolute() or ".." in Path(name).parts:
                    raise ValueError(f"the file name {name!r} leaves the working folder")
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                (work / name).write_bytes(data)
            yield scratch
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    """Remove anything, even folders that a student made unreadable or nested very deeply."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        if os.geteuid():
            subprocess.call(["chmod", "-R", "u+rwx", path], stderr=subprocess.DEVNULL)
        subprocess.call(["rm", "-rf", path], stderr=subprocess.DEVNULL)
