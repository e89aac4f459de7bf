"""Where the course's packages are, and a hash of all the code that decides a mark."""

import hashlib
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

from grader.running.settings import Settings


def location(spec: ModuleSpec | None) -> Path | None:
    """A package's folder or a module's file. A folder with no __init__.py does not count."""
    if not (spec and spec.origin and spec.has_location):
        return None
    origin = Path(spec.origin).absolute()
    return origin.parent if spec.submodule_search_locations else origin


def course_packages(settings: Settings) -> dict[str, Path]:
    """Those that can be imported, or else lie in a hidden folder such as the course's root."""
    found = {
        name: location(find_spec(name))
        or location(PathFinder.find_spec(name, list(settings.hidden_paths)))
        for name in settings.hidden_packages + settings.student_packages
    }
    return {name: path for name, path in found.items() if path}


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
