"""Other orders in which to run a notebook, for the exercises that lose marks in the lab's order.

A retry counts only if it earns more, so none can harm a notebook. Each names only the exercises
that it could affect, so an ordinary notebook has none.
"""

import builtins
from itertools import takewhile

from grader.running import Cell, Retry
from grader.submissions.dependencies import mark_incidental
from grader.submissions.names import defines, names, reachable, statements
from grader.submissions.repair import unpacks
from grader.submissions.saved import SavedCell
from grader.submissions.steps import RebuiltCell

# Code that uses one of these can change any name without spelling it out.
_DYNAMIC = {"exec", "globals", "setattr", "get_ipython"}
_LATE = "Used above the cell that defines it, so that cell was run first: {names}, for {{}}."
_AS_SAVED = "Graded with the cells in your own order, which earns more: {}."
_AT_THE_END = "Graded as it stands once your whole notebook has run, which earns more: {}."
_AT_THE_LAST_CELL = "Graded without the cells that you added at the end, which earns more: {}."


def retries(steps: list[RebuiltCell], cells: list[SavedCell]) -> list[Retry]:
    rebuilt, saved = [step for step in steps if step.matters], _as_saved(steps, cells)
    tests = [step for step in rebuilt if step.role == "test"]
    everything = frozenset(map(_exercise, tests))
    reordered = _code(saved) != _code(rebuilt)
    # This is the state that a check in the notebook's last cell sees.
    changed = everything if reordered else _changed_below(rebuilt)
    found = [_helpers_first(rebuilt)]
    for ran, note in _endings(saved, steps, cells):
        again = [test.to_run() for test in tests if _exercise(test) in changed]
        found.append(Retry([*map(_without_marks, ran), *again], changed, note, judged_only=True))
    if reordered and sorted(_code(saved)) == sorted(_code(rebuilt)):
        present = {step.cell for step in saved}
        complete = everything - {_exercise(test) for test in tests if test.cell not in present}
        own_order = [(next((t for t in tests if t.cell is s.cell), s)).to_run() for s in saved]
        found.append(Retry(own_order, complete, _AS_SAVED))
    return [retry for retry in found if retry.exercises]


def _endings(
    saved: list[RebuiltCell], steps: list[RebuiltCell], cells: list[SavedCell]
) -> list[tuple[list[RebuiltCell], str]]:
    """The whole notebook, and the part above any scratch cells that follow the lab's last one."""
    last = [step.saved for step in steps if step.cell and step.kind == "code"][-1:]
    scratch = set(takewhile(lambda cell: cell not in last, reversed(cells)))
    above = [step for step in saved if step.saved not in scratch]
    if above and _code(above) != _code(saved):
        return [(saved, _AT_THE_END), (above, _AT_THE_LAST_CELL)]
    return [(saved, _AT_THE_END)]


def _as_saved(steps: list[RebuiltCell], cells: list[SavedCell]) -> list[RebuiltCell]:
    """What the student's own Run All runs, less the illustrations that cannot matter."""
    stands_for = {step.saved: step for step in steps if step.cell}
    saved = []
    for cell in cells:
        step = stands_for.get(cell)
        if cell.kind == "code" and not unpacks(cell) and (step or not cell.was_test):
            unchanged = step and step.given and cell.source.strip() == step.source.strip()
            source = step.source if step and unchanged else cell.source
            saved.append(RebuiltCell("code", source, step.cell if step else None, cell))
    mark_incidental(saved)
    return [step for step in saved if step.matters]


def _code(steps: list[RebuiltCell]) -> list[str]:
    """What runs, with the lab's tests as the student has them."""
    texts = (
        s.cell.released if s.cell and s.source == s.cell.node["source"] else s.source for s in steps
    )
    return [text.strip() for text in texts if statements(text)]


def _without_marks(step: RebuiltCell) -> Cell:
    return Cell(step.source, test=False) if step.role == "test" else step.to_run()


def _exercise(step: RebuiltCell) -> str:
    return step.cell.exercise if step.cell else ""


def _changed_below(steps: list[RebuiltCell]) -> frozenset[str]:
    """The exercises with a test that depends on something which a cell below it changes."""
    code = [step for step in steps if step.role != "test"]
    changed = set()
    for index, test in enumerate(steps):
        if test.role != "test":
            continue
        above = [step.source for step in steps[:index] if step in code]
        used = reachable(above, names(test.source).reads) | {"*"}
        for step in (step for step in steps[index:] if step in code):
            found = names(step.source)
            dynamic = not step.given and (found.reads & _DYNAMIC or found.alters & used)
            if dynamic or _binds_anew(step.source, above) & used:
                changed.add(_exercise(test))
    return frozenset(changed)


def _binds_anew(source: str, above: list[str]) -> frozenset[str]:
    """What a cell binds, apart from the imports that it only repeats."""
    found = names(source)
    repeated = {origin for other in above for origin in names(other).origins}
    replaced = {name for other in above for name in defines(other)}
    return found.binds - ({name for name, _ in found.origins & repeated} - replaced)


def _helpers_first(steps: list[RebuiltCell]) -> Retry:
    """Repeat, above an answer, the student's cells that it needs and that lie below its tests."""
    steps, exercises, helpers = list(steps), set(), set[str]()
    for answer in [step for step in steps if step.role == "answer"]:
        start = steps.index(answer)
        end = next((i for i in range(start, len(steps)) if steps[i].role == "test"), len(steps))
        known = set(dir(builtins)).union(*(names(step.source).binds for step in steps[:end]))
        below = [step for step in steps[end:] if step.role != "test" and not step.given]
        sources = [step.source for step in steps[:end] + below]
        late = reachable(sources, names(answer.source).reads | {_exercise(answer)}) - known
        needed = []
        for step in below:
            if defined := names(step.source).binds & late:
                late -= defined
                helpers |= defined
                needed.append(RebuiltCell("code", step.source))
        if needed:
            steps[start:start] = needed
            exercises.add(_exercise(answer))
    note = _LATE.format(names=", ".join(f"`{name}`" for name in sorted(helpers)))
    return Retry([step.to_run() for step in steps], frozenset(exercises), note)
