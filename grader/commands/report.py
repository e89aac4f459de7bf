"""`grader report`: how the class did."""

from grader.course import Course
from grader.report import write_report


def run(lab: str) -> int:
    course = Course.load()
    path = write_report(course, course.find_lab(lab))
    print(f"The class report is in {path.relative_to(course.root)}")
    return 0
