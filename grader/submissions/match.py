"""Telling which of the lab's cells each of a student's cells is, from the surest sign down."""

from collections import defaultdict

from rapidfuzz import fuzz, process

from grader.labs import LabCell, LabNotebook
from grader.submissions.names import defines
from grader.submissions.saved import SavedCell

# Per cent of likeness at which a cell with no other sign is taken for an edit of the lab's.
_EDITED = 70

Matches = dict[LabCell, list[SavedCell]]


def match(notebook: LabNotebook, cells: list[SavedCell]) -> Matches:
    """The student's copies of each of the lab's cells, in the student's order."""
    matcher = _Matcher(notebook.cells, cells)
    matcher.by_grade_id()
    matcher.by_text()
    matcher.by_cell_id()
    matcher.by_definition()
    matcher.by_likeness()
    matcher.by_position()
    return {cell: sorted(matcher.matches[cell], key=cells.index) for cell in notebook.cells}


def untouched(saved: SavedCell, cell: LabCell) -> bool:
    return saved.source.strip() == cell.released.strip()


def answer_names(cell: LabCell) -> frozenset[str]:
    """The names that an answer cell is there to define."""
    defined = defines(cell.model) if cell.kind == "code" else frozenset()
    return frozenset({cell.grade_id}) if cell.grade_id in defined else defined


class _Matcher:
    def __init__(self, lab: list[LabCell], saved: list[SavedCell]) -> None:
        self.lab = lab
        self.saved = saved
        self.free = dict.fromkeys(saved)
        self.matches: Matches = {cell: [] for cell in lab}

    def pair(self, saved: SavedCell, cell: LabCell) -> None:
        self.matches[cell].append(saved)
        del self.free[saved]

    def missing(self) -> list[LabCell]:
        return [cell for cell in self.lab if not self.matches[cell]]

    def by_grade_id(self) -> None:
        named = {cell.grade_id: cell for cell in self.lab if cell.grade_id}
        for saved in self.saved:
            if saved.grade_id in named:
                self.pair(saved, named[saved.grade_id])

    def by_text(self) -> None:
        alike = defaultdict(list)
        for cell in self.lab:
            alike[cell.released.strip()].append(cell)
        for saved in list(self.free):
            cells = alike[saved.source.strip()]
            cells = [cell for cell in cells if cell.node.id == saved.id] or cells
            # Stubs that read alike, and empty cells, say nothing about which cell they are.
            if not saved.source.strip() or (len(cells) > 1 and cells[0].role == "answer"):
                continue
            if cells:
                self.pair(saved, min(cells, key=lambda cell: len(self.matches[cell])))

    def by_cell_id(self) -> None:
        ids = {cell.node.id: cell for cell in self.lab}
        # Some tools number the cells afresh, and then an id means another cell.
        if any(ids.get(s[0].id, cell) is not cell for cell, s in self.matches.items() if s):
            return
        for saved in list(self.free):
            if saved.id in ids and not self.matches[ids[saved.id]]:
                self.pair(saved, ids[saved.id])

    def by_definition(self) -> None:
        for cell in self.lab:
            if cell.role == "answer" and all(untouched(s, cell) for s in self.matches[cell]):
                for saved in list(self.free):
                    if saved.kind == "code" and defines(saved.source) & answer_names(cell):
                        self.pair(saved, cell)

    def by_likeness(self) -> None:
        for cell in self.missing():
            if cell.role == "answer":
                continue
            texts = {saved: saved.source for saved in self.free if saved.kind == cell.kind}
            best = process.extractOne(cell.released, texts, scorer=fuzz.ratio, score_cutoff=_EDITED)
            if best:
                self.pair(best[2], cell)

    def by_position(self) -> None:
        """An answer with no other sign is the first unknown cell that stands where it stood."""
        for cell in self.missing():
            if cell.role != "answer":
                continue
            above = [s for c in self.lab[: self.lab.index(cell)] for s in self.matches[c][:1]]
            for saved in self.saved[self.saved.index(above[-1]) + 1 if above else 0 :]:
                if saved not in self.free:
                    break
                if saved.kind == cell.kind and saved.source.strip() and not saved.was_test:
                    self.pair(saved, cell)
                    break
