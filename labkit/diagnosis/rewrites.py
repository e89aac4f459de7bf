"""Edits of an expression's syntax: an operator, a bracket, a name, a number or an index."""

import ast
import copy
from collections.abc import Iterator
from typing import Any

from labkit.diagnosis.adjustments import library_function
from labkit.diagnosis.edit import Edit, Scene
from labkit.diagnosis.program import Program, called_name

SIGN = "sign", "A sign in {} is wrong."
SIGN_OF_TERM = "sign", "{} comes in with the wrong sign."
UPSIDE_DOWN = "operator", "You multiply by {}, where it belongs below the line."
RIGHT_WAY_UP = "operator", "You divide by {}, where it belongs above the line."
ENTRYWISE = "entrywise-product", "{} multiplies entry by entry, where a matrix product is needed."
NOT_ENTRYWISE = "matrix-product", "{} is a matrix product, where you need one entry by entry."
INNER = "outer-product", "{} does not give the outer product that is needed here."
ROUNDED = "operator", "{} rounds the quotient down."
CARET = "operator", "In {}, `^` is not a power: to Python it means exclusive or."
NOT_INVERSE = (
    "entrywise-inverse",
    "{} inverts each entry on its own, which is not the matrix inverse.",
)
OPERATOR = "operator", "{} joins its two sides with the wrong operation."
SIDES = "order", "The two sides of {} are the wrong way round."
BRACKETS = "brackets", "The brackets in {} group the wrong things together."
ROUND_INVERSE = "brackets", "An inverse in {} takes in the wrong terms, or does not belong."
EXTRA = "extra", "{} does not belong here."
NUMBER = "number", "The number {} is wrong here."
AXIS = "axis", "{} picks the wrong axis."
INDEX = "index", "The index in {} picks the wrong part."
NAME = "wrong-variable", "{} is the wrong variable to use here."
ORDER = "order", "The things in {} are in the wrong order."
COMPARISON = (
    "comparison",
    "The test {} lets the wrong cases through. The slip is there or in a value that it reads.",
)
NAN = "comparison", "{} cannot find a nan, which equals nothing, not even itself."
NOT_EMPTY = "extra", "The list {} starts with an item that does not belong in it."

Kind = tuple[str, str]

_OPERATORS: dict[type, list[tuple[type, Kind, float]]] = {
    ast.Add: [
        (ast.Sub, SIGN_OF_TERM, 1.0),
        (ast.Mult, OPERATOR, 2.2),
        (ast.MatMult, OPERATOR, 3.5),
    ],
    ast.Sub: [(ast.Add, SIGN_OF_TERM, 1.0), (ast.Div, OPERATOR, 2.4), (ast.Mult, OPERATOR, 3.0)],
    ast.Mult: [
        (ast.Div, UPSIDE_DOWN, 1.3),
        (ast.MatMult, ENTRYWISE, 1.2),
        (ast.Add, OPERATOR, 2.4),
        (ast.Sub, OPERATOR, 3.0),
        (ast.Pow, OPERATOR, 2.2),
    ],
    ast.Div: [(ast.Mult, RIGHT_WAY_UP, 1.3), (ast.Sub, OPERATOR, 2.4), (ast.FloorDiv, OPERATOR, 3)],
    ast.MatMult: [(ast.Mult, NOT_ENTRYWISE, 1.3)],
    ast.Pow: [(ast.Mult, OPERATOR, 2.2), (ast.Div, OPERATOR, 3.0)],
    ast.FloorDiv: [(ast.Div, ROUNDED, 1.0)],
    ast.BitXor: [(ast.Pow, CARET, 0.8)],
}
_TAKING_AXES = {"sum", "mean", "max", "min", "argmax", "argmin", "size", "unsqueeze", "transpose"}
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_REVERSED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.Gt, ast.Gt: ast.Lt, ast.GtE: ast.Lt}
_OPPOSITES: dict[type, type] = {
    **{ast.In: ast.NotIn, ast.NotIn: ast.In},
    **{ast.Is: ast.IsNot, ast.IsNot: ast.Is},
}


