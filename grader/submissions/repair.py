"""Rebuilding a submission on the lab's notebook.

The lab gives the order, the tests and the provided cells. The student gives the answers and
the cells that they added, each of which stays below the cell that it followed.
"""

from collections import defaultdict
from difflib import SequenceMatcher

from grader.labs import LabCell, LabNotebook
from grader.submissions.dependencies import mark_incidental
from grader.submissions.edits import additions, same_code, scaffolding
from grader.submissions.match import answer_names, match, untouched
from grader.submissions.names import defines, names
from grader.submissions.saved import SavedCell
from grader.submissions.steps import RebuiltCell

# The first cell of a standalone notebook has this line. It is left out, since its files are here.
UNPACKING_MARK = "# This cell unpacks the lab's files."

_NOTES = {
    "metadata": "The cells had lost their grading labels, and were recognised by their content.",
    "missing": "Missing, and put back: {}.",
    "edited": "Not as in the lab, and put back as it is there, with your additions kept: {}.",
    "moved": "Out of order, and put back in place: {}.",
    "copied": "There more than once, and graded as the notebook runs from top to bottom: {}.",
    "retyped": "Changed to another kind of cell, and changed back: {}.",
    "elsewhere": "Answered outside its own cell, and graded from there: {}.",
}


def repair(notebook: LabNotebook, cells: list[SavedCell]) -> tuple[list[RebuiltCell], list[str]]:
    """The rebuilt notebook, and what had to be repaired, in words for the student."""
    return _Repair(notebook, [cell for cell in cells if not unpacks(cell)]).rebuild()


def unpacks(cell: SavedCell) -> bool:
    return UNPACKING_MARK in cell.source


class _Repair:
    def __init__(self, notebook: LabNotebook, cells: list[SavedCell]) -> None:
        self.notebook = notebook
        self.cells = cells
        self.matches = match(notebook, cells)
        self.origin = {saved: cell for cell, copies in self.matches.items() for saved in copies}
        self.chosen = {c: self.choose(c) for c in notebook.cells if self.matches[c]}
        self.repairs: dict[str, list[str]] = defaultdict(list)

    def rebuild(self) -> tuple[list[RebuiltCell], list[str]]:
        if self.origin and not any(saved.grade_id for saved in self.cells):
            self.repairs["metadata"] = []
        added = self.added_cells()
        steps = added[None]
        for cell in self.notebook.cells:
            steps += self.answer(cell) if cell.role == "answer" else self.restore(cell)
            steps += added[cell]
        mark_incidental(steps)
        notes = [_NOTES[k].format(", ".join(dict.fromkeys(v))) for k, v in self.repairs.items()]
        return steps, notes

    def note(self, kind: str, cell: LabCell) -> None:
        """Prose and illustrations carry no marks, so repairs to them are not worth a note."""
        if cell.role != "provided":
            self.repairs[kind].append(f"`{cell.grade_id}`")
        elif cell.kind == "code" and not cell.illustration:
            self.repairs[kind].append("a provided cell")

    def choose(self, cell: LabCell) -> SavedCell:
        """Among copies, the one that stands for the cell."""
        copies = self.matches[cell]
        if cell.role == "provided" or len(copies) == 1:
            return copies[0]
        if cell.role == "answer":
            tests = [self.matches[c] for c in self.notebook.exercises[cell.exercise]]
            end = next((self.cells.index(t[-1]) for t in tests if t), len(self.cells))
            copies = [c for c in copies if not untouched(c, cell)] or copies
            copies = [c for c in copies if c.kind == cell.kind] or copies
            copies = [c for c in copies if defines(c.source) & answer_names(cell)] or copies
            copies = [c for c in copies if self.cells.index(c) <= end] or copies
        return copies[-1]

    def added_cells(self) -> dict[LabCell | None, list[RebuiltCell]]:
        """The student's own cells, under the last of the lab's cells that is still in order."""
        chosen = {saved: cell for cell, saved in self.chosen.items()}
        theirs = [chosen[saved] for saved in self.cells if saved in chosen]
        blocks = SequenceMatcher(None, theirs, self.notebook.cells, False).get_matching_blocks()
        in_order = {cell for start, _, size in blocks for cell in theirs[start : start + size]}

        added: dict[LabCell | None, list[RebuiltCell]] = defaultdict(list)
        above = None
        for saved in self.cells:
            if saved not in chosen:
                added[above] += self.extra(saved)
            elif chosen[saved] in in_order:
                above = chosen[saved]
            else:
                self.note("moved", chosen[saved])
        return added

    def extra(self, saved: SavedCell) -> list[RebuiltCell]:
        """What to keep of a cell that stands for none of the lab's."""
        cell = self.origin.get(saved)
        if cell is None:
            # A test that the lab no longer has comes from an earlier release.
            keep = bool(saved.source.strip()) and not saved.was_test
        elif cell.role == "provided":
            keep = cell.kind == "code" or not untouched(saved, cell)
        else:
            if saved.grade_id == self.chosen[cell].grade_id:
                self.note("copied", cell)
            keep = not untouched(saved, cell)
            if keep and cell.role != "answer":
                return self.additions(saved, cell)
        return [RebuiltCell(saved.kind, saved.source, saved=saved)] if keep else []

    def answer(self, cell: LabCell) -> list[RebuiltCell]:
        saved = self.chosen.get(cell)
        if saved and not untouched(saved, cell):
            step = RebuiltCell(cell.kind, saved.source, cell, saved)
            if saved.kind != cell.kind:
                self.note("retyped", cell)
            if not any(untouched(copy, cell) for copy in self.matches[cell]):
                return [step]
            if not saved.grade_id:
                self.note("elsewhere", cell)
            support = self.scaffolding(cell)
            return [RebuiltCell("code", support), step] if support else [step]

        if answer_names(cell) and answer_names(cell) <= self.bound_by_student():
            # The stub would replace the definition that another of their cells holds.
            self.note("elsewhere", cell)
            source = f"# Answered in another cell.\n{self.scaffolding(cell)}"
            return [RebuiltCell("code", source, cell, saved)]
        if saved is None:
            self.note("missing", cell)
        return [RebuiltCell(cell.kind, cell.released, cell, saved)]

    def restore(self, cell: LabCell) -> list[RebuiltCell]:
        saved = self.chosen.get(cell)
        step = RebuiltCell(cell.kind, cell.node["source"], cell, saved)
        if saved is None:
            self.note("missing", cell)
        elif untouched(saved, cell):
            if saved.kind != cell.kind:
                self.note("retyped", cell)
        elif cell.illustration and saved.kind == cell.kind == "code":
            if not same_code(saved.source, cell.released):
                step.source = saved.source
        else:
            if cell.locked:
                self.note("edited", cell)
            extras = self.additions(saved, cell)
            return [*extras, step] if cell.role == "test" else [step, *extras]
        return [step]

    def additions(self, saved: SavedCell, cell: LabCell) -> list[RebuiltCell]:
        return [RebuiltCell(cell.kind, source, saved=saved) for source in additions(saved, cell)]

    def scaffolding(self, cell: LabCell) -> str:
        taken = answer_names(cell) | self.bound_by_student()
        return scaffolding(cell, taken) if cell.kind == "code" else ""

    def bound_by_student(self) -> set[str]:
        bound: set[str] = set()
        for saved in self.cells:
            cell = self.origin.get(saved)
            if saved.kind == "code" and not (cell and untouched(saved, cell)):
                given = names(cell.released).binds if cell else frozenset()
                own = answer_names(cell) if cell and cell.role == "answer" else frozenset()
                bound |= defines(saved.source) - (given - own)
        return bound
