"""What a pool tells its warm process."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import grader
from grader.running.confinement.view import View
from grader.running.packages import COURSE_VARIABLE, course_packages
from grader.running.settings import Settings

_PASSED_ON = ("HOME", "TMPDIR", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Launch:
    settings: Settings
    student_packages: dict[str, Path]
    hidden_packages: dict[str, Path]
    hidden_paths: list[Path]
    course: str  # where the judge finds the course's own rubrics
    folder: Path  # temporary: the warm process removes it, even if the pool is killed

    @classmethod
    def of(cls, settings: Settings, folder: Path, copy: Path | None) -> "Launch":
        """`copy` stands in for the course folder on a machine that does not have it."""
        found = course_packages(settings, copy)
        student = {name: found[name] for name in settings.student_packages if name in found}
        hidden = {name: found[name] for name in settings.hidden_packages if name in found}
        # An installed grader carries the course template, with its solutions.
        hidden["grader"] = Path(grader.__file__).absolute().parent
        course = str(copy or os.environ.get(COURSE_VARIABLE, ""))
        paths = [Path(path).absolute() for path in (*settings.hidden_paths, course) if path]
        # An environment made in the course's own folder has its `lib` there too.
        paths += [Path(course, name) for name in settings.hidden_packages if course]
        return cls(settings, student, hidden, paths, course, folder)

    def view(self) -> View:
        """Call this in the warm process or below it: it goes by that process's `sys.path`."""
        needed = list(self.student_packages.values())
        return View.plan(needed, self.hidden_packages, [*self.hidden_paths, self.folder])


def environment() -> dict[str, str]:
    """The whole environment of the warm process, and so of every judge and student."""
    searched = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, searched)),
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **dict.fromkeys(_THREADS, "1"),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PIP_NO_INDEX": "1",
        "CUDA_VISIBLE_DEVICES": "",
        "MALLOC_ARENA_MAX": "2",  # each arena takes 64 MB of the address space that is limited
        "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",  # or macOS aborts forked processes
    }
