"""A lab's marks, regrouped by exercise and by mistake."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.records.marks import LabMarks, Mark
from grader.running import NOT_LOADED, Explanation

_UNNAMED = Explanation("", "A test failed without naming a mistake.")
_UNTIMED = "late, says Canvas, but with no time and so no penalty"


@dataclass
class ExerciseResults:
    """`scores` is by student. `passed` has, for each test, the students who got all its marks."""

    notebook: str
    name: str
    points: dict[str, float] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    awaiting: set[str] = field(default_factory=set)
    passed: dict[str, set[str]] = field(default_factory=dict)
    measures: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def passed_all(self) -> set[str]:
        return set.intersection(*self.passed.values())


@dataclass
class SharedMistake:
    """`messages` has what each student who made the mistake was told."""

    exercise: ExerciseResults
    code: str
    messages: dict[str, str] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return len(self.messages)

    @property
    def variants(self) -> list[tuple[str, list[str]]]:
        """Each message with its students, commonest first: one code can cover several slips."""
        told = defaultdict(list)
        for student, message in self.messages.items():
            told[message].append(student)
        return sorted(told.items(), key=lambda variant: -len(variant[1]))


def mark_bars(marks: Iterable[float], maximum: float) -> dict[str, int]:
    """Counts by tenths of the maximum, with full marks apart."""
    counts = Counter(min(10, int(10 * mark / (maximum or 1) + 1e-9)) for mark in marks)
    return {f"{10 * i}–{10 * i + 9}" if i < 10 else "100": counts[i] for i in range(11)}


class ClassResults:
    """`scores` are the exported marks. `graded` also has the work that awaits a manual mark."""

    def __init__(self, marks: LabMarks) -> None:
        everyone = marks.students.items()
        self.scores = {s: mark.score for s, mark in everyone if mark.score is not None}
        self.graded = {student: mark for student, mark in everyone if mark.cells}
        self.absent = [student for student, mark in everyone if not mark.status]
        self.attention = defaultdict(list)
        self.exercises: dict[tuple[str, str], ExerciseResults] = {}
        self.mistakes: dict[tuple[str, str, str], SharedMistake] = {}
        self.not_loaded: set[str] = set()
        for student, mark in everyone:
            for reason in filter(None, [mark.withheld, *mark.concerns] if mark.status else []):
                self.attention[reason].append(student)
            if mark.late_with_no_time:
                self.attention[_UNTIMED].append(student)
            self._add(student, mark)

    def _add(self, student: str, mark: Mark) -> None:
        findings: dict[tuple[str, str], list[Explanation]] = defaultdict(list)
        for key in mark.verdicts | mark.cells:
            cell, verdict = mark.cells[key], mark.verdicts.get(key)
            notebook, _, name = key.partition("/")
            place = notebook, verdict.exercise if verdict else name
            exercise = self.exercises.setdefault(place, ExerciseResults(*place))
            exercise.points[name] = cell.points
            exercise.scores[student] += cell.score
            exercise.awaiting.update([student] * cell.awaiting)
            if verdict:
                full = cell.score - cell.extra >= cell.points - 1e-9
                exercise.passed.setdefault(name, set()).update([student] * full)
                for measure, value in verdict.measures.items():
                    exercise.measures[measure][student] = value
                if not (full or cell.awaiting or cell.auto == cell.points):
                    findings[place] += verdict.findings
        for place, found in findings.items():
            # Beside a named mistake, a message with no code is only a remark on it.
            for finding in [f for f in found if f.code] or found or [_UNNAMED]:
                new = SharedMistake(self.exercises[place], finding.code)
                mistake = self.mistakes.setdefault((*place, finding.code or finding.message), new)
                mistake.messages.setdefault(student, finding.message)
                if finding.code in NOT_LOADED:
                    self.not_loaded.add(student)
