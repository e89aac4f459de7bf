"""Deciding which illustrations must run, from the names that each cell binds and reads."""

from grader.submissions.names import names
from grader.submissions.steps import RebuiltCell

# Code that uses one of these can read any name without spelling it out.
_DYNAMIC = {"eval", "exec", "globals", "locals", "vars"}


def mark_incidental(steps: list[RebuiltCell]) -> None:
    """Mark each illustration that is unedited and binds nothing that other code reads."""
    for step in steps:
        step.incidental = bool(step.given and step.cell and step.cell.illustration)
    while needed := _needed(steps):
        needed.incidental = False


def _needed(steps: list[RebuiltCell]) -> RebuiltCell | None:
    running = [step for step in steps if step.matters]
    # A function reads a global when it is called, so a cell below it can matter too.
    in_functions = {name for step in running for name in names(step.source).reads_later}
    dynamic = any(names(s.source).reads & _DYNAMIC for s in running if not s.given)
    read_below: set[str] = set()
    for index, step in reversed(list(enumerate(steps))):
        if step.kind != "code":
            continue
        found = names(step.source)
        if not step.incidental:
            read_below = (read_below - found.binds) | found.reads_now
        elif dynamic or "*" in found.binds:
            return step
        elif wanted := found.binds & (read_below | in_functions):
            imported = {n for s in steps[:index] if s.matters for n in names(s.source).imports}
            if wanted - (found.imports & imported):
                return step
    return None
