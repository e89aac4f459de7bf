"""A test cell, compiled once for all submissions, with what is hidden in it."""

import ast
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from grader.running.cells import as_python, shows_last_value
from grader.running.judge.outline import bound_by
from grader.running.judge.shared_state import Patch, patches_in
from grader.running.settings import Settings

TEST_PREFIX = "<test "
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Statement:
    code: CodeType  # evaluates to the cell's result if it is the last, and otherwise to None
    hidden: bool
    binds: set[str]
    only_defines: bool
    patches: list[Patch]


@dataclass(frozen=True)
class TestCell:
    filename: str
    visible: dict[int, str]  # by line number
    statements: list[Statement]


@lru_cache(maxsize=512)
def compile_test(source: str, settings: Settings, with_hidden: bool) -> TestCell:
    if not with_hidden:
        source = "\n".join(_visible_lines(source, settings).values())
    source = as_python(source)
    filename, visible = f"{TEST_PREFIX}{hash(source):x}>", _visible_lines(source, settings)
    statements, body = [], ast.parse(source, filename).body
    for node in body:
        if node is body[-1] and isinstance(node, ast.Expr) and shows_last_value(node, source):
            code = compile(ast.Expression(node.value), filename, "eval")
        else:
            code = compile(ast.Module([node], []), filename, "exec")
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        hidden = any(line not in visible for line in lines) or _imports_hidden(node, settings)
        statements.append(Statement(code, hidden, bound_by(node), _defines(node), patches_in(node)))
    return TestCell(filename, visible, statements)


def _visible_lines(source: str, settings: Settings) -> dict[int, str]:
    begin, end = settings.hidden_markers
    visible, hiding = {}, False
    for number, line in enumerate(source.split("\n"), 1):
        hiding = hiding or begin in line
        if not hiding:
            visible[number] = line
        hiding = hiding and end not in line
    return visible


def _imports_hidden(statement: ast.stmt, settings: Settings) -> bool:
    nodes = list(ast.walk(statement))
    names = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return any(name.partition(".")[0] in settings.hidden_packages for name in names)


def _defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Name | ast.Tuple) for target in statement.targets)
    return isinstance(statement, _DEFINITIONS)
