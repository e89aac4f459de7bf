"""Where the course's packages are, and a hash of all the code that decides a mark."""

import hashlib
import os
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

from grader.files import Files
from grader.running.settings import Settings

COURSE_VARIABLE = "GRADER_COURSE"


def location(spec: ModuleSpec | None) -> Path | None:
    """A package's folder or a module's file. A folder with no __init__.py does not count."""
    if not (spec and spec.origin and spec.has_location):
        return None
    origin = Path(spec.origin).absolute()
    return origin.parent if spec.submodule_search_locations else origin


def course_packages(settings: Settings, copy: Path | None = None) -> dict[str, Path]:
    """Those in a `copy` of the course, or installed, or else in a hidden folder."""
    found = {
        name: location(PathFinder.find_spec(name, [str(copy)] if copy else []))
        or location(find_spec(name))
        or location(PathFinder.find_spec(name, list(settings.hidden_paths)))
        for name in settings.hidden_packages + settings.student_packages
    }
    return {name: path for name, path in found.items() if path}


def course_code(settings: Settings) -> Files:
    """The course folder's own part of its packages, such as its rubrics, for use elsewhere."""
    if not (course := os.environ.get(COURSE_VARIABLE)):
        return {}
    files: Files = {}
    for name in settings.hidden_packages + settings.student_packages:
        files |= read_package(Path(course, name)) | read_package(Path(course, f"{name}.py"))
    return files


def reference_version(settings: Settings, copy: Path | None = None) -> str:
    """A hash of the hidden and student packages and the judging code, wherever they are."""
    digest = hashlib.sha256()
    for root in [*course_packages(settings, copy).values(), Path(__file__).parent]:
        for name, content in read_package(root).items():
            digest.update(repr((name, len(content))).encode() + content)
    return digest.hexdigest()[:16]


def read_package(root: Path) -> Files:
    """A package or a module, by paths that begin with its name."""
    paths = {path.relative_to(root.parent): path for path in [root, *root.rglob("*")]}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in sorted(paths.items(), key=lambda item: item[0].parts)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }
