"""Edits that do something more to an expression's value, such as transposing or halving it.

They need no compiling, and only those that suit the value are offered.
"""

import ast
import functools
import operator
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from labkit.diagnosis.edit import Adjustment, Edit, Scene
from labkit.diagnosis.program import Program, called_name

SIGN = "sign", "{} has the wrong sign."
HALF = "factor", "{} is twice what it should be here."
DOUBLE = "factor", "{} is half what it should be here."
FACTOR = "factor", "{} is off by a constant factor."
OFF_BY_ONE = "off-by-one", "{} is off by one."
TRANSPOSE = "transpose", "{} is the wrong way round here: it needs a transpose."
INVERSE = "inverse", "{} stands where its inverse belongs."
RECIPROCAL = "inverse", "{} is upside down: it stands where its reciprocal belongs."
ROOT = "power", "{} stands where its square root belongs."
SQUARE = "power", "{} stands where its square belongs."
LOG = "not-log", "{} stands where its log belongs."
EXP = "log", "{} is a log, and is used here as if it were not."
NO_SUM = "sum", "{} is not added up over an axis that should be gone by here."
AXIS = "axis", "{} does not line up with what it is combined with: it lacks an axis of length 1."
EXTRA_AXIS = "axis", "{} has an axis too many."
DIAGONAL = "diagonal", "{} is a whole matrix, where only its diagonal belongs."
VECTOR = "diagonal", "{} is a vector, where a diagonal matrix belongs."
TRIANGLE = "triangle", "{} is a whole matrix, where only one triangle of it belongs."
FACTORISE = "matrix-factor", "{} is the matrix itself, where a factor of it belongs."
ONE_FACTOR = "matrix-factor", "{} is only a factor of the matrix that belongs here."
NUMBER = "determinant", "{} is a whole matrix, where one number computed from it belongs."
ORDER = "order", "The entries of {} are in the wrong order."
TENSOR = "type", "{} is not a tensor of floats, and one is needed here."
ARRAY = "type", "{} is a Python sequence, where an array is needed."
PLAIN = "type", "{} is not the type of number that is needed here."
UNCALLED = "call", "{} is used without being called."
PICK = "index", "{} holds several things, and only one of them belongs here."
SHARED = "shared-array", "{} is changed in place afterwards, and other code sees the change."
MANY_TRUTHS = "comparison", "{} holds many truth values, where one is needed."
ANY_OR_ALL = "comparison", "The truth values of {} are combined in the wrong way."
NORMALISE = "normalise", "{} is never scaled to the right total or length."


def _library(value: Any) -> Any:
    return sys.modules["torch"] if hasattr(value, "detach") else np


def library_function(name: str, *arguments: Any) -> Callable[[Any], Any]:
    """A function that numpy and torch both have."""
    return lambda value: operator.attrgetter(name)(_library(value))(value, *arguments)


def _transposed(value: Any) -> Any:
    return value.swapaxes(-1, -2)


def _diagonal_matrix(value: Any) -> Any:
    return value[..., None] * _library(value).eye(value.shape[-1])


def _tensor(value: Any) -> Any:
    torch = sys.modules["torch"]
    if isinstance(value, list | tuple) and hasattr(value[0], "detach"):
        return torch.stack(list(value))
    return torch.as_tensor(value).to(torch.get_default_dtype())


Change = tuple[tuple[str, str], float, Callable[[Any], Any]]