def changed(node: Any, **fields: Any) -> Any:
    """A copy of a node with other contents. What is inside is shared, not copied."""
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def rewrite(node: ast.AST, new: ast.AST, kind: Kind, cost: float, place: Any = None) -> Edit:
    return Edit(place or node, *kind, cost, rewritten={node: new})


def expression(template: str, **parts: ast.AST) -> ast.expr:
    """The syntax of a template, with nodes in place of the names given."""

    def filled(item: Any) -> Any:
        if isinstance(item, list):
            return [filled(inner) for inner in item]
        if isinstance(item, ast.Name) and item.id in parts:
            return parts[item.id]
        if not isinstance(item, ast.AST):
            return item
        return type(item)(**{name: filled(inner) for name, inner in ast.iter_fields(item)})

    result: ast.expr = filled(ast.parse(template, mode="eval").body)
    return result


def rewrites(program: Program, scene: Scene, shapes_fit: bool) -> Iterator[Edit]:
    for node in program.expressions:
        match node:
            case ast.BinOp():
                yield from _of_operation(node, scene)
                yield from _brackets(node)
            case ast.UnaryOp(op, operand):
                kind = SIGN if isinstance(op, ast.USub) else COMPARISON
                yield rewrite(node, _same(operand), kind, 1.1)
            case ast.Constant(value) if type(value) in (int, float, bool):
                yield from _of_number(program, node, value, scene)
            case ast.Name():
                yield from _of_name(program, node, scene, shapes_fit)
            case ast.Subscript():
                yield from _of_subscript(node)
            case ast.List([_]):
                yield rewrite(node, changed(node, elts=[]), NOT_EMPTY, 1.8)
            case ast.Tuple(items) | ast.List(items) if not _is_index(program, node):
                for swapped in swaps(items):
                    yield rewrite(node, changed(node, elts=swapped), ORDER, 1.8)
            case ast.Compare(value, [op], [other]) if (
                ast.unparse(other).strip("')").endswith("nan")
            ):
                test = "x != x" if isinstance(op, ast.Eq | ast.Is) else "x == x"
                yield rewrite(node, expression(test, x=value), NAN, 0.8)
            case ast.Compare(_, [op]):
                yield from _of_comparison(node, type(op))
        yield from _hoisted(node)
        if getattr(program.parent[node], "test", None) is node:
            yield rewrite(node, ast.UnaryOp(ast.Not(), changed(node)), COMPARISON, 1.15)


def swaps(items: list[Any]) -> Iterator[list[Any]]:
    """The list with each pair of its items exchanged in turn."""
    for second in range(min(len(items), 5)):
        for first in range(second):
            swapped = list(items)
            swapped[first], swapped[second] = items[second], items[first]
            yield swapped


def _same(node: ast.expr) -> ast.expr:
    """An expression with a node's value, inside which other edits still apply."""
    return ast.IfExp(ast.Constant(True), node, ast.Constant(None))


def without(node: ast.AST, kept: ast.expr, kind: Kind, cost: float, place: Any = None) -> Edit:
    """The edit that leaves only one part of an expression."""
    return rewrite(node, _same(kept), kind, cost, place)


def replaced_value(
    node: ast.AST, operand: ast.expr, function: str, kind: Kind, cost: float
) -> Edit:
    """The edit that applies one of numpy's or torch's functions to an operand, and no more."""
    apply = library_function(function)
    return Edit(node, *kind, cost, {node: _same(operand)}, {node: lambda value, _: apply(value)})


