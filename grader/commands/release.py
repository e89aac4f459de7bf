"""`grader release`: from source/ to what students get."""

import os
from collections.abc import Sequence

from grader import handout, releasing
from grader.course import Course
from grader.errors import UserError


def run(labs: Sequence[str], check: bool = False) -> int:
    course = Course.load()
    return check_release(course, labs) if check else release(course, labs)


def release(course: Course, labs: Sequence[str] = ()) -> int:
    chosen = _chosen(course, labs)
    releasing.release(course, chosen)
    print(f"Released {', '.join(chosen)}.")
    print(f"Handout: {os.path.relpath(handout.build(course))}")
    if any(course.root.glob("standalone/*.ipynb")):
        print("One-file notebooks, for Colab: standalone/")
    return 0


def check_release(course: Course, labs: Sequence[str] = ()) -> int:
    stale = releasing.out_of_date(course, _chosen(course, labs))
    for path in stale:
        print(f"Out of date: {os.path.relpath(path)}")
    print("Run `grader release`." if stale else "The release is up to date.")
    return int(bool(stale))


def _chosen(course: Course, labs: Sequence[str]) -> list[str]:
    chosen = sorted({course.find_lab(lab) for lab in labs}) or course.labs()
    if not chosen:
        raise UserError(f"There is no notebook under {course.folder('source', '<lab>')}.")
    return chosen