# For a whole product, since scaling any one of its factors comes to the same.
_SCALINGS: list[Change] = [
    (SIGN, 1.6, lambda x: -x),
    (HALF, 1.6, lambda x: x / 2),
    (DOUBLE, 1.8, lambda x: x * 2),
    (FACTOR, 3.2, lambda x: x / -2),
    (FACTOR, 3.4, lambda x: x * -2),
    (FACTOR, 4.0, lambda x: x / 4),
    (FACTOR, 4.0, lambda x: x * 4),
]
_CLEARED: Change = (
    ("not-zero", "{} stands where zero belongs."),
    1.7,
    lambda x: 0 * x,
)
_SHIFTS: list[Change] = [
    (OFF_BY_ONE, 2.2, lambda x: x + 1),
    (OFF_BY_ONE, 2.2, lambda x: x - 1),
    (("complement", "{} stands where its complement belongs."), 2.8, lambda x: 1 - x),
]
_OF_NUMBERS: list[Change] = [
    (ROOT, 2.0, lambda x: x**0.5),
    (SQUARE, 2.0, lambda x: x**2),
    (LOG, 2.0, library_function("log")),
    (EXP, 2.6, library_function("exp")),
    (RECIPROCAL, 2.3, lambda x: 1 / x),
    (("absolute-value", "{} can be negative, and its sign should not count."), 4.0, abs),
]
_OF_VECTORS: list[Change] = [
    (AXIS, 2.2, lambda x: x[..., None]),
    (AXIS, 2.4, lambda x: x[..., None, None]),
    (AXIS, 2.4, lambda x: x[..., None, :]),
    (AXIS, 3.2, lambda x: x[None]),
    (NO_SUM, 2.3, lambda x: x.sum(-1)),
    (VECTOR, 2.4, _diagonal_matrix),
    (("product", "The entries of {} are never multiplied together."), 3.4, lambda x: x.prod(-1)),
    (("mean", "The entries of {} are never averaged."), 3.6, lambda x: x.mean(0)),
    (ORDER, 3.4, library_function("flip", (-1,))),
    (PICK, 3.6, lambda x: x[0]),
    (PICK, 3.8, lambda x: x[-1]),
    (EXTRA_AXIS, 3.0, lambda x: x.squeeze(-1)),
    (SHARED, 3.0, lambda x: x + 0),
    (NORMALISE, 3.2, lambda x: x / x.sum(-1)[..., None]),
]
_OF_MATRICES: list[Change] = [
    (TRANSPOSE, 1.4, _transposed),
    (NO_SUM, 2.5, lambda x: x.sum(0)),
    (NO_SUM, 2.8, lambda x: x.sum((-2, -1))),
    (AXIS, 3.0, lambda x: x[:, None]),
    (EXTRA_AXIS, 3.0, lambda x: x.squeeze()),
    (("centre", "{} is never centred."), 3.2, lambda x: x - x.mean(0)),
]
_UNIT_ROWS: Change = NORMALISE, 3.4, lambda x: x / (x**2).sum(-1)[..., None] ** 0.5
_OF_SQUARE_MATRICES: list[Change] = [
    (INVERSE, 1.7, library_function("linalg.inv")),
    (DIAGONAL, 2.6, lambda x: x.diagonal(0, -2, -1)),
    (FACTORISE, 2.6, library_function("linalg.cholesky")),
    (ONE_FACTOR, 3.0, lambda x: x @ _transposed(x)),
    (TRIANGLE, 2.8, library_function("tril")),
    (TRIANGLE, 2.8, library_function("tril", -1)),
    (NUMBER, 3.0, library_function("linalg.det")),
    (NUMBER, 3.2, lambda x: x.diagonal(0, -2, -1).sum(-1)),
]
_OF_SEQUENCES: list[Change] = [
    (PICK, 2.0, lambda x: x[0]),
    (PICK, 2.0, lambda x: x[1]),
    (PICK, 2.6, lambda x: x[-1]),
    (ARRAY, 2.4, np.array),
    (ORDER, 3.0, lambda x: x[::-1]),
]


def adjustments(program: Program, scene: Scene, tensors: bool) -> Iterator[Edit]:
    """The adjustments that suit the values of a run."""
    for node in reversed(program.expressions):
        if node in scene.latest:
            for (code, message), cost, change in _changes(program, node, scene, tensors):
                cost += _naming_cost(program, node)
                # Inside a determinant, an inverse is a roundabout way to change a sign.
                cost += code == "inverse" and "det" in called_name(program.parent[node])
                yield Edit(node, code, message, cost, adjusted={node: _alone(change)})


def _naming_cost(program: Program, node: ast.AST) -> float:
    """A variable may be defined as the student meant, and used wrongly. The use is sure to be."""
    return 0.1 if isinstance(program.parent[node], ast.Assign) else 0.0


