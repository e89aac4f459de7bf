"""What the student's process and the judge agree on about a cell's text."""

import ast
import linecache
from itertools import dropwhile

from IPython.core.inputtransformer2 import TransformerManager

as_python = TransformerManager().transform_cell


def cell_filename(index: int) -> str:
    return f"<cell {index}>"


def lines_as_run(source: str) -> list[str]:
    """IPython drops the blank lines at the top, and numbers the rest."""
    return list(dropwhile(lambda line: not line.strip(), source.split("\n")))


def remember_source(filename: str, source: str) -> None:
    """Let `inspect` and tracebacks find the text."""
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)


def shows_last_value(last: ast.stmt, source: str) -> bool:
    """Whether a cell that ends in this statement has a result: a semicolon hides it."""
    if not isinstance(last, ast.Expr):
        return False
    line = source.split("\n")[(last.end_lineno or 1) - 1]
    return not line.encode()[last.end_col_offset :].lstrip().startswith(b";")