def _of_operation(node: ast.BinOp, scene: Scene) -> Iterator[Edit]:
    left, right = node.left, node.right
    shapes = [tuple(getattr(scene.latest.get(side), "shape", ())) for side in (left, right)]
    # A column times a row is an outer product by either operator, so that mend is a side effect.
    broadcasts = shapes[0] != shapes[1] and all(1 in shape for shape in shapes)
    for operation, kind, cost in _OPERATORS.get(type(node.op), []):
        place = right if kind in (SIGN_OF_TERM, UPSIDE_DOWN, RIGHT_WAY_UP) else node
        yield rewrite(node, changed(node, op=operation()), kind, cost + broadcasts, place)
    if not isinstance(node.op, ast.Add | ast.Mult):
        yield rewrite(node, changed(node, left=right, right=left), SIDES, 1.5)
    if ast.unparse(left) in ("1", "1.0") or ast.unparse(right) in ("-1", "-1.0"):
        matrix = left if isinstance(node.op, ast.Pow) else right
        yield replaced_value(node, matrix, "linalg.inv", NOT_INVERSE, 1.3)
    if isinstance(node.op, ast.Pow):
        yield without(node, left, ("power", "The power in {} does not belong here."), 1.5)
        yield rewrite(node, expression("a @ a", a=left), ENTRYWISE, 2.6)
    else:
        yield _dropping(node, right, _same(left), 1.5)
    if isinstance(node.op, ast.Add | ast.Mult | ast.MatMult):
        yield _dropping(node, left, _same(right), 1.52)
    elif isinstance(node.op, ast.Sub):
        yield _dropping(node, left, ast.UnaryOp(ast.USub(), right), 1.9)
    if isinstance(node.op, ast.Mult | ast.MatMult):
        outer = expression("a[..., :, None] * b[..., None, :]", a=left, b=right)
        yield rewrite(node, outer, INNER, 1.2 if len(shapes[0]) == 1 else 2.0)
        if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult | ast.MatMult):
            yield from _of_triple_product(node, left)


def _dropping(node: ast.BinOp, operand: ast.expr, rest: ast.expr, cost: float) -> Edit:
    if isinstance(operand, ast.Constant):
        return rewrite(
            node, rest, ("extra", f"The {operand.value!r} in {{}} does not belong."), cost
        )
    return rewrite(node, rest, EXTRA, cost, operand)


def _of_triple_product(node: ast.BinOp, left: ast.BinOp) -> Iterator[Edit]:
    parts = {"a": left.left, "b": left.right, "c": node.right}
    if isinstance(node.op, ast.MatMult) and isinstance(left.op, ast.MatMult):
        for order in ("c @ b @ a", "a @ c @ b", "b @ c @ a", "c @ a @ b"):
            yield rewrite(node, expression(order, **parts), ORDER, 2.2)
    elif isinstance(node.op, ast.Mult) and isinstance(left.op, ast.Mult):
        yield rewrite(node, expression("a @ b @ c", **parts), ENTRYWISE, 1.8)
        outer = expression("a * b[..., :, None] * c[..., None, :]", **parts)
        yield rewrite(node, outer, INNER, 2.6)


def _edges(node: ast.AST, side: str) -> Iterator[tuple[ast.expr, Any]]:
    """The nodes that end (or begin) where a node does, but for brackets, from the outside in.

    Each comes with a function that gives the whole node with something else in its place.
    """
    ways: list[tuple[ast.expr, Any]] = []
    match node:
        case ast.BinOp():
            ways.append((getattr(node, side), lambda new: changed(node, **{side: new})))
            if isinstance(node.op, ast.Add | ast.Sub):
                other = "left" if side == "right" else "right"
                ways.append((getattr(node, other), lambda new: changed(node, **{other: new})))
        case ast.UnaryOp(_, operand):
            ways.append((operand, lambda new: changed(node, operand=new)))
        case ast.Call(ast.Attribute(receiver) as method, arguments) if is_method_call(node):
            ways.append((receiver, lambda new: changed(node, func=changed(method, value=new))))
        case ast.Call(_, [first, *arguments]):
            ways.append((first, lambda new: changed(node, args=[new, *arguments])))
    for inner, rebuild in ways:
        yield inner, rebuild
        for deeper, inner_rebuild in _edges(inner, side):
            yield deeper, lambda new, f=rebuild, g=inner_rebuild: f(g(new))


