"""Keeping what a student added to one of the lab's cells, when that cell is restored."""

import ast
import itertools
from collections.abc import Iterator, Set

from rapidfuzz import fuzz, process

from grader.labs import LabCell
from grader.submissions.names import Definition, Import, bound_by, names, statements
from grader.submissions.saved import SavedCell

_REWORDED = 85  # per cent of likeness


def additions(saved: SavedCell, cell: LabCell) -> list[str]:
    """The sources of the cells that carry the student's part of an edited cell.

    They run after the lab's own version, so a failure in them cannot undo it.
    """
    if saved.kind != cell.kind:
        return []
    if cell.kind != "code":
        typed = "\n".join(_typed_lines(saved.source, cell.released)).strip()
        return [typed] if typed else []

    original_code = {ast.dump(statement) for statement in statements(cell.released)}
    added = [s for s in statements(saved.source) if ast.dump(s) not in original_code]
    if cell.role == "test":
        added = [s for s in added if isinstance(s, Import | Definition)]
    given = names(cell.released).binds - {"*"}
    new = [s for s in added if isinstance(s, Import) or not bound_by(s) & given]
    if len(new) < len(added) and not cell.locked:
        # The student changed a value that they were free to change, and later lines may use it.
        return [saved.source]
    # Imports stand apart, so that no other failure takes them with it.
    groups = itertools.groupby(new, key=lambda statement: isinstance(statement, Import))
    return ["\n".join(map(ast.unparse, group)) for _, group in groups]


def _typed_lines(text: str, released: str) -> Iterator[str]:
    """What is new in a text cell. A line that is much like the lab's is an edit, and no answer."""
    original = [line.strip() for line in released.split("\n") if line.strip()]
    for line in text.split("\n"):
        if start := max(filter(line.strip().startswith, original), key=len, default=""):
            if rest := line.strip().removeprefix(start).strip():
                yield rest
        elif not process.extractOne(line, original, scorer=fuzz.ratio, score_cutoff=_REWORDED):
            yield line


def scaffolding(cell: LabCell, taken: Set[str]) -> str:
    """What a blank answer cell provides apart from the names in `taken`."""
    bound = {statement: bound_by(statement) for statement in statements(cell.released)}
    return "\n".join(ast.unparse(s) for s, binds in bound.items() if binds and not binds & taken)


def same_code(one: str, other: str) -> bool:
    """Whether two cells differ in comments and layout at most."""
    return list(map(ast.dump, statements(one))) == list(map(ast.dump, statements(other)))
