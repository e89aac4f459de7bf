"""Keeping what a student added to one of the lab's cells, when that cell is restored."""

import ast
import itertools
from collections.abc import Set

from grader.labs import LabCell
from grader.submissions.names import Definition, Import, bound_by, names, statements
from grader.submissions.saved import SavedCell


def additions(saved: SavedCell, cell: LabCell) -> list[str]:
    """The sources of the cells that carry the student's part of an edited cell.

    They run after the lab's own version, so a failure in them cannot undo it.
    """
    if saved.kind != cell.kind:
        return []
    if cell.kind != "code":
        before, original, after = saved.source.partition(cell.released.strip() or "\0")
        return [f"{before}\n\n{after}".strip()] if original else []

    original_code = {ast.dump(statement) for statement in statements(cell.released)}
    added = [s for s in statements(saved.source) if ast.dump(s) not in original_code]
    if cell.role == "test":
        added = [s for s in added if isinstance(s, Import | Definition)]
    given = names(cell.released).binds - {"*"}
    new = [s for s in added if isinstance(s, Import) or not bound_by(s) & given]
    if len(new) < len(added) and not cell.locked:
        # The student changed a value that they were free to change, and later lines may use it.
        return [saved.source]
    # An import stands alone, so that a package which is not installed takes nothing with it.
    groups = itertools.groupby(new, key=lambda s: s if isinstance(s, Import) else None)
    return ["\n".join(map(ast.unparse, group)) for _, group in groups]


def scaffolding(cell: LabCell, taken: Set[str]) -> str:
    """What a blank answer cell provides apart from the names in `taken`."""
    bound = {statement: bound_by(statement) for statement in statements(cell.released)}
    return "\n".join(ast.unparse(s) for s, binds in bound.items() if binds and not binds & taken)


def same_code(one: str, other: str) -> bool:
    """Whether two cells differ in comments and layout at most."""
    return list(map(ast.dump, statements(one))) == list(map(ast.dump, statements(other)))
