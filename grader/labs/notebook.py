"""A lab's notebook, cell by cell, in its three versions: source, graded and released."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from nbformat import NotebookNode
from nbgrader import utils

Role = Literal["answer", "test", "task", "provided"]


@dataclass(frozen=True, eq=False)
class LabCell:
    node: NotebookNode  # as nbgrader grades it: no solution, but with hidden tests
    released: str
    model: str  # for an answer cell, its text in the source notebook
    exercise: str  # the grade_id of the answer or task that it belongs to, if any

    @property
    def kind(self) -> str:
        return self.node["cell_type"]

    @cached_property
    def role(self) -> Role:
        return role_of(self.node)

    @cached_property
    def grade_id(self) -> str:
        return self.node.metadata.get("nbgrader", {}).get("grade_id", "")

    @cached_property
    def points(self) -> float | None:
        """None for a cell that carries no marks."""
        marked = utils.is_grade(self.node) or utils.is_task(self.node)
        return float(self.node.metadata.nbgrader["points"]) if marked else None

    @cached_property
    def locked(self) -> bool:
        return utils.is_locked(self.node)

    @cached_property
    def illustration(self) -> bool:
        return self.role == "provided" and "illustration" in self.node.metadata.get("tags", [])


@dataclass(frozen=True, eq=False)
class LabNotebook:
    name: str
    metadata: dict[str, Any]
    cells: list[LabCell]
    released: bytes

    @cached_property
    def exercises(self) -> dict[str, list[LabCell]]:
        """Each exercise's cells that carry marks, in the notebook's order."""
        exercises: dict[str, list[LabCell]] = {c.exercise: [] for c in self.cells if c.exercise}
        for cell in self.cells:
            if cell.points is not None:
                exercises[cell.exercise].append(cell)
        return exercises

    def key(self, cell: LabCell) -> str:
        """Names a cell uniquely within the lab."""
        return f"{self.name}/{cell.grade_id}"


def role_of(cell: NotebookNode) -> Role:
    if utils.is_solution(cell):
        return "answer"
    if utils.is_task(cell):
        return "task"
    return "test" if utils.is_grade(cell) else "provided"


def lab_cells(source: NotebookNode, graded: NotebookNode, released: NotebookNode) -> list[LabCell]:
    answers = filter(utils.is_solution, source.cells)
    models = {cell.metadata.nbgrader["grade_id"]: cell.source for cell in answers}
    shown = {cell.id: cell.source for cell in released.cells}
    cells, code_answer = [], ""
    for node in graded.cells:
        role, exercise = role_of(node), ""
        if role != "provided":
            exercise = node.metadata.nbgrader["grade_id"]
        if role == "answer" and node.cell_type == "code":
            code_answer = exercise
        elif role == "test":
            exercise = code_answer or exercise
        model = models.get(exercise, "") if role == "answer" else ""
        cells.append(LabCell(node, shown.get(node.id, ""), model, exercise))
    return cells