def is_method_call(node: ast.AST) -> bool:
    """Whether a call acts on a value, as `x.sum()` does and `np.sum(x)` does not."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    owner: ast.AST = node.func
    while isinstance(owner, ast.Attribute):
        owner = owner.value
    modules = {"np", "numpy", "torch", "math", "scipy", "linalg", "la", "special", "stats"}
    return not (isinstance(owner, ast.Name) and owner.id in modules)


def operand_of(node: ast.Call) -> ast.expr | None:
    """What a call acts on."""
    if isinstance(node.func, ast.Attribute) and is_method_call(node):
        return node.func.value
    return node.args[0] if node.args else None


def _brackets(node: ast.BinOp) -> Iterator[Edit]:
    """Move an operation inside a bracket or a call that stands beside it."""
    for near, far, side in (("left", "right", "right"), ("right", "left", "left")):
        for depth, (inner, rebuild) in enumerate(_edges(getattr(node, near), side)):
            moved = ast.BinOp(**{near: inner, far: getattr(node, far)}, op=node.op)
            yield rewrite(node, rebuild(moved), *_crossing(getattr(node, near), depth))


def _crossing(crossed: ast.AST, depth: int) -> tuple[Kind, float]:
    """Moving a term through an inverse is more often an identity than a slip undone."""
    is_inverse = called_name(crossed).startswith("inv")
    return ROUND_INVERSE if is_inverse else BRACKETS, 1.55 + 0.1 * depth + is_inverse


def _hoisted(node: ast.expr) -> Iterator[Edit]:
    """Move an operation out of a bracket or a call."""
    for side, kept in (("right", "left"), ("left", "right")):
        for depth, (inner, rebuild) in enumerate(_edges(node, side)):
            if isinstance(inner, ast.BinOp):
                rest = {kept: rebuild(getattr(inner, kept)), side: getattr(inner, side)}
                yield rewrite(node, ast.BinOp(**rest, op=inner.op), *_crossing(node, depth))


def _of_comparison(node: ast.Compare, operator: type) -> Iterator[Edit]:
    for other in [_OPPOSITES[operator]] if operator in _OPPOSITES else _COMPARISONS:
        cost = 1.1 if other is _REVERSED.get(operator, other) else 2.0
        yield rewrite(node, changed(node, ops=[other()]), COMPARISON, cost)


def _is_index(program: Program, node: ast.AST) -> bool:
    parent = program.parent[node]
    return isinstance(parent, ast.Subscript) and parent.slice is node


def _of_number(program: Program, node: ast.Constant, value: Any, scene: Scene) -> Iterator[Edit]:
    whole: ast.AST = node
    if isinstance(program.parent[node], ast.UnaryOp):
        whole, value = program.parent[node], -value
    place: Any = whole
    parent, kind = program.parent[whole], NUMBER
    if isinstance(parent, ast.Tuple):
        parent = program.parent[parent]
    if isinstance(value, bool):
        setting = "setting", "The setting {} is wrong."
        yield rewrite(node, ast.Constant(not value), setting, 1.3, parent)
        return
    others = {value + 1: 1.5, value - 1: 1.5, -value: 1.4, value * 2: 2.0, value / 2: 2.0}
    if isinstance(parent, ast.Subscript | ast.Slice):
        place = next(n for n in program.ancestors(node) if isinstance(n, ast.Subscript))
        is_size = "shape" in ast.unparse(place.value) or called_name(place.value) == "size"
        kind, others = AXIS if is_size else INDEX, dict.fromkeys((0, 1, -1, -2, 2), 1.3)
    elif isinstance(parent, ast.keyword | ast.Call) and type(value) is int and abs(value) <= 3:
        place = parent if isinstance(parent, ast.Call) else program.parent[parent]
        on_axis = getattr(parent, "arg", "") in ("axis", "dim", "dim1", "dim2")
        on_axis |= called_name(parent) in _TAKING_AXES
        kind = AXIS if on_axis else ("argument", f"The number {value} in {{}} is wrong.")
        others = dict.fromkeys((0, 1, -1, -2, 2, value + 1), 1.3)
    elif isinstance(parent, ast.BinOp):
        place = parent
        is_power = isinstance(parent.op, ast.Pow) and parent.right is whole
        kind = "number", f"The number {value:g} in {{}} is wrong."
        kind = ("power", "The power in {} is wrong.") if is_power else kind
        others = {0.5: 2.6, 2: 2.6, -1: 2.8, -0.5: 2.8} | others
    else:
        others = {0: 2.2, 1: 2.2} | others
    if place is whole:
        place = whole if isinstance(parent, ast.stmt) or not hasattr(parent, "lineno") else parent
        kind = "number", f"The number {value:g} in {{}} is wrong."
    # Adding 0 or multiplying by 1 is no use of a number at all, and has an edit of its own.
    is_sum = isinstance(getattr(parent, "op", None), ast.Add | ast.Sub)
    neutral = None if not isinstance(parent, ast.BinOp) else 0 if is_sum else 1
    is_needed = isinstance(getattr(parent, "op", None), ast.Div) and whole is vars(parent)["left"]
    for other, cost in others.items():
        is_sign = other == -value and kind[0] == "number"
        if other != value and (other != neutral or is_needed):
            yield rewrite(whole, ast.Constant(other), SIGN if is_sign else kind, cost, place)
    fixed = "fixed-number", f"The number {value:g} in {{}} is fixed, where it should vary."
    loops = [above for above in program.ancestors(node) if isinstance(above, ast.For)]
    counters = {n.id for loop in loops for n in ast.walk(loop.target) if isinstance(n, ast.Name)}
    for name in program.variables(node) if type(value) is int else ():
        cost = 1.0 if name in counters and kind is INDEX else 2.3
        if any(type(v) is int for n, v in scene.latest.items() if getattr(n, "id", "") == name):
            yield rewrite(whole, ast.Name(name, ast.Load()), fixed, cost, place)


def _of_name(program: Program, node: ast.Name, scene: Scene, shapes_fit: bool) -> Iterator[Edit]:
    """Put each other variable in a name's place. One that looks like it is likelier."""
    values = {n.id: v for n, v in scene.latest.items() if isinstance(n, ast.Name)}
    read = {n.id for n in program.expressions if isinstance(n, ast.Name)}
    if callable(scene.latest.get(node)) or node.id in ("np", "torch", "math", "self"):
        return
    sources = program.sources(node)
    if len(sources) == 1 and "rand" in called_name(sources[0]):
        message = "{} is drawn once and then reused, where each draw needs noise of its own."
        yield rewrite(node, changed(sources[0]), ("shared-noise", message), 1.8)
    for name in program.variables(node):
        if name not in (node.id, "self", "_"):
            shapes = {getattr(values[n], "shape", ()) for n in (name, node.id) if n in values}
            cost = (
                1.3 if name not in read else 1.9 if len(shapes) < 2 else 2.9 if shapes_fit else 2.1
            )
            yield rewrite(node, ast.Name(name, ast.Load()), NAME, cost)


