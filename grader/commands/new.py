"""`grader new`: a small working lab to edit."""

import os

from grader.course import Course
from grader.course.creating import create_lab


def run(lab: str) -> int:
    files = create_lab(Course.load(), lab)
    print("Made", *(f"  {os.path.relpath(path)}" for path in files), sep="\n")
    print(f"Edit the notebook and its rubric, then run: grader release {lab}")
    return 0
