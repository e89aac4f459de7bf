"""Faults that show in one run of the unedited code: find the expression where each begins."""

import ast
import math
from typing import Any

import numpy as np

from labkit.checking.answer import Attempt
from labkit.checking.sheet import Case
from labkit.diagnosis.adjustments import is_numeric
from labkit.diagnosis.program import called_name
from labkit.diagnosis.sandbox import Sandbox
from labkit.probes.values import plain, same

# A difference this much smaller than its operands has only a few digits left.
CANCELLED = 1e-10


def where_precision_is_lost(sandbox: Sandbox, case: Case) -> ast.AST | None:
    """The first expression to overflow, to underflow to 0, or to cancel nearly all its digits."""
    found: list[ast.AST] = []
    largest: dict[ast.AST, float] = {}

    def watch(node: ast.AST, value: Any) -> None:
        array = plain(value) if is_numeric(value) and type(value) is not int else None
        if found or not isinstance(array, np.ndarray) or not array.size:
            return
        sizes = np.abs(array)
        largest[node] = float(sizes.max())
        operation = getattr(node, "op", None)
        can_vanish = called_name(node) in ("exp", "det", "prod", "pow", "power", "pdf", "softmax")
        can_vanish |= isinstance(operation, ast.Pow | ast.Mult | ast.Div) and _none_is_zero(node)
        rows = sizes.max(axis=-1) if sizes.ndim > 1 else sizes
        has_vanished = can_vanish and rows.min() < np.finfo(float).tiny
        left = largest.get(getattr(node, "left", node), 0)
        has_cancelled = isinstance(operation, ast.Sub) and largest[node] < CANCELLED * left > 1e-4
        if math.isinf(largest[node]) or has_vanished or has_cancelled:
            found.extend([node] if isinstance(node, ast.Call | ast.BinOp) else [])
        smallest[node] = float(sizes.min())

    def _none_is_zero(node: Any) -> bool:
        return all(smallest.get(side, 1) > 0 for side in (node.left, node.right))

    smallest: dict[ast.AST, float] = {}
    run = sandbox.run(case, observer=watch)
    own = [node for node in found if sandbox.program.home[node].own]
    return own[0] if own else run.stopped_at if isinstance(run.error, OverflowError) else None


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
