"""Edits of whole statements: their order, their indentation, and what they assign."""

import ast
from collections.abc import Iterator
from typing import Any

from labkit.diagnosis.edit import Edit
from labkit.diagnosis.program import Program
from labkit.diagnosis.rewrites import ORDER, changed, rewrite, swaps

EXTRA = "extra", "The step {} does not belong here."
OVERWRITES = "overwrites", "{} overwrites the earlier value, where it should build on it."
PILES_UP = "accumulates", "{} builds on the earlier value, where it should replace it."
UPDATE = "operator", "{} updates the value with the wrong operation."
IN_PLACE = "in-place", "{} writes into an existing array, where a new one is needed."
DISCARDED = "discarded", "The result of {} is thrown away: it is neither kept nor returned."
INSIDE = "indentation", "{} is inside the loop or branch, and belongs outside it."
OUTSIDE = "indentation", "{} is outside the loop or branch, and belongs inside it."
NEVER_RESET = "indentation", "{} runs only once, and has to run on every turn of the loop below."
TOO_EARLY = "order", "{} comes too early: a later line needs the value from before it."
TOO_LATE = "order", "{} comes too late: an earlier line needs its result."
LEAVES = "control-flow", "{} is the wrong way out: one ends the loop, the other only this turn."

_UPDATES = (ast.Add, ast.Sub, ast.Mult, ast.Div)
_BLOCKS = (ast.For, ast.While, ast.If, ast.With)


def statement_edits(program: Program) -> Iterator[Edit]:
    for node in program.statements:
        yield from _of_assignment(node)
        if isinstance(node, (ast.FunctionDef, *_BLOCKS)):
            yield from _of_block(node)
    for target in program.home:
        if isinstance(target, ast.Tuple) and isinstance(target.ctx, ast.Store):
            for swapped in swaps(target.elts) if program.home[target].own else ():
                yield rewrite(target, changed(target, elts=swapped), ORDER, 1.3)


def _of_assignment(node: ast.stmt) -> Iterator[Edit]:
    match node:
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            for operation in _UPDATES[:2]:
                yield rewrite(node, ast.AugAssign(target, operation(), value), OVERWRITES, 1.9)
            yield rewrite(node, ast.Pass(), EXTRA, 2.2)
        case ast.AugAssign(target, operation, value):
            yield rewrite(node, ast.Pass(), EXTRA, 1.8)
            yield rewrite(node, ast.Assign([target], value), PILES_UP, 1.8)
            fresh = ast.BinOp(changed(target, ctx=ast.Load()), operation, value)
            yield rewrite(node, ast.Assign([target], fresh), IN_PLACE, 1.4)
            for other in _UPDATES:
                yield rewrite(node, changed(node, op=other()), UPDATE, 1.3)
        case ast.Expr(ast.Constant()):
            pass
        case ast.Expr(value):
            yield rewrite(node, ast.Pass(), EXTRA, 2.0)
            yield rewrite(node, ast.Return(value), DISCARDED, 1.2)
            names = (inner.id for inner in ast.walk(value) if isinstance(inner, ast.Name))
            for name in dict.fromkeys(names):
                kept = ast.Assign([ast.Name(name, ast.Store())], value)
                yield rewrite(node, kept, DISCARDED, 1.3)
        case ast.If():
            yield rewrite(node, ast.Pass(), EXTRA, 2.4)
        case ast.Break() | ast.Continue():
            yield rewrite(node, ast.Pass(), EXTRA, 1.8)
            other_way = ast.Continue() if isinstance(node, ast.Break) else ast.Break()
            yield rewrite(node, other_way, LEAVES, 1.1)
    if isinstance(node, ast.Assign) and isinstance(entry := node.targets[0], ast.Subscript):
        for swapped in swaps(getattr(entry.slice, "elts", [])):
            new = changed(entry, slice=changed(entry.slice, elts=swapped))
            yield rewrite(entry, new, ("index", "{} writes to the wrong place."), 1.6)


def _of_block(node: Any) -> Iterator[Edit]:
    """Move one statement of a block up, down, in or out."""
    body: list[Any] = node.body

    def edit(new: list[ast.stmt], kind: tuple[str, str], cost: float, moved: ast.stmt) -> Edit:
        return rewrite(node, changed(node, body=new), kind, cost, moved)

    for place, statement in enumerate(body):
        before, after = body[:place], body[place + 1 :]
        if isinstance(statement, ast.Assign | ast.AugAssign):
            for distance, other in enumerate(after[:6], 1):
                if _touches(statement, other):
                    later = [*before, *after[:distance], statement, *after[distance:]]
                    yield edit(later, TOO_EARLY, 2.3, statement)
                    sooner = [*before, other, statement, *after[: distance - 1], *after[distance:]]
                    yield from [edit(sooner, TOO_LATE, 2.6, other)] if distance > 1 else []
        if not isinstance(statement, _BLOCKS):
            continue
        inner = statement.body
        for number, moved in enumerate(inner if len(inner) > 1 else []):
            rest = changed(statement, body=[*inner[:number], *inner[number + 1 :]])
            if moved is inner[-1]:
                yield edit([*before, rest, moved, *after], INSIDE, 1.2, moved)
            yield edit([*before, moved, rest, *after], INSIDE, 1.8, moved)
        if after:
            longer = changed(statement, body=[*inner, after[0]])
            yield edit([*before, longer, *after[1:]], OUTSIDE, 1.5, after[0])
        for moved in before:
            if isinstance(moved, ast.Assign):
                longer = changed(statement, body=[moved, *inner])
                yield edit([*before, longer, *after], NEVER_RESET, 1.7, moved)


def _touches(first: ast.stmt, second: ast.stmt) -> bool:
    """Whether the second statement reads what the first assigns."""

    def names(statement: ast.stmt, context: type) -> set[str]:
        found = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        return {node.id for node in found if isinstance(node.ctx, context)}

    return not isinstance(second, ast.Return) and bool(
        names(first, ast.Store) & names(second, ast.Load)
    )