def combinations(program: Program, scene: Scene, costs: tuple[float, float]) -> Iterator[Edit]:
    """Edits that bring in a size, an argument or an earlier value that an expression leaves out.

    Only values whose cost lies in the given range are brought in.
    """
    others = [other for other in _other_values(program, scene) if costs[0] < other[1] <= costs[1]]
    for node in reversed(program.expressions):
        value = scene.latest.get(node)
        if not (is_numeric(value) and program.is_in_answer_cell(node)):
            continue
        for description, cost, fetch in others:
            other = fetch(scene)
            if other is value and np.ndim(value):
                continue
            for kind, extra, operation in _operations(program, node, value, other):
                message = f"{{}} {kind[1]} {description}."
                if kind is _REPLACED and description == program.quote(node):
                    message = "{} has been overwritten by now, and its first value is needed here."
                adjusted: dict[ast.AST, Adjustment] = {node: partial(_combine, operation, fetch)}
                extra += _naming_cost(program, node)
                yield Edit(node, kind[0], message, cost + extra, adjusted=adjusted)


def is_numeric(value: Any) -> bool:
    """Whether a value is a number, or an array of them. Truth values are not."""
    is_array = isinstance(getattr(value, "shape", None), tuple)
    return type(value) in (int, float) or (
        is_array and not _is_boolean(getattr(value, "dtype", None))
    )


@functools.cache
def _is_boolean(dtype: Any) -> bool:
    return "bool" in str(dtype)


def is_part_of(program: Program, node: ast.AST, *operators: type) -> bool:
    """Whether a node is an operand of one of these operators."""
    parent = program.parent[node]
    return isinstance(parent, ast.BinOp | ast.UnaryOp) and isinstance(parent.op, operators)


def _is_factor(program: Program, node: ast.AST) -> bool:
    return is_part_of(program, node, ast.Mult, ast.Div, ast.MatMult, ast.USub)


def _changes(program: Program, node: ast.AST, scene: Scene, tensors: bool) -> Iterator[Change]:
    value = scene.latest[node]
    if isinstance(value, list | tuple):
        yield from _OF_SEQUENCES if not isinstance(node, ast.Tuple) else ()
        yield from [(TENSOR, 2.2, _tensor)] if tensors else ()
    elif hasattr(value, "any") and not is_numeric(value):
        user = program.parent[node]
        is_combined = getattr(user, "attr", called_name(user)) in ("any", "all")
        kind = ANY_OR_ALL if is_combined else MANY_TRUTHS
        yield from [(kind, 1.5, lambda x: x.any()), (kind, 1.5, lambda x: x.all())]
        yield (("comparison", "{} picks the opposite of what is needed."), 1.5, operator.invert)
    elif callable(value):
        yield UNCALLED, 1.5, lambda function: function()
    if not is_numeric(value):
        return
    if tensors and not (hasattr(value, "detach") and value.is_floating_point()):
        yield TENSOR, 2.0, _tensor
    yield from () if _is_factor(program, node) else _SCALINGS
    if isinstance(node, ast.Constant):
        return
    yield from (
        [_CLEARED]
        if called_name(node).startswith(("eye", "ones", "empty", "ident", "mean"))
        else []
    )
    yield from () if is_part_of(program, node, ast.Add, ast.Sub) else _SHIFTS
    yield from _OF_NUMBERS
    shape: Any = getattr(value, "shape", ())
    if not shape:
        yield from [(PLAIN, 3.0, int), (PLAIN, 3.0, float)]
        yield from [(AXIS, 3.0, lambda x: x[..., None, None])] if hasattr(value, "ndim") else []
    yield from _OF_VECTORS if shape else ()
    yield from _OF_MATRICES if len(shape) > 1 else ()
    # In `M @ M.T`, scaling the transpose alone is an identity of algebra, and no slip undone.
    is_transpose = getattr(node, "attr", "") in ("T", "mT")
    yield from [_UNIT_ROWS] if len(shape) > 1 and not is_transpose else ()
    yield from _OF_SQUARE_MATRICES if len(shape) > 1 and shape[-1] == shape[-2] else ()


