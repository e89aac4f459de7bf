"""Which global names a code cell binds and reads, found without running it."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

# Parsing takes some hundred times the text's size in memory, and here nothing limits memory.
_MOST_CHARACTERS = 200_000
_TRANSPARENT_MAGIC = re.compile(r"^([ \t]*)%%?(?:time|capture)\b ?", re.MULTILINE)
_OTHER_MAGIC = re.compile(r"\A\s*%%(?s:.*)|^[ \t]*[%!].*", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:def|class)\s+(\w+)", re.MULTILINE)

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class Names:
    binds: frozenset[str]  # "*" stands for whatever `from module import *` brings
    imports: frozenset[str]  # those of `binds` that come from an import
    reads_now: frozenset[str]  # while the cell runs, before it has bound them itself
    reads_later: frozenset[str]  # whenever one of its functions is called

    @property
    def reads(self) -> frozenset[str]:
        return self.reads_now | self.reads_later


@lru_cache(maxsize=2048)
def names(source: str) -> Names:
    body, table = _parse(source)
    binds: set[str] = set()
    imports: set[str] = set()
    reads = set(re.findall(r"\w+", " ".join(_OTHER_MAGIC.findall(source))))
    for statement in body:
        nodes = list(_at_top_level(statement))
        reads |= _loaded(nodes) - binds
        binds |= bound_by(statement)
        imports |= {_imported(node) for node in nodes if isinstance(node, ast.alias)}
    later = frozenset(_read_in_functions(table) if table else ())
    return Names(frozenset(binds), frozenset(imports), frozenset(reads), later)


def defines(source: str) -> frozenset[str]:
    """What a cell sets out to define, even if it has a syntax error."""
    found = names(source)
    return (found.binds - found.imports) | frozenset(_DEFINITION.findall(source))


def statements(source: str) -> list[ast.stmt]:
    """A cell's statements, with magics as the calls that IPython makes; none if it is invalid."""
    return _parse(source)[0]


def bound_by(statement: ast.stmt) -> set[str]:
    bound, private = set(), set()
    for node in _at_top_level(statement):
        if isinstance(node, Definition):
            bound.add(node.name)
        elif isinstance(node, ast.alias):
            bound.add(_imported(node))
        elif isinstance(node, ast.comprehension):
            private |= set(ast.walk(node.target))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node not in private:
            bound.add(node.id)
    return bound


@lru_cache(maxsize=16)
def _parse(source: str) -> tuple[list[ast.stmt], symtable.SymbolTable | None]:
    if len(source) > _MOST_CHARACTERS:
        return [], None
    try:
        with warnings.catch_warnings(action="ignore"):
            if _OTHER_MAGIC.search(source) or source[:1].isspace():
                source = TransformerManager().transform_cell(_TRANSPARENT_MAGIC.sub(r"\1", source))
            return ast.parse(source).body, symtable.symtable(source, "<cell>", "exec")
    except (SyntaxError, ValueError, RuntimeError, MemoryError):
        return [], None


def _at_top_level(statement: ast.stmt) -> Iterator[ast.AST]:
    """The nodes of a statement, parents first, leaving out the bodies of functions and classes."""
    stack: list[ast.AST] = [statement]
    while stack:
        node = stack.pop()
        yield node
        body = node.body if isinstance(node, Definition | ast.Lambda) else []
        inner = body if isinstance(body, list) else [body]
        stack.extend(child for child in ast.iter_child_nodes(node) if child not in inner)


def _loaded(nodes: list[ast.AST]) -> set[str]:
    loaded, loop_variables = set(), set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            loaded.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            loaded.add(node.target.id)
        elif isinstance(node, ast.For | ast.comprehension):
            loop_variables |= {n.id for n in ast.walk(node.target) if isinstance(n, ast.Name)}
    return loaded - loop_variables


def _imported(alias: ast.alias) -> str:
    return (alias.asname or alias.name).partition(".")[0]


def _read_in_functions(table: symtable.SymbolTable) -> Iterator[str]:
    for scope in table.get_children():
        yield from (s.get_name() for s in scope.get_symbols() if s.is_global())
        yield from _read_in_functions(scope)
