"""The student's own code: an answer and the notebook's helpers that it uses, as syntax trees."""

import ast
import contextlib
import linecache
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from types import FunctionType
from typing import Any

from labkit.findings import Finding
from labkit.probes.notebook import in_library

LONGEST_QUOTE = 60

# Cannot be replaced by their value, or are no part of the computation.
_UNWATCHED = (ast.Starred, ast.Slice, ast.JoinedStr, ast.Yield, ast.YieldFrom, ast.Await)
_UNWATCHED_FIELDS = {"annotation", "returns", "decorator_list", "bases", "pattern"}
_OF_SIZE = {"len", "shape", "size", "ndim", "numel", "dtype", "device"}


@dataclass(frozen=True, eq=False)
class Definition:
    """A statement of a cell that defines a function, a class or a constant."""

    name: str
    tree: ast.stmt
    filename: str
    # Whether it belongs to this exercise. An earlier exercise is judged on its own.
    own: bool


class Program:
    """`definitions` maps each of the notebook's names to its definition, the answer's last."""

    def __init__(self, definitions: dict[str, Definition], notebook: dict[str, Any]) -> None:
        self.definitions, self.notebook = definitions, notebook
        self.answer = list(definitions.values())[-1]
        self.parent: dict[ast.AST, ast.AST] = {}
        self.home: dict[ast.AST, Definition] = {}
        # The expressions whose values can be watched, each after those inside it.
        self.watched: list[ast.expr] = []
        for definition in dict.fromkeys(definitions.values()):
            self.watched += _watchable(definition.tree)
            for node in ast.walk(definition.tree):
                self.home[node] = definition
                self.parent |= dict.fromkeys(ast.iter_child_nodes(node), node)
        self.expressions = [node for node in self.watched if self.home[node].own]
        self.statements = [n for n, d in self.home.items() if isinstance(n, ast.stmt) and d.own]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(n for n in [node, *self.ancestors(node)] if isinstance(n, ast.stmt))

    def function_of(self, node: ast.AST) -> ast.AST:
        functions = (n for n in self.ancestors(node) if isinstance(n, ast.FunctionDef))
        return next(functions, self.home[node].tree)

    def is_in_answer_cell(self, node: ast.AST) -> bool:
        return self.home[node].filename == self.answer.filename

    def variables(self, node: ast.AST) -> list[str]:
        """The parameters and local variables of the functions round a node."""
        scopes = [n for n in self.ancestors(node) if isinstance(n, ast.FunctionDef | ast.Lambda)]
        return list(dict.fromkeys(name for scope in scopes for name in self._bound[scope]))

    def sources(self, name: ast.Name) -> list[ast.expr]:
        """The expressions that may have given a variable its value, or that a helper returns."""
        found: list[ast.expr] = []
        for scope in self.ancestors(name):
            found += self._assigned.get((scope, name.id), [])
            if name.id in self._bound.get(scope, ()):
                break
        if helper := self.definitions.get(name.id):
            is_constant = isinstance(helper.tree, ast.Assign)
            values = [vars(helper.tree)["value"]] if is_constant else self.returned(helper.tree)
            found += values if helper.own else []
        return found

    def returned(self, function: ast.AST) -> list[ast.expr]:
        returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
        own = [node for node in returns if self.function_of(node) is function]
        return [node.value for node in own if node.value]

    def upstream(self, node: ast.AST) -> set[ast.AST]:
        """A node, all that is inside it, and all that its variables were computed from."""
        found: set[ast.AST] = set()
        pending = [node]
        while pending:
            for inner in ast.walk(pending.pop()):
                if isinstance(inner, ast.expr) and inner not in found:
                    found.add(inner)
                    pending += self.sources(inner) if isinstance(inner, ast.Name) else []
        return found

    def text(self, node: Any) -> str:
        """A node as the student typed it, on one line. Of a loop or a `def`, its first line."""
        lines = linecache.getlines(self.home[node].filename)[node.lineno - 1 : node.end_lineno]
        if isinstance(node, ast.stmt) and hasattr(node, "body"):
            return lines[0].strip()
        # Columns count the bytes of UTF-8.
        pieces = [line.encode() for line in lines]
        pieces[-1] = pieces[-1][: node.end_col_offset]
        pieces[0] = pieces[0][node.col_offset :]
        return " ".join(piece.decode().strip() for piece in pieces)

    def quote(self, node: ast.AST) -> str:
        text = self.text(node)
        if len(text) > LONGEST_QUOTE:
            text = f"{text[: LONGEST_QUOTE // 2].rstrip()} … {text[-LONGEST_QUOTE // 3 :].lstrip()}"
        return f"`{text}`"

    def pointing(self, finding: Finding, node: Any) -> Finding:
        """The finding, with the node marked in its line. Several lines are joined into one.

        Reports mark the first occurrence of the text, so the mark widens until that is this one.
        """
        lines = linecache.getlines(self.home[node].filename)[node.lineno - 1 : node.end_lineno]
        where = self.text(node)
        line = lines[0].strip() if where in lines[0] else " ".join(map(str.strip, lines))
        before = lines[0].encode()[: node.col_offset].decode().lstrip()
        if line.index(where) < len(before) and not isinstance(node, ast.stmt):
            return self.pointing(
                finding, next(n for n in self.ancestors(node) if hasattr(n, "lineno"))
            )
        return replace(finding, line=line, where=where)

    @cached_property
    def names_used(self) -> set[str]:
        """The names whose values the code uses, and not just their sizes or types."""

        def is_for_size(name: ast.Name) -> bool:
            parent = self.parent[name]
            about = getattr(parent, "attr", "") or called_name(parent)
            return about in _OF_SIZE or about.endswith("_like") or about.startswith("new_")

        names = (node for node in self.watched if isinstance(node, ast.Name))
        updated = (n.target for n in self.statements if isinstance(n, ast.AugAssign))
        used = {name.id for name in names if not is_for_size(name)}
        return used | {name.id for name in updated if isinstance(name, ast.Name)}

    @cached_property
    def _bound(self) -> dict[ast.AST, list[str]]:
        bound: dict[ast.AST, list[str]] = {}
        for node in self.home:
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                bound.setdefault(node, [])
            stored = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            if isinstance(node, ast.arg) or stored:
                scopes = (n for n in self.ancestors(node) if n in bound)
                name = node.id if isinstance(node, ast.Name) else vars(node)["arg"]
                bound.get(next(scopes, node), []).append(name)
        return bound

    @cached_property
    def _assigned(self) -> dict[tuple[ast.AST, str], list[ast.expr]]:
        assigned: dict[tuple[ast.AST, str], list[ast.expr]] = {}
        for node in self.home:
            for name, value in self._assignments(node):
                assigned.setdefault((self.function_of(node), name), []).append(value)
        functions = {node.name: node for node in self.home if isinstance(node, ast.FunctionDef)}
        for call in self.expressions:
            if isinstance(call, ast.Call) and (helper := functions.get(called_name(call))):
                is_bound = isinstance(call.func, ast.Attribute)
                for parameter, value in zip(helper.args.args[is_bound:], call.args, strict=False):
                    assigned.setdefault((helper, parameter.arg), []).append(value)
        return assigned

    def _assignments(self, node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs = list(zip(targets, values, strict=False))
            case ast.Assign(targets, value):
                pairs = [(target, value) for target in targets]
            case ast.AugAssign(target, _, value) | ast.For(target, value):
                pairs = [(target, value)]
            case ast.comprehension(target, value):
                pairs = [(target, value)]
            case ast.Expr(ast.Call(ast.Attribute(ast.Name() as target, "append"), [value])):
                pairs = [(target, value)]
            case ast.FunctionDef(name):
                pairs = [(ast.Name(name), value) for value in self.returned(node)]
            case _:
                pairs = []
        for target, value in pairs:
            while isinstance(target, ast.Subscript):
                target = target.value
            yield from ((n.id, value) for n in ast.walk(target) if isinstance(n, ast.Name))


def find_program(answer: Any, name: str, earlier: Collection[str] = ()) -> Program | None:
    """The answer's code, if Python kept its text. `earlier` names the other exercises."""
    functions = list(_functions(answer))
    found = [(f, definition) for f in functions if (definition := _definition(f, own=True))]
    # A decorator's wrapper comes first, and the function that it wraps after it.
    found.sort(key=lambda pair: pair[1].name != name)
    if not found:
        return None
    notebook = found[0][0].__globals__
    definitions: dict[str, Definition] = {}

    def add(alias: str, definition: Definition) -> None:
        seen.add(alias)
        for used in names_read(definition.tree):
            own = definition.own and used not in earlier
            for helper in _functions(notebook.get(used)):
                is_new = used not in seen and helper.__globals__ is notebook
                if is_new and (theirs := _definition(helper, own)):
                    add(used, theirs)
            is_number = used not in seen and isinstance(notebook.get(used), float)
            if is_number and (constant := _constant(used, definition)):
                add(used, constant)
        definitions[alias] = definition

    seen = {found[0][1].name}
    add(name, found[0][1])
    return Program(definitions, notebook)


def names_read(tree: ast.AST) -> list[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return list(dict.fromkeys(node.id for node in names if isinstance(node.ctx, ast.Load)))


def called_name(node: ast.AST) -> str:
    """`inv` for `np.linalg.inv(x)`, `inv(x)` or `x.inv()`; empty for what is not a call."""
    match node:
        case ast.Call(ast.Attribute(_, name) | ast.Name(name)):
            return name
    return ""


def _functions(value: Any, depth: int = 3) -> Iterator[FunctionType]:
    """The Python functions in a function or a class, and those that they wrap."""
    inner: list[Any] = []
    if isinstance(value, type):
        inner += [getattr(member, "fget", member) for member in vars(value).values()]
    elif isinstance(value, FunctionType):
        yield value
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):
                inner += [cell.cell_contents] if callable(cell.cell_contents) else []
    elif callable(value) and hasattr(value, "__wrapped__"):
        inner.append(value.__wrapped__)
    for item in inner if depth else ():
        yield from _functions(item, depth - 1)


def _constant(name: str, user: Definition) -> Definition | None:
    """The one line that sets a number such as `LOG_2PI`, if it is in the cell that uses it."""
    cell = ast.parse("".join(linecache.getlines(user.filename)))
    lines = [
        s for s in cell.body if isinstance(s, ast.Assign) and ast.unparse(s.targets[0]) == name
    ]
    if len(lines) == 1 and set(names_read(lines[0])) <= {"np", *LIBRARIES}:
        return Definition(name, lines[0], user.filename, user.own)
    return None


def _definition(function: FunctionType, own: bool) -> Definition | None:
    filename, line = function.__code__.co_filename, function.__code__.co_firstlineno
    if in_library(filename):
        return None
    try:
        cell = ast.parse("".join(linecache.getlines(filename)))
    except (SyntaxError, ValueError):
        return None
    match next((s for s in cell.body if line <= (s.end_lineno or 0)), None):
        case (
            ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)], ast.Lambda())
        ) as tree:
            return Definition(name, tree, filename, own)
    return None