def _alone(change: Callable[[Any], Any]) -> Adjustment:
    return lambda value, _: change(value)


def _combine(operation: Any, fetch: Callable[[Scene], Any], value: Any, scene: Scene) -> Any:
    return operation(value, fetch(scene))


Fetch = Callable[[Scene], Any]


def _other_values(program: Program, scene: Scene) -> Iterator[tuple[str, float, Fetch]]:
    """What else is at hand: its description, how unlikely it is to be left out, and its value."""
    sizes = set()
    read = program.names_used
    for name, whole in scene.inputs.items():
        for item in range(len(whole)) if isinstance(whole, tuple) else [None]:
            fetch = partial(_input, name, item)
            if not is_numeric(value := fetch(scene)):
                continue
            yield f"`{name}`", 3.6 if name in read else 2.4, fetch
            for axis in (-1, 0) if np.ndim(value) else ():
                if value.shape[axis] not in sizes:
                    sizes.add(value.shape[axis])
                    yield "the size of the input", 3.2, partial(_size, fetch, axis)
    for node in program.statements:
        if isinstance(node, ast.Assign) and node.value in scene.latest:
            targets = getattr(node.targets[0], "elts", None)
            for item, target in enumerate(targets) if targets else [(None, node.targets[0])]:
                fetch = partial(_latest, node.value, item)
                is_whole = item is None or isinstance(scene.latest[node.value], tuple)
                if isinstance(target, ast.Name) and is_whole and is_numeric(fetch(scene)):
                    cost = 4.2 if target.id in read or target.id == "_" else 2.4
                    yield f"your `{target.id}`", cost, fetch


def _input(name: str, item: int | None, scene: Scene) -> Any:
    return scene.inputs[name] if item is None else scene.inputs[name][item]


def _size(fetch: Fetch, axis: int, scene: Scene) -> int:
    return int(fetch(scene).shape[axis])


def _latest(node: ast.AST, item: int | None, scene: Scene) -> Any:
    value = scene.latest[node]
    return value if item is None else value[min(item, len(value) - 1)]


_TERM = "term-missing", "lacks a term that involves"
_FACTOR = "factor", "lacks a factor or a divisor that involves"
_PRODUCT = "product-missing", "lacks a matrix product that involves"
_PICKED = "index", "picks the wrong entries here: it takes no account of"
_REPLACED = "wrong-value", "is not the right value here. The right one comes from"


def _operations(
    program: Program, node: ast.AST, value: Any, other: Any
) -> Iterator[tuple[tuple[str, str], float, Callable[[Any, Any], Any]]]:
    mine, theirs = getattr(value, "shape", ()), getattr(other, "shape", ())
    if mine == theirs and (type(value) is int) <= (type(other) is int):
        yield _REPLACED, -0.6 if isinstance(node, ast.Constant) else 0.0, lambda _, new: new
    if isinstance(node, ast.Constant):
        return
    if len(theirs) == 1 and "int" in str(other.dtype) and (mine or type(value) is int):
        yield _PICKED, -1.0, operator.getitem if mine else lambda place, chosen: chosen[place]
    pairs = zip(mine[::-1], theirs[::-1], strict=False)
    lines_up = len(theirs) <= len(mine) and all(a == b or 1 in (a, b) for a, b in pairs)
    if lines_up and not is_part_of(program, node, ast.Add, ast.Sub):
        yield _TERM, 0.0, operator.add
        yield _TERM, 0.0, operator.sub
    if (lines_up or not mine) and not _is_factor(program, node):
        yield _FACTOR, 0.1, operator.mul
        yield _FACTOR, 0.1, operator.truediv
    if len(theirs) > 1 and mine and 1 not in theirs[-2:]:
        yield _PRODUCT, 0.6, operator.matmul
        yield _PRODUCT, 0.6, lambda x, matrix: x @ _transposed(matrix)
        yield _PRODUCT, 0.6, lambda x, matrix: matrix @ x
