"""The spawner under its earlier name, until the judge calls `Spawner.start`."""

import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager

from grader.files import Files
from grader.running.processes.spawner import Spawner
from grader.running.processes.student_process import StudentProcess


class Nursery(Spawner):
    @contextmanager
    def student(self, files: Files) -> Iterator[StudentProcess]:
        with self.start(files) as process, chdir(process.folder):
            tempfile.tempdir = str(process.folder.parent / "tmp")
            yield process
