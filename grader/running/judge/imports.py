"""`import` in a test. Nothing from the student's folder is ever imported into the judge."""

import builtins
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from grader.running.jobs import Job
from grader.running.judge.outline import Outline
from grader.running.judge.session import Session


class Importer:
    STUDENTS = ("matplotlib.pyplot",)  # the current figure is part of the student's work

    def __init__(self, session: Session, job: Job, outline: Outline, cleanup: ExitStack) -> None:
        self._session, self._job, self._outline, self._cleanup = session, job, outline, cleanup
        self._folder = Path.cwd()
        self._given: Path | None = None

    def __call__(
        self, name: str, scope: Any = None, _: Any = None, members: Any = (), level: int = 0
    ) -> Any:
        members = tuple(members or ())
        root = name.partition(".")[0]
        if {name, *(f"{name}.{member}" for member in members)} & set(self.STUDENTS):
            return self._session.request("import", name, members)
        if self._is_given(root):
            self._unpack_given_files()
        try:
            return builtins.__import__(name, scope, None, members, level)
        except ModuleNotFoundError as error:
            if error.name != root or not self._is_students(root):
                raise
        module = self._session.request("import", name, members)
        for member in set(members) - {"*"}:
            getattr(module, member)  # an ImportError here would count as the course's fault
        # mock.patch("module.name") looks there.
        sys.modules[root] = self._session.request("import", root, ())
        self._cleanup.callback(sys.modules.pop, root, None)
        return module

    def _is_given(self, root: str) -> bool:
        given = {f"{root}.py", f"{root}/__init__.py"} & self._job.given_files
        return bool(given) and not self._is_written(root)

    def _is_written(self, root: str) -> bool:
        return any(f"{root}.py" in cell.model for cell in self._job.cells)

    def _is_students(self, root: str) -> bool:
        there = (self._folder / f"{root}.py").exists() or (self._folder / root).is_dir()
        return there or f"{root}.py" in self._outline.text

    def _unpack_given_files(self) -> None:
        """The copies in the working folder are the student's to overwrite."""
        if self._given:
            return
        outside = tempfile.TemporaryDirectory(dir=self._folder.parent)
        self._given = Path(self._cleanup.enter_context(outside))
        for name in self._job.given_files & self._job.files.keys():
            (self._given / name).parent.mkdir(parents=True, exist_ok=True)
            (self._given / name).write_bytes(self._job.files[name])
        sys.path.append(str(self._given))
        self._cleanup.callback(self._forget_given_modules)

    def _forget_given_modules(self) -> None:
        sys.path.remove(str(self._given))
        sys.path_importer_cache.pop(str(self._given), None)
        roots = {Path(name).parts[0].removesuffix(".py") for name in self._job.given_files}
        for name in [name for name in sys.modules if name.partition(".")[0] in roots]:
            if str(self._given) in str(getattr(sys.modules[name], "__file__", "")):
                del sys.modules[name]
