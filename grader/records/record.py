"""What the grader remembers about a submission, beyond what nbgrader's tables hold."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Self

from grader.errors import UserError
from grader.running import Explanation

FORMAT = 1


class StoredVerdict(NamedTuple):
    """What one test said. Its score is in the gradebook."""

    grade_id: str
    exercise: str
    findings: list[Explanation]
    measures: dict[str, float]


@dataclass(frozen=True)
class Record:
    """Cells are named by `LabNotebook.key`."""

    submission_version: str
    lab_version: str
    reason: str = ""  # why it is not graded
    fault: bool = False  # the reason is not the student's doing: keep it from them, and try again
    notes: list[str] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)  # for the instructor alone
    by_hand_before: str = ""  # `StoredMarks.by_hand` when the concerns arose
    all_cells: bool = False
    scores: dict[str, float | None] = field(default_factory=dict)
    verdicts: dict[str, StoredVerdict] = field(default_factory=dict)
    unjudged: dict[str, str] = field(default_factory=dict)  # why, for tests that have no score
    set_aside: list[str] = field(default_factory=list)  # the tests that failed the model answer
    answers: dict[str, str] = field(default_factory=dict)  # fingerprints of what each mark is for
    blank: list[str] = field(default_factory=list)  # answer cells left as they were released
    notebooks: dict[str, str] = field(default_factory=dict)  # fingerprints of the autograded files

    def dumps(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @classmethod
    def loads(cls, text: str) -> Self:
        fields = json.loads(text)
        if fields.pop("format") > FORMAT:
            raise UserError("The gradebook was written by a later version of grader. Upgrade.")
        fields["verdicts"] = {
            key: StoredVerdict(grade_id, exercise, [Explanation(**f) for f in findings], measures)
            for key, (grade_id, exercise, findings, measures) in fields["verdicts"].items()
        }
        return cls(**fields)
