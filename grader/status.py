"""Where each submission stands. Only the marks of a "graded" submission may be used."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from grader.course import Course
from grader.running import Finding


class Verdict(NamedTuple):
    """What one test said. Its score is in the gradebook."""

    grade_id: str
    exercise: str
    findings: list[Finding]
    measures: dict[str, float]


@dataclass(frozen=True)
class Status:
    state: Literal["graded", "not graded", "pending"]
    reason: str = ""
    notes: list[str] = field(default_factory=list)
    tests: list[Verdict] = field(default_factory=list)


def statuses(course: Course, lab: str) -> dict[str, Status]:
    """The status of every student who has a folder for `lab` under submitted/."""
    return {student: Status("pending", "never graded") for student in course.students(lab)}