# The libraries whose functions compute, and leave files, the screen and the session alone.
LIBRARIES = {
    *("numpy", "scipy", "torch", "math", "cmath", "random", "statistics", "operator", "_operator"),
    *("functools", "_functools", "itertools", "collections", "copy", "typing"),
    *("dataclasses", "warnings", "contextlib"),
}


def library_of(value: Any) -> str:
    """The top package that a module, a function, a class or an instance comes from."""
    if isinstance(value, type(ast)):
        return value.__name__.partition(".")[0]
    module = getattr(value, "__module__", None) or type(value).__module__
    return str(module).partition(".")[0]


def _watchable(node: ast.AST, is_value: bool = True) -> Iterator[ast.expr]:
    if isinstance(node, ast.JoinedStr) or called_name(node) in ("print", "super"):
        return
    for field, content in ast.iter_fields(node):
        for child in content if isinstance(content, list) else [content]:
            if isinstance(child, ast.AST) and field not in _UNWATCHED_FIELDS:
                # In `np.linalg.inv(x)`, neither the function nor `np.linalg` is a value.
                is_path = field == "func" or (
                    isinstance(node, ast.Attribute) and _is_module_path(child)
                )
                yield from _watchable(child, not is_path)
    if not isinstance(node, ast.expr) or isinstance(node, _UNWATCHED) or not is_value:
        return
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    holds_slice = any(isinstance(item, ast.Slice) for item in getattr(node, "elts", ()))
    if is_read and not holds_slice:
        yield node


def _is_module_path(node: ast.AST) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in {"np", *LIBRARIES}
