"""What the instructor's own cells say about each name: whose it is, and who reads it."""

import ast
import copy
import symtable
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from grader.running.cells import as_python
from grader.running.jobs import Cell


@dataclass
class Outline:
    # Names that the judge makes for itself, so that rebinding them changes no verdict.
    pinned: dict[str, ast.stmt] = field(default_factory=dict)
    # Modules that a model answer imports. Importing one may be the exercise.
    answer_imports: dict[str, ast.stmt] = field(default_factory=dict)
    star_imports: list[ast.stmt] = field(default_factory=list)
    bound: set[str] = field(default_factory=set)
    read_by_functions: set[str] = field(default_factory=set)
    set_by_functions: set[str] = field(default_factory=set)
    text: str = ""


def instructors_text(cell: Cell) -> str:
    return cell.source if cell.given else cell.model


def outline_of(cells: list[Cell]) -> Outline:
    return _outline(tuple((text, c.given) for c in cells if (text := instructors_text(c))))


@lru_cache(maxsize=512)
def statements_of(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(as_python(source)).body
    except SyntaxError:
        return []


@lru_cache(maxsize=512)
def names_bound(source: str) -> frozenset[str]:
    return frozenset(name for each in statements_of(source) for name in bound_by(each))


def bound_by(statement: ast.stmt) -> set[str]:
    if not (table := _symbols(statement)):
        return set()
    return {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}


@lru_cache(maxsize=16)
def _outline(texts: tuple[tuple[str, bool], ...]) -> Outline:
    outline = Outline(text="\n".join(text for text, _ in texts))
    bindings: dict[str, list[tuple[ast.stmt, bool]]] = defaultdict(list)
    for text, given in texts:
        for statement in statements_of(text):
            for name in bound_by(statement):
                bindings[name].append((statement, given))
            if given and isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
                outline.star_imports.append(statement)
            for symbol in _globals_in_functions(_symbols(statement)):
                outline.read_by_functions.add(symbol.get_name())
                if symbol.is_assigned():
                    outline.set_by_functions.add(symbol.get_name())
    outline.bound = bindings.keys() | outline.set_by_functions
    for name in bindings.keys() - outline.set_by_functions:
        statements = [statement for statement, _ in bindings[name]]
        in_given = [statement for statement, given in bindings[name] if given]
        if all(isinstance(each, ast.Import) for each in statements):
            target = outline.pinned if in_given else outline.answer_imports
            target[name] = _only(name, statements)
        elif in_given and all(isinstance(each, ast.ImportFrom) for each in statements):
            outline.pinned[name] = _only(name, in_given[-1:])
        elif len(statements) == len(in_given) == 1 and _stands_alone(statements[0]):
            outline.pinned[name] = statements[0]
    return outline


def _only(name: str, imports: list[ast.stmt]) -> ast.stmt:
    """One statement with the parts of these imports that bind the name."""
    aliases = [
        alias
        for statement in imports
        for alias in ast.walk(statement)
        if isinstance(alias, ast.alias) and name == (alias.asname or alias.name.partition(".")[0])
    ]
    narrowed: Any = copy.copy(imports[0])
    narrowed.names = aliases
    return narrowed


def _stands_alone(statement: ast.stmt) -> bool:
    """Whether a second copy of this definition behaves just like the first."""
    if isinstance(statement, ast.FunctionDef):
        return not any(isinstance(node, ast.Global) for node in ast.walk(statement))
    constant = (
        ast.Constant,
        ast.Tuple,
        ast.UnaryOp,
        ast.BinOp,
        ast.unaryop,
        ast.operator,
        ast.Load,
    )
    return isinstance(statement, ast.Assign) and all(
        isinstance(node, constant) for node in ast.walk(statement.value)
    )


def _symbols(statement: ast.stmt) -> symtable.SymbolTable | None:
    try:
        return symtable.symtable(ast.unparse(statement), "<cell>", "exec")
    except SyntaxError:
        return None


def _globals_in_functions(table: symtable.SymbolTable | None) -> Iterator[symtable.Symbol]:
    for child in table.get_children() if table else ():
        yield from (symbol for symbol in child.get_symbols() if symbol.is_global())
        yield from _globals_in_functions(child)
