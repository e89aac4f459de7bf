"""The steps into confinement, and those that the mechanisms without namespaces share."""

import _multiprocessing
import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from grader.running.confinement import linux
from grader.running.settings import Settings


class Mechanism:
    """This one confines nothing. A worker makes it, and the steps then run in this order."""

    polled = False  # whether the judge has to watch what namespaces would leave to the kernel

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings = settings
        self.folder = folder  # where the students' scratch folders go

    def enter_spawner(self) -> None:
        """Once, in the process that forks the students' processes."""

    def room(self, scratch: Path, size: int, files: int) -> AbstractContextManager[None]:
        """In the judge: give a scratch folder room for so many bytes and files."""
        return nullcontext()

    def fork(self) -> int:
        return os.fork()

    def most_processes(self) -> int | None:
        """The kernel's limit, which counts all that have the student's user id."""
        return self.settings.processes if self.settings.confine else None

    def enter_student(self, scratch: Path) -> None:
        """In the student's process, before any of the student's code."""


def share_memory_without_files() -> None:
    """multiprocessing keeps its locks in /dev/shm, which only namespaces can make private."""
    import multiprocessing.heap
    import multiprocessing.synchronize

    def semaphore(kind: int, value: int, limit: int, name: str, unlink: bool) -> Any:
        return _multiprocessing.SemLock._rebuild(linux.new_semaphore(value), kind, limit, None)

    package: Any = multiprocessing
    package.synchronize._multiprocessing = SimpleNamespace(SemLock=semaphore)
    package.heap.Arena._dir_candidates = []
    package.context._default_context._default_context = package.get_context("fork")
