"""Which global names a code cell binds and reads, found without running it."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator, Set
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
    origins: frozenset[tuple[str, str]]  # each of those, with what it stands for
    reads_now: frozenset[str]  # while the cell runs, before it has bound them itself
    reads_later: frozenset[str]  # whenever one of its functions is called
    alters: frozenset[str]  # those that it may change in other ways, as by calling their methods

    @property
    def reads(self) -> frozenset[str]:
        return self.reads_now | self.reads_later


@lru_cache(maxsize=2048)
def names(source: str) -> Names:
    body, table = _parse(source)
    binds: set[str] = set()
    imports: set[str] = set()
    alters: set[str] = set()
    reads = set(re.findall(r"\w+", " ".join(_OTHER_MAGIC.findall(source))))
    for statement in body:
        nodes = list(_at_top_level(statement))
        reads |= _loaded(nodes) - binds
        binds |= bound_by(statement)
        imports |= {_imported(node) for node in nodes if isinstance(node, ast.alias)}
        alters |= _altered(statement)
    origins = frozenset(
        (_imported(alias), f"{getattr(statement, 'module', '')} {alias.name}")
        for statement in body
        if isinstance(statement, Import)
        for alias in statement.names
    )
    later = frozenset(_read_in_functions(table) if table else ())
    return Names(
        frozenset(binds), frozenset(imports), origins, frozenset(reads), later, frozenset(alters)
    )


def defines(source: str) -> frozenset[str]:
    """What a cell sets out to define, even if it has a syntax error."""
    found = names(source)
    return (found.binds - found.imports) | frozenset(_DEFINITION.findall(source))


def statements(source: str) -> list[ast.stmt]:
    """A cell's statements, with magics as the calls that IPython makes; none if it is invalid."""
    return _parse(source)[0]


def reachable(sources: Iterable[str], wanted: Set[str]) -> set[str]:
    """The wanted names, what the code that binds them reads, and so on."""
    found, rest = set(wanted), [names(source) for source in sources]
    while needed := [each for each in rest if each.binds & found]:
        rest = [each for each in rest if not each.binds & found]
        found = found.union(*(each.reads for each in needed))
    return found


def imported_packages(source: str) -> set[str]:
    return {module.partition(".")[0] for module in imported_modules(source)}


@lru_cache(maxsize=2048)
def imported_modules(source: str) -> frozenset[str]:
    """All that a cell imports, in its functions too."""
    modules = []
    for node in (node for statement in statements(source) for node in ast.walk(statement)):
        match node:
            case ast.Import(aliases):
                modules += [alias.name for alias in aliases]
            case ast.ImportFrom(str(module), _, 0):
                modules.append(module)
            case ast.Call(function, [ast.Constant(str(module)), *_]):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    modules.append(module)
    return frozenset(modules)


def imports_in(statement: ast.stmt) -> list[ast.stmt]:
    """Those that bind global names, in their order."""
    found = (node for node in _at_top_level(statement) if isinstance(node, Import))
    return sorted(found, key=lambda node: node.lineno)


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


@lru_cache(maxsize=64)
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


def _altered(statement: ast.stmt) -> set[str]:
    targets: list[ast.AST] = []
    for node in _at_top_level(statement):
        match node:
            case ast.Attribute(owner, _, ast.Store()) | ast.Subscript(owner, _, ast.Store()):
                targets.append(owner)
            case ast.Expr(ast.Call(ast.Attribute(owner))):
                targets.append(owner)
            case ast.Delete():
                targets.append(node)
    named = {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    return named.union(*(n.names for n in ast.walk(statement) if isinstance(n, ast.Global)))


def _imported(alias: ast.alias) -> str:
    return (alias.asname or alias.name).partition(".")[0]


def _read_in_functions(table: symtable.SymbolTable) -> Iterator[str]:
    for scope in table.get_children():
        yield from (s.get_name() for s in scope.get_symbols() if s.is_global())
        yield from _read_in_functions(scope)
