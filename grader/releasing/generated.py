"""Running the course's `before_release` function, which writes files into source/."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from grader.course import Course
from grader.course.options import Options
from grader.errors import UserError

# Of a traceback, the author needs the last line that is in the course's own files.
_CALL = """
import os, pathlib, pkgutil, sys, traceback
try:
    for folder in sys.argv[2:]:
        pkgutil.resolve_name(sys.argv[1])(pathlib.Path(folder))
except Exception as error:
    steps = traceback.extract_tb(error.__traceback__)
    own = [s for s in steps if s.filename.startswith(os.getcwd()) and "-packages" not in s.filename]
    sys.exit("".join(traceback.format_list(own[-1:]) + traceback.format_exception_only(error)))
"""


def generate(course: Course, folders: Sequence[Path]) -> None:
    """A new process runs it, because formgrader's would keep the modules that it first imported."""
    function = Options.of(course).before_release
    if not (function and folders):
        return
    command = [sys.executable, "-X", "utf8", "-c", _CALL, function, *map(str, folders)]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # the kernel has the other core
    done = subprocess.run(
        command, cwd=course.root, env=one_thread, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise UserError(f"c.Grader.before_release ({function}) failed:\n{done.stderr.strip()}")
