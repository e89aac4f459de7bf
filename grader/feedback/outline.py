"""Arranging an autograded notebook for its student: each answer with its verdicts under it.

The lab's prose and provided code are left out, apart from headings and written questions.
"""

from dataclasses import dataclass, field
from typing import Any

from grader.records.ledger import CellMark, Marks
from grader.records.record import Record
from grader.running import Finding

Cell = dict[str, Any]


@dataclass(frozen=True)
class Requirement:
    name: str
    points: float
    mark: CellMark
    findings: list[Finding]
    measures: dict[str, float]
    test: Cell | None

    @property
    def state(self) -> str:
        if self.mark.awaiting:
            return "awaiting"
        if self.mark.score >= self.points and (self.points or not self.findings):
            return "full"
        return "part" if self.mark.score > 0 else "none"

    @property
    def own_errors(self) -> Cell:
        """The test without what its findings already say."""
        assert self.test
        errors = [o for o in self.test["outputs"] if o["output_type"] == "error"]
        return self.test | {"outputs": [o for o in errors if o["ename"] != "AssertionError"]}


@dataclass
class Exercise:
    name: str
    question: str = ""
    answer: Cell | None = None
    comment: str = ""
    requirements: list[Requirement] = field(default_factory=list)

    @property
    def points(self) -> float:
        return sum(requirement.points for requirement in self.requirements)

    @property
    def score(self) -> float:
        return sum(requirement.mark.score for requirement in self.requirements)

    @property
    def diagnosis(self) -> str:
        """The first thing to mend."""
        failed = (r for r in self.requirements if r.state in ("none", "part"))
        return next((finding.message for r in failed for finding in r.findings), "")

    @property
    def awaiting(self) -> bool:
        return any(requirement.mark.awaiting for requirement in self.requirements)


@dataclass
class Outline:
    title: str = ""
    blocks: list[tuple[str, Any]] = field(default_factory=list)  # heading, exercise, own, provided
    exercises: dict[str, Exercise] = field(default_factory=dict)

    def add(self, kind: str, content: Any) -> None:
        # A heading with nothing under it would only be clutter.
        if kind == "heading" and self.blocks and self.blocks[-1][0] == "heading":
            self.blocks.pop()
        self.blocks.append((kind, content))


def outline(name: str, cells: list[Cell], record: Record, marks: Marks) -> Outline:
    page, prose = Outline(), ""
    for cell in cells:
        ours = cell["metadata"]["grader"]
        if ours["role"] == "added":
            page.add("own", cell)
        elif ours["role"] == "provided" and cell["cell_type"] == "markdown":
            prose = cell["source"]
            _add_headings(page, prose)
        elif ours["role"] in ("provided", "support"):
            if shown := [o for o in cell.get("outputs", []) if _is_worth_showing(o)]:
                page.add("provided", cell | {"outputs": shown})
        else:
            _add_to_exercise(page, name, cell, prose, record, marks)
            prose = ""
    if page.blocks and page.blocks[-1][0] == "heading":
        page.blocks.pop()
    return page


def _add_headings(page: Outline, prose: str) -> None:
    outside_code = "".join(prose.split("```")[::2])
    for line in outside_code.splitlines():
        level, _, text = line.partition(" ")
        if level == "#" and not page.title:
            page.title = text
        elif level in ("#", "##"):
            page.add("heading", text)


def _is_worth_showing(output: dict[str, Any]) -> bool:
    """Pictures, and errors other than a stub's. What provided code prints says nothing of marks."""
    if output["output_type"] == "error":
        return output["ename"] != "NotImplementedError"
    return any(kind != "text/plain" for kind in output.get("data", {}))


def _add_to_exercise(
    page: Outline, notebook: str, cell: Cell, prose: str, record: Record, marks: Marks
) -> None:
    ours, grade_id = cell["metadata"]["grader"], cell["metadata"]["nbgrader"]["grade_id"]
    key, name = f"{notebook}/{grade_id}", ours["exercise"]
    if name not in page.exercises:
        page.exercises[name] = Exercise(name, comment=marks.comments.get(key, ""))
        page.add("exercise", page.exercises[name])
    exercise = page.exercises[name]
    if ours["role"] == "answer":
        exercise.answer = cell
        exercise.question = prose if cell["cell_type"] == "markdown" else ""
    elif ours["role"] == "task":
        exercise.question = ours["released"]
    if ours["points"] is not None:
        verdict = record.verdicts.get(key)
        exercise.requirements.append(
            Requirement(
                name=grade_id.removeprefix(f"{name}-") if verdict else "marked by hand",
                points=ours["points"],
                mark=marks.cells[key],
                findings=verdict.findings if verdict else [],
                measures=verdict.measures if verdict else {},
                test=cell if verdict else None,
            )
        )
