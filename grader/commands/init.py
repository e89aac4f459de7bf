"""`grader init`: a new course."""

import shlex
from pathlib import Path

from grader.course import CONFIG_FILE
from grader.course.creating import create_course


def run(folder: Path) -> int:
    create_course(folder)
    print(f"Made a course in {folder}. The labs are in source/, their rubrics in lib/rubrics/,")
    print(f"and the settings in {CONFIG_FILE}.")
    print(f"Next: cd {shlex.quote(str(folder))} && grader release")
    return 0