def _of_subscript(node: ast.Subscript) -> Iterator[Edit]:
    yield without(node, node.value, ("index", "The indexing in {} does not belong here."), 2.0)
    items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    everything, any_axes = ast.Slice(), ast.Constant(...)
    options = [(swapped, 1.6) for swapped in swaps(items)]
    options += [([everything, *items], 2.2), ([any_axes, *items], 2.2)]
    for place, item in enumerate(items):
        before, after = items[:place], items[place + 1 :]
        options += [([*before, *after], 2.6)] if len(items) > 1 else []
        if isinstance(item, ast.Slice):
            others = [any_axes] if not (item.lower or item.upper) else [everything]
            options += [([*before, other, *after], 2.0) for other in others]
        elif isinstance(item, ast.Constant) and item.value is None:
            options.append(([*before, item, item, *after], 2.4))
    for new, cost in options:
        index = ast.Tuple(new, ast.Load()) if len(new) > 1 else new[0]
        yield rewrite(node, changed(node, slice=index), INDEX, cost)
    if not any(isinstance(item, ast.Slice) for item in items):
        call = ast.Call(node.value, items, [])
        yield rewrite(node, call, ("call", "{} indexes something that has to be called."), 2.0)
    matrix, rows, columns = node.value, items[0], items[-1]
    if isinstance(inner := node.value, ast.Subscript) and len(items) == 1:
        matrix, rows = inner.value, inner.slice
    if len(items) <= 2 and not any(isinstance(i, ast.Slice | ast.Constant) for i in items):
        block = expression("m[i][:, j]", m=matrix, i=rows, j=columns)
        message = "{} does not pick a block, with every chosen row against every chosen column."
        yield rewrite(node, block, ("index", message), 2.0)
