"""A cell of the rebuilt notebook."""

from dataclasses import dataclass

from grader.labs import LabCell
from grader.running import Cell
from grader.submissions.saved import SavedCell


@dataclass(eq=False)
class RebuiltCell:
    kind: str
    source: str
    cell: LabCell | None = None  # the lab's cell that it stands for; None if it was added
    saved: SavedCell | None = None  # None if the student's notebook has no such cell
    incidental: bool = False  # an illustration that cannot change a mark

    @property
    def role(self) -> str:
        if self.cell:
            return self.cell.role
        return "added" if self.saved else "support"

    @property
    def matters(self) -> bool:
        return self.kind == "code" and not self.incidental

    @property
    def given(self) -> bool:
        """Whether it is the lab's own text, and neither an answer nor a test."""
        cell = self.cell
        return cell is not None and cell.role == "provided" and self.source == cell.node["source"]

    def to_run(self) -> Cell:
        if self.cell is None:
            return Cell(self.source, test=False)
        return Cell(
            self.source,
            test=self.role == "test",
            points=self.cell.points or 0,
            given=self.given,
            model=self.cell.model,
            illustration=self.incidental,
            exercise=self.cell.exercise,
            grade_id=self.cell.grade_id,
        )
