"""Whether an answer needs a package that is not installed here."""

import ast
import builtins
from collections.abc import Iterator
from importlib.util import find_spec

from grader.running.cells import split_imports
from grader.running.jobs import Job
from grader.submissions.names import imported_modules, names, reachable, statements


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
    # A `try` around an import provides for its failure.
    needed = [t for t in texts if names(t).binds & reached and not t.startswith("try:")]
    return next((module for text in needed for module in _missing(text, job)), None)


def is_local(module: str, job: Job) -> bool:
    """Whether a module lies in the working folder, or is written there by a cell."""
    root = module.partition(".")[0]
    in_folder = any(name.partition("/")[0] in (root, f"{root}.py") for name in job.files)
    return in_folder or any(f"{root}.py" in cell.source + cell.model for cell in job.cells)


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
