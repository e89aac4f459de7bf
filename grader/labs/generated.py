"""Running the course's `before_release` function, which writes files into source/."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.options import Options

_CALL = """
import pathlib, pkgutil, sys
for folder in sys.argv[2:]:
    pkgutil.resolve_name(sys.argv[1])(pathlib.Path(folder))
"""


def generate(course: Course, folders: Sequence[Path]) -> None:
    """A new process runs it, because formgrader's would keep the modules that it first imported."""
    function = Options.of(course).before_release
    if not (function and folders):
        return
    command = [sys.executable, "-c", _CALL, function, *map(str, folders)]
    done = subprocess.run(command, cwd=course.root, capture_output=True, text=True, check=False)
    if done.returncode:
        raise UserError(f"c.Grader.before_release ({function}) failed:\n{done.stderr.strip()}")
