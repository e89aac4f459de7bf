"""A student's process as its judge sees it from outside."""

import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from grader.running.confinement import linux
from grader.running.confinement.mechanism import Mechanism
from grader.running.confinement.scratch import MAX_FILES


@dataclass(frozen=True)
class StudentProcess:
    connection: socket.socket
    pid: int
    folder: Path  # its working folder
    mechanism: Mechanism
    room: tuple[int, int]  # how many bytes and files it may hold

    def as_its_user(self) -> AbstractContextManager[None]:
        """While this lasts, the judge may read what /proc says of the student's processes."""
        if not self.mechanism.polled:
            return nullcontext()
        owner = self.folder.parent.stat()
        return linux.reading_as(owner.st_uid, owner.st_gid)

    def excess(self) -> str | None:
        """Which limit it has passed, of those that the kernel enforces only with namespaces."""
        if not self.mechanism.polled:
            return None
        settings, (size, count) = self.mechanism.settings, self.room
        family = list(_family(self.pid))
        if sum(threads for _, threads in family) > settings.processes:
            return f"started more than {settings.processes} processes and threads"
        with self.as_its_user():
            deleted = {file.st_ino: file for pid, _ in family for file in _deleted_but_open(pid)}
        size -= sum(512 * file.st_blocks for file in deleted.values())
        if not _fits(self.folder.parent, size, count):
            return f"wrote more than {settings.disk_mb} MB or {MAX_FILES:,} files"
        return None


def _family(pid: int) -> Iterator[tuple[int, int]]:
    """A process and its descendants, each with its number of threads. psutil is too slow here."""
    waiting = [pid]
    while waiting:
        threads = glob(f"/proc/{(pid := waiting.pop())}/task/*")
        yield pid, len(threads)
        for thread in threads:
            with suppress(OSError):
                waiting += map(int, Path(thread, "children").read_bytes().split())


def _deleted_but_open(pid: int) -> Iterator[os.stat_result]:
    for descriptor in glob(f"/proc/{pid}/fd/*"):
        with suppress(OSError):
            if not (file := os.stat(descriptor)).st_nlink:
                yield file


def _fits(folder: Path, size: int, count: int) -> bool:
    waiting = [str(folder)]
    while waiting and size >= 0 and count >= 0:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    count -= 1
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    else:
                        with suppress(FileNotFoundError):
                            size -= 512 * entry.stat(follow_symlinks=False).st_blocks
        except (FileNotFoundError, NotADirectoryError):
            pass  # the student's code is still running
        except OSError:
            return False  # a folder that cannot be measured could hold anything
    return size >= 0 and count >= 0
