"""Deciding what runs, and when, from the names that each cell binds and reads."""

import builtins

from grader.submissions.names import names
from grader.submissions.steps import Step

# Code that uses one of these can read any name without spelling it out.
_DYNAMIC = {"eval", "exec", "globals", "locals", "vars"}


def run_helpers_first(steps: list[Step]) -> list[str]:
    """Repeat, above an answer, the student's cells that it needs and its tests would not yet have.

    Returns the names concerned. Only what would otherwise be a NameError changes.
    """
    late: list[str] = []
    for answer in [step for step in steps if step.role == "answer" and step.matters]:
        start = steps.index(answer)
        end = next((i for i in range(start, len(steps)) if steps[i].role == "test"), len(steps))
        above = {name: s for s in steps[:end] if s.matters for name in names(s.source).binds}
        below = {
            name: step
            for step in reversed(steps[end:])
            if step.matters and step.role != "test" and not step.given
            for name in names(step.source).binds
        }
        if "*" in above:
            continue
        assert answer.cell
        wanted = sorted(names(answer.source).reads | {answer.cell.grade_id})
        seen, needed = set(dir(builtins)), set()
        while wanted:
            name = wanted.pop()
            if name not in seen and (binder := above.get(name) or below.get(name)):
                seen.add(name)
                wanted += sorted(names(binder.source).reads)
                if name not in above:
                    needed.add(binder)
                    late.append(name)
        steps[start:start] = [Step("code", s.source) for s in steps[end:] if s in needed]
    return late


def mark_incidental(steps: list[Step]) -> None:
    """Mark each illustration that is unedited and binds nothing that other code reads."""
    for step in steps:
        step.incidental = bool(step.given and step.cell and step.cell.illustration)
    while needed := _needed(steps):
        needed.incidental = False


def _needed(steps: list[Step]) -> Step | None:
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
