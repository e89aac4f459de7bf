"""The only place where a student's process can write."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grader.running.confinement import linux
from grader.running.settings import MEGABYTE, Settings

MAX_FILES = 10_000


@contextlib.contextmanager
def scratch_folder(scratch: Path, files: dict[str, bytes], settings: Settings) -> Iterator[None]:
    """Fill `work`, and make it and `tmp` the judge's working and temporary folders too."""
    work = scratch / "work"
    with contextlib.ExitStack() as stack:
        if settings.confine:
            size = settings.disk_mb * MEGABYTE + sum(len(data) + 4096 for data in files.values())
            linux.mount_memory(scratch, f"size={size:.0f},nr_inodes={MAX_FILES + 2 * len(files)}")
            stack.callback(linux.unmount, scratch)
        for folder in (work, scratch / "tmp"):
            folder.mkdir()
            if not settings.confine:
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
        for name, data in files.items():
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise ValueError(f"the file name {name!r} leaves the working folder")
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_bytes(data)
        tempfile.tempdir = str(scratch / "tmp")
        stack.enter_context(contextlib.chdir(work))
        yield
