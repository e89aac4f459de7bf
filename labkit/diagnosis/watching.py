"""Faults that show in one run of the unedited code: find the expression where each begins."""

import ast
from typing import Any

import numpy as np

from labkit.checking.answer import Attempt
from labkit.checking.sheet import Case
from labkit.diagnosis.adjustments import is_numeric
from labkit.diagnosis.program import called_name
from labkit.diagnosis.sandbox import Sandbox
from labkit.findings import Array
from labkit.probes.values import plain, same

# A difference this much smaller than a large operand has only a few digits left.
CANCELLED, LARGE = 1e-10, 1e6
_VANISHING = ("exp", "det", "prod", "pow", "power", "pdf", "softmax")


def where_precision_is_lost(sandbox: Sandbox, case: Case) -> ast.AST | None:
    """The first expression to overflow, to underflow to 0, or to cancel nearly all its digits."""
    found: list[ast.AST] = []
    sizes: dict[ast.AST, Array] = {}

    def watch(node: ast.AST, value: Any) -> None:
        array = plain(value) if is_numeric(value) and type(value) is not int else None
        if not found and isinstance(array, np.ndarray) and array.size:
            sizes[node] = np.abs(array)
            if isinstance(node, ast.Call | ast.BinOp) and _loses_precision(node, sizes):
                found.append(node)

    run = sandbox.run(case, observer=watch)
    if found and sandbox.program.home[found[0]].own:
        return found[0]
    return run.stopped_at if isinstance(run.error, OverflowError) else None


def _loses_precision(node: ast.Call | ast.BinOp, sizes: dict[ast.AST, Array]) -> bool:
    size = sizes[node]
    if np.isinf(size).any():
        return True
    rows = size.max(axis=-1) if size.ndim > 1 else size
    has_vanished = bool(rows.min() < np.finfo(float).tiny)
    if isinstance(node, ast.Call):
        return has_vanished and called_name(node) in _VANISHING
    left, right = (sizes.get(side, np.ones(1)) for side in (node.left, node.right))
    if isinstance(node.op, ast.Sub):
        return bool(size.max() < CANCELLED * left.max() and left.max() > LARGE)
    is_product = isinstance(node.op, ast.Pow | ast.Mult | ast.Div)
    return has_vanished and is_product and bool(left.all() and right.all())


def where_gradient_is_cut(sandbox: Sandbox, case: Case) -> ast.AST | None:
    """The first expression that makes a plain value out of one that autograd was following."""
    followed: set[ast.AST] = set()
    found: list[ast.AST] = []

    def watch(node: ast.AST, value: Any) -> None:
        if getattr(value, "requires_grad", False):
            followed.add(node)
        elif called_name(node) in (
            "tensor",
            "Tensor",
            "float",
            "item",
            "detach",
            "numpy",
            "tolist",
        ):
            found.extend([node] if followed.intersection(ast.walk(node)) else [])

    sandbox.run(case, observer=watch)
    own = [node for node in found if sandbox.program.home[node].own]
    return own[0] if len(set(map(sandbox.program.statement_of, own))) == 1 else None


def where_input_is_used(sandbox: Sandbox, case: Case, name: str) -> ast.AST | None:
    """The statement that computes with a plain number that is passed in, if only one does."""
    scene, program = sandbox.run(case).scene, sandbox.program
    uses = {
        program.statement_of(node)
        for node in program.expressions
        if scene.latest.get(node) is scene.inputs[name]
        and isinstance(program.parent[node], ast.BinOp | ast.Compare | ast.If)
    }
    return uses.pop() if len(uses) == 1 else None


def where_input_is_changed(sandbox: Sandbox, case: Case, name: str) -> ast.AST | None:
    """The statement that first writes into an argument."""
    untouched: list[ast.AST] = []
    original = plain(sandbox.argument(case.inputs[name]))

    def watch(node: ast.AST, _: Any) -> None:
        if same(plain(sandbox.inputs[name]), original):
            untouched.append(node)

    sandbox.run(case, observer=watch)
    is_changed = not same(plain(sandbox.inputs[name]), original)
    return sandbox.program.statement_of(untouched[-1]) if is_changed and untouched else None


def is_lost(attempt: Attempt) -> bool:
    """Whether a result overflowed or is nan, as far as can be told without the source."""
    if attempt.reading is None:
        return attempt.error is not None and attempt.error.type == "OverflowError"
    return not all(np.isfinite(value).all() for value in attempt.reading.values())
