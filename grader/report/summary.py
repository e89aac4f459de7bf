"""The numbers in the class report."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from nbgrader.api import BaseCell, Grade, Gradebook, Notebook, SubmittedAssignment
from nbgrader.api import SubmittedNotebook as Submitted

from grader.lms.history import History
from grader.records.marks import LabMarks, Mark


@dataclass
class Exercise:
    """`passed` has, for each test, the students who got all its marks."""

    name: str
    notebook: str = ""
    passed: dict[str, set[str]] = field(default_factory=dict)
    measures: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def passed_all(self) -> set[str]:
        return set.intersection(*self.passed.values())


@dataclass
class Mistake:
    """`messages` has what each student who made the mistake was told."""

    exercise: Exercise
    code: str
    messages: dict[str, str] = field(default_factory=dict)

    @property
    def variants(self) -> list[tuple[str, list[str]]]:
        """Each message with its students, commonest first: one code can cover several slips."""
        told = defaultdict(list)
        for student, message in self.messages.items():
            told[message].append(student)
        return sorted(told.items(), key=lambda variant: -len(variant[1]))


@dataclass(frozen=True)
class Summary:
    maximum: float
    graded: dict[str, Mark]
    exercises: list[Exercise]
    mistakes: list[Mistake]
    withheld: dict[str, list[str]]
    unplaced: list[str]
    flagged_late: list[str]
    absent: list[str]


def summarise(gradebook: Gradebook, marks: LabMarks, history: History) -> Summary:
    graded, withheld = {}, defaultdict(list)
    exercises: dict[str, Exercise] = {}
    mistakes: dict[tuple[str, str], Mistake] = {}
    full_marks = _full_marks(gradebook, marks.lab)
    for student, mark in marks.students.items():
        if mark.status and mark.withheld:
            withheld[mark.withheld].append(student)
        if not mark.status or mark.status.state != "graded":
            continue
        graded[student] = mark
        diagnosed = {t.exercise for t in mark.status.tests if any(f.code for f in t.findings)}
        for test in mark.status.tests:
            exercise = exercises.setdefault(test.exercise, Exercise(test.exercise))
            exercise.notebook, full = full_marks[student, test.grade_id]
            exercise.passed.setdefault(test.grade_id, set()).update([student] * full)
            for name, value in test.measures.items():
                if math.isfinite(value):
                    exercise.measures[name][student] = value
            for finding in test.findings if not full else []:
                # Beside a named mistake, a message with no code is only a remark on it.
                if not finding.code and test.exercise in diagnosed:
                    continue
                key = test.exercise, finding.code or finding.message
                mistake = mistakes.setdefault(key, Mistake(exercise, finding.code))
                mistake.messages.setdefault(student, finding.message)
    return Summary(
        marks.maximum,
        graded,
        list(exercises.values()),
        sorted(mistakes.values(), key=lambda mistake: -len(mistake.messages)),
        withheld,
        history.unplaced,
        [s for s in history.flagged_late(graded) if not graded[s].submitted],
        [student for student, mark in marks.students.items() if not mark.status],
    )


def _full_marks(gradebook: Gradebook, lab: str) -> dict[tuple[str, str], tuple[str, bool]]:
    """By student and test: its notebook, and whether it has all its marks, manual ones counted."""
    rows = (
        gradebook.db.query(
            SubmittedAssignment.student_id,
            BaseCell.name,
            Notebook.name,
            Grade.score >= Grade.max_score - 1e-9,
        )
        .select_from(Grade)
        .join(BaseCell, Grade.cell)
        .join(Submitted, Grade.notebook)
        .join(Notebook, Submitted.notebook)
        .join(SubmittedAssignment, Submitted.assignment)
        .filter(SubmittedAssignment.assignment == gradebook.find_assignment(lab))
    )
    return {(student, test): (notebook, bool(full)) for student, test, notebook, full in rows}
