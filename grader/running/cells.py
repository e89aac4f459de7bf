"""What the student's process and the judge agree on about running a cell."""

import ast
import copy
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from IPython.core.inputtransformer2 import TransformerManager

_transform = TransformerManager().transform_cell


@dataclass(frozen=True)
class CellRequest:
    """The judge's request to run a cell. Statements are numbered as `parse` gives them."""

    kind: Literal["given", "student", "test"]
    index: int
    source: str
    lenient: bool = False  # whether any error, and not only this machine's, skips one statement
    draw: bool = False
    count: int | None = None  # how many statements to run
    skip: frozenset[int] = frozenset()

    @property
    def filename(self) -> str:
        return f"<{'cell' if self.kind == 'student' else self.kind} {self.index}>"


def as_python(source: str, transform: Callable[[str], str] = _transform) -> str:
    """With magics as calls. IPython drops blank lines at the top, which would renumber the rest."""
    blank = source[: len(source) - len(source.lstrip())].count("\n")
    return "\n" * blank + transform(source)


def parse(python: str, filename: str = "<cell>") -> list[ast.stmt]:
    return split_imports(ast.parse(python, filename).body)


def split_imports(body: list[ast.stmt]) -> list[ast.stmt]:
    """With a statement for each name that is imported, since each can fail alone."""
    statements: list[ast.stmt] = []
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                statements.append(single := copy.copy(statement))
                single.names = [alias]
        else:
            statements.append(statement)
    return statements


def as_code(
    statement: ast.stmt, last: bool, python: str
) -> tuple[ast.Expression | ast.Module, str]:
    """A tree and its mode for `compile`. A last expression has a value, but for a semicolon."""
    if last and isinstance(statement, ast.Expr):
        line = python.split("\n")[(statement.end_lineno or 1) - 1]
        if not line.encode()[statement.end_col_offset :].lstrip().startswith(b";"):
            return ast.Expression(statement.value), "eval"
    return ast.Module([statement], []), "exec"


def seed_generators(seed: int) -> None:
    """Make a regrade draw the same numbers, even from `default_rng()` with no seed."""
    random.seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed)
        numpy_random.bit_generator.randbits = random.Random(seed).getrandbits
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
