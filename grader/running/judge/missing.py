"""Whether an answer needs a package, or a version of one, that is not installed here."""

import ast
import builtins
import re
from collections.abc import Iterator
from importlib.util import find_spec

from grader.running.cells import split_imports
from grader.running.jobs import Job
from grader.submissions.names import imported_modules, names, reachable, statements

# Errors that another machine, or another version of a library, may not give. A typo reads the same.
ONLY_HERE = re.compile(
    r"No module named|No such file or directory|module '[\w.]+' has no attribute|was removed"
    r"|cannot import name|unexpected keyword argument"
    r"|only 0-dimensional arrays can be converted|setting an array element with a sequence"
)


def missing_package(job: Job, test: int) -> str | None:
    """One that is imported by, or for, the code that this test reaches."""
    sources = [cell.source for cell in job.cells[:test] if not cell.test]
    if not any(module for source in sources for module in _missing(source, job)):
        return None
    body = split_imports([each for source in sources for each in statements(source)])
    texts = [ast.unparse(each) for each in body]
    reached = reachable(texts, names(job.cells[test].source).reads)
    if reached.difference(dir(builtins), *(names(text).binds for text in texts)):
        reached.add("*")
    needed = [text for each in body for text in _needed_parts(each, reached)]
    return next((module for text in needed for module in _missing(text, job)), None)


def is_local(module: str, job: Job) -> bool:
    """Whether a module lies in the working folder, or is written there by a cell."""
    root = module.partition(".")[0]
    in_folder = any(name.partition("/")[0] in (root, f"{root}.py") for name in job.files)
    return in_folder or any(f"{root}.py" in cell.source + cell.model for cell in job.cells)


def _needed_parts(statement: ast.stmt, reached: set[str]) -> list[str]:
    """A `try` whose handlers define what is used has provided for the failure of its body."""
    handlers = statement.handlers if isinstance(statement, ast.Try) else []
    for parts in ([each for handler in handlers for each in handler.body], [statement]):
        if texts := [text for text in map(ast.unparse, parts) if names(text).binds & reached]:
            return texts
    return []


def _missing(source: str, job: Job, seen: tuple[str, ...] = ()) -> Iterator[str]:
    for module in sorted(imported_modules(source)):
        root, *inner = module.split(".")
        if root not in seen and (own := job.files.get(f"{root}.py")):
            yield from _missing(own.decode(errors="replace"), job, (*seen, root))
        elif root.isidentifier() and root != "__main__" and not is_local(root, job):
            if not (spec := find_spec(root)):
                yield root
            # Several packages share a folder such as `google`.
            elif inner and not spec.origin and not find_spec(f"{root}.{inner[0]}"):
                yield f"{root}.{inner[0]}"
