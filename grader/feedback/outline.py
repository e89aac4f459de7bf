"""Arranging an autograded notebook for its student: each answer with its marks and their reasons.

The lab's prose and provided code are left out, apart from headings and questions.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from grader.feedback.markup import around, number, output_text
from grader.labs import Lab
from grader.records.ledger import CellMark
from grader.records.status import Standing
from grader.running import Explanation

Cell = dict[str, Any]


@dataclass(frozen=True)
class MarkedRequirement:
    name: str
    points: float
    mark: CellMark
    findings: list[Explanation]
    measures: dict[str, float]
    test: Cell | None

    @property
    def score(self) -> float:
        """Without extra credit."""
        return self.mark.score - self.mark.extra

    @property
    def state(self) -> str:
        if self.mark.awaiting:
            return "awaiting"
        if self.score >= self.points - 1e-9 and (self.points or not self.findings):
            return "full"
        return "part" if self.score > 0 else "none"

    @property
    def reasons(self) -> list[Explanation]:
        """What the test said, unless a marker has overruled it, then what the marker did."""
        mark, passed = self.mark, self.mark.auto == self.points
        overruled = mark.manual and self.state == "full" and not passed
        findings, remarks = [] if overruled else self.findings, []
        if self.failed and not findings:
            remarks.append("Your answer did not pass this test.")
        if mark.awaiting:
            remarks.append("Your instructor has yet to mark this.")
        elif mark.manual and self.test and mark.auto not in (None, self.score):
            change = "raised" if self.score > (mark.auto or 0) else "lowered"
            result = "Your answer passed the test" if passed else f"The test gave {mark.auto:g}"
            remarks.append(f"{result}, and your instructor {change} the mark to {self.score:g}.")
        elif mark.manual:
            remarks.append("Your instructor gave this mark.")
        elif not self.test:
            remarks.append("You left this answer blank.")
        if mark.extra:
            change = "added {} as extra credit" if mark.extra > 0 else "took off a further {}"
            remarks.append(f"Your instructor {change.format(number(abs(mark.extra)))}.")
        return findings + [Explanation("", remark) for remark in remarks]

    @property
    def failed(self) -> bool:
        auto = self.mark.auto
        lost = self.state in ("none", "part")
        return bool(self.test) and lost and auto is not None and auto < self.points

    @property
    def errors(self) -> list[str]:
        """What a failed test raised, where no finding has put it better."""
        outputs = self.test["outputs"] if self.test and self.failed and not self.findings else []
        return list(map(output_text, outputs))

    @property
    def text(self) -> str:
        """The reasons as plain text."""
        lines = []
        for finding in self.reasons:
            lines.append(finding.message)
            if finding.line:
                before, where, after = around(finding.line, finding.where)
                place = f"Line {finding.line_number}: " if finding.line_number else "    "
                carets = " " * len(place + before) + "^" * len(where)
                lines += [place + before + where + after, carets.rstrip()]
            lines.append(finding.example)
        return "\n".join(filter(None, lines + self.errors))


@dataclass
class MarkedExercise:
    name: str
    question: str = ""
    answer: Cell | None = None
    comment: str = ""
    requirements: list[MarkedRequirement] = field(default_factory=list)

    @property
    def points(self) -> float:
        return sum(requirement.points for requirement in self.requirements)

    @property
    def score(self) -> float:
        return sum(requirement.score for requirement in self.requirements)

    @property
    def awaiting(self) -> bool:
        return any(requirement.mark.awaiting for requirement in self.requirements)


@dataclass
class NotebookFeedback:
    """For one notebook. `blocks` has its headings, exercises, questions and cells, in order."""

    notebook: str
    title: str = ""
    refusal: str = ""  # why it is not graded, and what to do
    notes: list[str] = field(default_factory=list)
    penalty: float = 0
    blocks: list[tuple[str, Any]] = field(default_factory=list)

    @property
    def exercises(self) -> list[MarkedExercise]:
        return [block for kind, block in self.blocks if kind == "exercise" and block.requirements]

    @property
    def extra(self) -> float:
        return sum(r.mark.extra for exercise in self.exercises for r in exercise.requirements)

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

    @property
    def score(self) -> float:
        return max(0, sum(e.score for e in self.exercises) + self.extra - self.penalty)


def outlines(lab: Lab, student: str, standing: Standing) -> list[NotebookFeedback]:
    """The feedback on each graded notebook of a submission that is not pending."""
    record, marks = standing.record, standing.marks
    assert record
    found = [NotebookFeedback(name, notes=record.notes) for name in lab.graded_names]
    for feedback in found:
        file = f"{feedback.notebook}.ipynb"
        if record.fault:
            # A fault's text may quote a hidden test.
            feedback.refusal = "The grader could not finish, and your instructor can see why."
        elif record.reason:
            feedback.refusal = (
                f"{record.reason}\nSend your notebook, `{file}`, again. Save it in Jupyter, or in "
                "Colab choose File > Download > Download .ipynb, and check that the file opens."
            )
        else:
            path = lab.course.folder("autograded", lab.name, student) / file
            feedback.penalty = marks.penalties.get(feedback.notebook) or 0
            _arrange(feedback, json.loads(path.read_bytes())["cells"], standing)
    return found


def _arrange(feedback: NotebookFeedback, cells: list[Cell], standing: Standing) -> None:
    heading = prose = section = ""
    exercises: dict[str, MarkedExercise] = {}
    for cell in cells:
        ours, written = cell["metadata"]["grader"], cell["cell_type"] == "markdown"
        if ours["role"] == "provided" and written:
            prose = cell["source"]
            headings, section = _split(prose)
            feedback.title = feedback.title or (headings.pop(0) if headings else "")
            heading = headings[-1] if headings else heading
            continue
        blocks: list[tuple[str, Any]] = []
        question = _question(prose) if written and ours["role"] == "added" else ""
        if ours["role"] == "added":
            blocks = [("question", question), ("own", cell)] if question else [("own", cell)]
        elif ours["role"] in ("provided", "support"):
            if shown := [o for o in cell.get("outputs", []) if _is_worth_showing(o)]:
                blocks = [("provided", cell | {"outputs": shown})]
        elif name := ours.get("exercise"):
            if name not in exercises:
                exercises[name] = MarkedExercise(name, section if written else "")
                blocks = [("exercise", exercises[name])]
            _add_to_exercise(exercises[name], feedback.notebook, cell, standing)
        # A heading waits until there is something to go under it.
        if blocks and heading and question[:80] in section:
            feedback.blocks.append(("heading", heading))
            heading = ""
        feedback.blocks += blocks
        prose = section = ""


def _question(prose: str) -> str:
    """The paragraphs of a text cell that ask something, or else its last."""
    paragraphs = re.sub(r"(?s)<details.*?</details>", "", prose).strip().split("\n\n")
    asking = [text for text in paragraphs if text.startswith("**") or "?" in text]
    return "\n\n".join([text for text in asking if not text.startswith("#")] or paragraphs[-1:])


def _split(prose: str) -> tuple[list[str], str]:
    """A text cell's main headings, and what stands under the last."""
    found = [match for match in re.finditer(r"(?ms)^```.*?^```|^##? (.+?)$", prose) if match[1]]
    return [match[1] for match in found], prose[found[-1].end() if found else 0 :].strip()


def _is_worth_showing(output: dict[str, Any]) -> bool:
    """Pictures, and errors other than a stub's. What provided code prints says nothing of marks."""
    if output["output_type"] == "error":
        return output["ename"] != "NotImplementedError"
    return not output.get("metadata") and any(k != "text/plain" for k in output.get("data", {}))


def _add_to_exercise(
    exercise: MarkedExercise, notebook: str, cell: Cell, standing: Standing
) -> None:
    assert standing.record
    ours, grade_id = cell["metadata"]["grader"], cell["metadata"]["nbgrader"]["grade_id"]
    key = f"{notebook}/{grade_id}"
    exercise.comment = standing.marks.comments.get(key, exercise.comment)
    if ours["role"] == "answer":
        exercise.answer = cell
    elif ours["role"] == "task":
        exercise.question = ours["released"]
    if ours["points"] is not None:
        verdict = standing.record.verdicts.get(key)
        exercise.requirements.append(
            MarkedRequirement(
                name=grade_id.removeprefix(f"{exercise.name}-") if verdict else "marked by hand",
                points=ours["points"],
                mark=standing.marks.cells[key],
                findings=verdict.findings if verdict else [],
                measures=verdict.measures if verdict else {},
                test=cell if verdict else None,
            )
        )
