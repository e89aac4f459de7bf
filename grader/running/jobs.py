"""What goes into a pool and what comes out."""

from dataclasses import dataclass, field
from typing import Any

Output = dict[str, Any]  # an nbformat output

# The codes of the findings that say why a test found no answer to try.
NOT_LOADED = frozenset({"syntax-error", "did-not-load"})


@dataclass(frozen=True)
class Cell:
    """A code cell. `given` and `model` tell the judge which names are the instructor's."""

    source: str
    test: bool
    points: float = 0
    given: bool = False  # not a test and not an answer, and the text is the instructor's own
    model: str = ""  # an answer cell's model answer: read for its names, never run
    illustration: bool = False  # no answer or test depends on it, so it runs only for its outputs
    exercise: str = ""  # shared by an answer and its tests
    grade_id: str = ""  # tells apart tests that read alike


@dataclass(frozen=True)
class Retry:
    """Another order of cells, and the exercises that may fare better in it."""

    cells: list[Cell]
    exercises: frozenset[str]
    note: str  # for the student, with {} in place of the exercises that did
    judged_only: bool = False  # whether it is just for exercises that have a judged test


@dataclass(frozen=True)
class Job:
    """One submission: its code cells in order, and its working folder by relative path."""

    key: str
    cells: list[Cell]
    files: dict[str, bytes] = field(default_factory=dict)
    given_files: frozenset[str] = frozenset()  # those of `files` that are the instructor's
    retries: list[Retry] = field(default_factory=list)
    passed_at_home: frozenset[str] = frozenset()  # exercises, if the saved outputs are true


@dataclass(frozen=True)
class Explanation:
    """What a test told the student. All but the message may be empty."""

    code: str
    message: str
    example: str = ""  # Python, on one line or several
    line: str = ""  # a line of the student's code
    where: str = ""  # the part of that line which is at fault
    line_number: int = 0  # within its cell, counting from 1


@dataclass
class CellResult:
    """A test has a score or else says why it is unsupported. The student may read the outputs."""

    outputs: list[Output] = field(default_factory=list)
    score: float | None = None
    findings: list[Explanation] = field(default_factory=list)
    measures: dict[str, float] = field(default_factory=dict)
    unsupported: str | None = None
    notes: list[str] = field(default_factory=list)  # limits that this cell hit


@dataclass
class Result:
    """One CellResult for each of the job's cells, or else a fault, which means "not graded".

    A fault is written for the instructor: it may quote a hidden test.
    """

    key: str
    cells: list[CellResult] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    fault: str | None = None
