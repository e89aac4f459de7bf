"""Find the smallest expression that, given a right answer's value, makes the whole answer right.

This places a slip that no small edit mends, such as a formula that was remembered wrongly.
"""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from labkit.diagnosis import pairs
from labkit.diagnosis.adjustments import is_numeric, is_part_of
from labkit.diagnosis.edit import Edit, Scene
from labkit.diagnosis.goal import Goal
from labkit.diagnosis.sandbox import Run
from labkit.diagnosis.steps import Step, Steps
from labkit.rules import Distribution


def smallest_transplant(
    goal: Goal, steps: Steps, right: dict[ast.AST, int], end: float
) -> Edit | None:
    """`right` maps expressions to the steps that they equal. Work stops at the count `end`."""
    cases = sorted(steps.cases, key=lambda case: not goal.before(case).wrong)
    if not cases or not goal.before(cases[0]).wrong:
        return None
    program, before = goal.sandbox.program, goal.before(cases[0])
    trials = {id(each): each for each in [goal.cheapened(cases[0]), *cases]}.values()
    missing = [step for number, step in enumerate(steps.steps) if number not in right.values()]
    # A helper in another cell may have come with the lab, so only its call is in question.
    in_cell = [n for n in program.expressions if program.is_in_answer_cell(n)]
    nodes = [n for n in in_cell if _is_replaceable(before.scene.latest.get(n))]
    nodes += [n for n in in_cell if n is before.stopped_at]
    for node in sorted(nodes, key=lambda node: len(program.upstream(node))):
        for edit in _transplants(goal, before, node, missing, node in right):
            if goal.sandbox.work > end:
                return None
            if not any(goal.run(case, [edit]).wrong for case in trials):
                return edit
    return None


def _transplants(
    goal: Goal, before: Run, node: ast.AST, steps: list[Step], is_right: bool
) -> Iterator[Edit]:
    program, case = goal.sandbox.program, before.scene.case
    shape = _shape_of(before.scene.latest.get(node))
    # Another shape could make a sampler's arrays as large as the square of its draws.
    any_shape = not pairs.has_right_shape(before) and not isinstance(case.rule, Distribution)
    is_in_sum = is_part_of(program, node, ast.Add, ast.Sub)
    at_crash = set(ast.walk(before.stopped_at)) if before.stopped_at else set()
    # An expression that crashes never reaches its hook, so it is taken out.
    rewritten: dict[ast.AST, ast.AST] = {node: ast.Constant(0)} if node is before.stopped_at else {}

    def edit(step: Step, code: str, message: str, make: Callable[[Any, Any], Any]) -> Edit:
        adjustment = partial(_adjust, goal, node, step, make, by_turn)
        return Edit(node, code, message, 0.0, rewritten, {node: adjustment})

    for step in steps:
        theirs = step.values[id(case)].shape
        is_stack = len(theirs) > len(shape) and theirs[len(theirs) - len(shape) :] == shape
        by_turn = is_stack and _is_in_loop(goal, node)
        fits = theirs == shape or by_turn
        if step.is_added and not is_in_sum and not rewritten and (fits or not theirs):
            message = f"{{}} lacks {step.name or 'a term'}."
            yield edit(step, "term-missing", message, lambda old, new: old + new)
            yield edit(step, "term-missing", message, lambda old, new: old - new)
        if isinstance(node, ast.Constant) or (
            is_right and not (shape or isinstance(node, ast.Name))
        ):
            continue
        message = f"{{}} should be {step.name}, and is not." if step.name else WRONG_VALUE
        if fits or (any_shape and (not isinstance(node, ast.Name) or node in at_crash)):
            yield edit(step, "wrong-step", message, lambda _, new: new)
        if fits and is_in_sum:
            yield edit(step, "wrong-step", message, lambda _, new: -new)
        if len(theirs) == 2 and theirs[::-1] == shape != theirs:
            yield edit(step, "wrong-step", message, lambda _, new: new.T)


WRONG_VALUE = "{} does not give the value that is needed here."


def _is_replaceable(value: Any) -> bool:
    return is_numeric(value) or (isinstance(value, list) and all(type(n) is int for n in value))


def _shape_of(value: Any) -> tuple[int, ...]:
    return (len(value),) if isinstance(value, list) else tuple(getattr(value, "shape", ()))


def _is_in_loop(goal: Goal, node: ast.AST) -> bool:
    loops = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp, ast.Lambda)
    return any(isinstance(above, loops) for above in goal.sandbox.program.ancestors(node))


def _adjust(
    goal: Goal,
    node: ast.AST,
    step: Step,
    make: Callable[[Any, Any], Any],
    by_turn: bool,
    old: Any,
    scene: Scene,
) -> Any:
    new = step.values[id(goal.original(scene.case))]
    if by_turn:
        new = new.reshape(-1, *_shape_of(old))[scene.turns.get(node, 0), ...]
    is_plain_number = type(old) in (int, float) and not new.ndim
    is_index = isinstance(old, int | list) or "int" in str(getattr(old, "dtype", ""))
    new = new.astype(int) if is_index and (new == new.round()).all() else new
    return make(old, new.item() if is_plain_number else goal.sandbox.argument(new))
