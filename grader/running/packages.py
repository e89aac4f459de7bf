"""Where the course's packages are, and a hash of all the code that decides a mark."""

import hashlib
import importlib.util
from collections.abc import Iterable
from importlib.machinery import PathFinder
from pathlib import Path

from grader.running.settings import Settings


def locate(names: Iterable[str], folders: Iterable[str] = ()) -> dict[str, Path]:
    """The folder or file of each package that is installed or else lies in one of `folders`."""
    found = {}
    for name in names:
        for spec in (importlib.util.find_spec(name), PathFinder.find_spec(name, list(folders))):
            if spec and spec.origin and spec.has_location:
                origin = Path(spec.origin).absolute()
                found[name] = origin.parent if spec.submodule_search_locations else origin
                break
    return found


def course_packages(settings: Settings) -> dict[str, Path]:
    return locate(settings.hidden_packages + settings.student_packages, settings.hidden_paths)


def reference_version(settings: Settings) -> str:
    """A hash of the hidden and student packages and the judging code, wherever they are."""
    digest = hashlib.sha256()
    roots = course_packages(settings) | {"grader.running": Path(__file__).parent}
    for name, root in sorted(roots.items()):
        for path in sorted([root, *root.rglob("*")]):
            parts = path.relative_to(root).parts
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
                digest.update(repr((name, parts, path.stat().st_size)).encode())
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
