"""Right and wrong answers as a student would type them.

They give the self-check its diagnoses, the tests their subjects, and the demo its class.
"""

import ast
import functools
import hashlib
import importlib.util
import inspect
import linecache
import symtable
import sys
import textwrap
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

RUBRICS = "lib.rubrics."

# An edit may use these where the rubric's file does not, and so cannot import them without lint.
USUAL_IMPORTS = "import math\nimport numpy as np\nimport scipy\nimport torch"


@dataclass(frozen=True)
class Mistake:
    """A small wrong function: `base` (by default the first right answer) with `edits` applied.

    `name` says what it does, and `code` is the finding that it must get. The message is shown
    to a student whose function gives the same numbers. Leave it out if the general diagnosis
    already names the mistake, as it does for loops, banned calls and blamed cases.
    """

    name: str
    code: str
    message: str = ""
    edits: dict[str, str] = field(default_factory=dict)
    base: Callable[..., Any] | None = None
    # Notebook variables that the function reads, as statements.
    preamble: str = ""


def cell_source(
    function: Callable[..., Any], name: str, *mistakes: Mistake, exercises: Collection[str] = ()
) -> str:
    """An answer cell that defines `name` as the function does, with the mistakes made.

    The imports, constants and helpers that it uses come with it. The names in `exercises` are
    left for the notebook's other cells to define.
    """
    text = _text(function)
    for mistake in mistakes:
        for old, new in mistake.edits.items():
            if text.count(old) != 1:
                raise ValueError(f"{mistake.name}: {old!r} must occur once in {function.__name__}")
            text = text.replace(old, new)
    preambles = [mistake.preamble for mistake in mistakes if mistake.preamble]
    answer = "\n".join([*preambles, _unannotated(_renamed(ast.parse(text), name))])
    module = sys.modules[function.__module__]
    needs = dict.fromkeys(_needs(answer, module, {name, *exercises}))
    return "\n".join([*needs, "", answer]).strip()


def define(source: str, name: str) -> Any:
    """Run an answer cell in an empty notebook and return what it defines."""
    notebook: dict[str, Any] = {"__name__": "notebook"}
    # As in Jupyter, tracebacks and `inspect` can find the cell's text.
    file = f"<cell {hashlib.sha256(source.encode()).hexdigest()[:16]}>"
    linecache.cache[file] = len(source), None, f"{source}\n".splitlines(keepends=True), file
    exec(compile(source, file, "exec"), notebook)
    return notebook[name]


def free_names(source: str) -> list[str]:
    """The global names that some code reads and does not define."""
    top = symtable.symtable(source, "<cell>", "exec")
    read, tables = set(), [top]
    for table in tables:
        tables += table.get_children()
        read |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return sorted(read - _defined(top))


@functools.cache
def _text(function: Callable[..., Any]) -> str:
    if function.__name__ == "<lambda>":
        raise ValueError("An answer, or the base of a mistake, needs a `def`, not a lambda.")
    return textwrap.dedent(inspect.getsource(function))


def _renamed(tree: ast.Module, name: str) -> ast.Module:
    definition = tree.body[0]
    assert isinstance(definition, ast.FunctionDef | ast.ClassDef)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == definition.name:
            node.id = name
    definition.name = name
    return tree


def _unannotated(tree: ast.AST) -> str:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(tree)


def _needs(source: str, module: ModuleType, settled: set[str]) -> Iterator[str]:
    """The module's statements that the source depends on, in an order in which they can run."""
    for name in free_names(source):
        if name in settled:
            continue
        settled.add(name)
        for statement in _definitions(module).get(name, []):
            if isinstance(statement, ast.ImportFrom) and (home := _rubric_file(statement, module)):
                # Students cannot import a rubric, so a helper from another of its files is copied.
                [alias] = statement.names
                settled.discard(alias.name)
                yield from _needs(alias.name, home, settled)
                if alias.asname:
                    yield f"{alias.asname} = {alias.name}"
            else:
                text = _unannotated(statement)
                yield from _needs(text, module, settled)
                yield text


def _rubric_file(statement: ast.ImportFrom, importer: ModuleType) -> ModuleType | None:
    written = "." * statement.level + (statement.module or "")
    name = importlib.util.resolve_name(written, importer.__package__)
    return sys.modules[name] if name.startswith(RUBRICS) else None


@functools.cache
def _definitions(module: ModuleType) -> dict[str, list[ast.stmt]]:
    """The statements that bind each of a module's names. An import is split by name."""
    found: dict[str, list[ast.stmt]] = {}
    for statement in ast.parse(inspect.getsource(module)).body:
        for name, binding in _bindings(statement):
            found.setdefault(name, []).append(binding)
    usual = (pair for statement in ast.parse(USUAL_IMPORTS).body for pair in _bindings(statement))
    return {name: [binding] for name, binding in usual} | found


def _bindings(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    match statement:
        case ast.Import(names=aliases):
            for alias in aliases:
                yield alias.asname or alias.name.partition(".")[0], ast.Import([alias])
        case ast.ImportFrom(module=source, names=aliases, level=level):
            for alias in aliases:
                yield alias.asname or alias.name, ast.ImportFrom(source, [alias], level)
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name, statement
        case ast.Assign(targets=[ast.Name(id=name)]):
            yield name, statement
        case _:
            for name in _defined(symtable.symtable(ast.unparse(statement), "<cell>", "exec")):
                yield name, statement


def _defined(table: symtable.SymbolTable) -> set[str]:
    return {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
