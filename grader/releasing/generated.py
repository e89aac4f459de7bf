"""Running the course's `before_release` function, which writes files into source/."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.course import Course
from grader.course.options import Options
from grader.errors import UserError
from grader.files import digest, holds, write_whole
from grader.labs.lab import Lab
from grader.running import reference_version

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


def generated_before(lab: Lab) -> bool:
    return holds(*_stamp(lab))


def note_generated(lab: Lab) -> None:
    write_whole(*_stamp(lab))


def _stamp(lab: Lab) -> tuple[Path, bytes]:
    """A fingerprint of the function's package and of all that it may read, and where it is kept."""
    package = lab.options.before_release.partition(".")[0]
    settings = replace(lab.options.running, hidden_packages=(package,) if package else ())
    version = digest(lab.version, lab.sources, reference_version(settings))
    return lab.course.cache / f"{lab.name}.generated", version.encode()
