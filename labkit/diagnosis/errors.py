"""Explain an exception from the types and shapes of the operands where it was raised."""

import ast
import re
from typing import Any

from labkit.diagnosis.program import Program, called_name
from labkit.diagnosis.rewrites import is_method_call
from labkit.diagnosis.sandbox import Run
from labkit.findings import Finding, listed

LONGEST_ERROR = 160


def explain_error(program: Program, run: Run) -> Finding | None:
    node, error = run.stopped_at, run.error
    if node is None or error is None:
        return None
    if isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store):
        node = program.parent[node]
    if isinstance(error, NameError) and isinstance(node, ast.Name):
        return program.pointing(Finding("raises", _undefined(program, node)), node)
    operands = {
        operand: run.scene.latest[operand]
        for operand in _operands(node)
        if operand in run.scene.latest and not isinstance(operand, ast.Constant)
    }
    facts = [f"{program.quote(operand)} is {described(v)}" for operand, v in operands.items()]
    message = f"Your code stops at {program.quote(node)} with {_one_line(error)}."
    if facts:
        message += f" There, {listed(facts)}."
    rule = _broken_rule(node, error, list(operands.values()))
    return program.pointing(Finding("raises", f"{message} {rule}".strip()), node)


def described(value: Any) -> str:
    kind = "a tensor" if hasattr(value, "detach") else "an array"
    if isinstance(shape := getattr(value, "shape", None), tuple) and hasattr(value, "dtype"):
        entries = next(
            (f" of {t}s" for t in ("integer", "boolean") if t[:3] in str(value.dtype)), ""
        )
        return f"{kind}{entries} with shape {tuple(shape)}" if shape else f"{kind} of one number"
    if type(value) in (int, float):
        return "a plain integer" if type(value) is int else "a plain float"
    if isinstance(value, list | tuple):
        return f"a {'list' if isinstance(value, list) else 'tuple'} of length {len(value)}"
    if value is None:
        return "None"
    return "a function" if callable(value) else f"of type `{type(value).__name__}`"


def _one_line(error: BaseException) -> str:
    text = re.sub(" at 0x[0-9a-f]+", "", str(error).strip().partition("\n")[0]).rstrip(".:, ")
    text = text if len(text) <= LONGEST_ERROR else f"{text[:LONGEST_ERROR].rstrip()} …"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _undefined(program: Program, name: ast.Name) -> str:
    if name.id in program.variables(name):
        return f"You read `{name.id}` before any line has given it a value."
    return f"`{name.id}` is never defined: it is not an argument, and nothing sets or imports it."


def _operands(node: Any) -> list[ast.AST]:
    match node:
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            return [left, right]
        case ast.Call(function, arguments, keywords):
            receiver = [function.value] if is_method_call(node) else []  # type: ignore[attr-defined]
            return [*receiver, *arguments, *(keyword.value for keyword in keywords)]
        case ast.Subscript(value, index):
            return [value, *getattr(index, "elts", [index])]
        case ast.Attribute(value) | ast.UnaryOp(_, value) | ast.If(value) | ast.While(value):
            return [value]
        case ast.Assign(_, value) | ast.AugAssign(_, _, value) | ast.For(_, value):
            return [value]
    return []


def _broken_rule(node: ast.AST, error: BaseException, values: list[Any]) -> str:
    """The rule of the language or the library that these operands break, if they plainly do."""
    shapes = [tuple(value.shape) for value in values if hasattr(value, "ndim")]
    if isinstance(node, ast.BinOp) and len(shapes) == 2:
        left, right = shapes
        if not isinstance(node.op, ast.MatMult):
            pairs = zip(left[::-1], right[::-1], strict=False)
            if any(a != b and 1 not in (a, b) for a, b in pairs):
                return "Shapes are lined up from the right, and each pair must agree or hold a 1."
        elif left and right and left[-1] != right[-min(len(right), 2)]:
            return "`@` needs as many columns on its left as there are rows on its right."
    text = str(error)
    if isinstance(error, TypeError) and re.search("must be Tensor, not (float|int)", text):
        return f"torch's `{called_name(node)}` takes tensors only, and not plain numbers."
    if "object is not subscriptable" in text and values and callable(values[0]):
        return "A function is called with round brackets, not square ones."
    return ""
