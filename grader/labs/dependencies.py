"""A fingerprint of the packages' files that one lab depends on.

A folder with an entry named as a lab, such as `lib/rubrics/`, is taken to hold one for each lab.
Of the code in it, a lab depends only on its own entry and on what is imported, directly or not.
"""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grader.files import digest, walk


def fingerprint(packages: set[Path], lab: str, labs: list[str], cells: list[str]) -> str:
    """`cells` is the lab's own code, and `labs` are the names of all the course's labs."""
    files = [(root, path) for root in packages for path in _files(root)]
    by_lab = {
        step.parent for root, path in files for step in _steps(root, path) if step.stem in labs
    }
    entries: dict[str, list[tuple[Path, Path]]] = {}
    for root, path in files:
        entry = next((step for step in _steps(root, path) if step.parent in by_lab), None)
        is_code = entry is not None and entry.suffix in ("", ".py")
        entries.setdefault(entry.stem if entry and is_code else "", []).append((root, path))

    used = []
    wanted = ["", "__init__", lab, *(name for cell in cells for name in _imported(cell))]
    while wanted:
        for root, path in entries.pop(wanted.pop(), []):
            used.append((root, path))
            wanted += _imported(path.read_bytes()) if by_lab and path.suffix == ".py" else []
    return digest(
        sorted({(p.relative_to(r.parent).parts, digest(p.read_bytes())) for r, p in used})
    )


def _files(root: Path) -> list[Path]:
    found = walk(root, ["__pycache__"]) if root.is_dir() else [root]
    return [path for path in found if path.is_file()]


def _steps(root: Path, path: Path) -> list[Path]:
    """The folders from below `root` down to the file, and the file."""
    parts = path.relative_to(root).parts
    return [root.joinpath(*parts[: depth + 1]) for depth in range(len(parts))]


def _imported(code: str | bytes) -> Iterator[str]:
    """Each part of each name that the code imports."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.alias):
                yield from node.name.split(".")
            elif isinstance(node, ast.ImportFrom):
                yield from (node.module or "").split(".")
