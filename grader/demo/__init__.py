"""A scratch course with a synthetic class in it."""

import json
import pkgutil
import shutil
from itertools import takewhile
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_solution
from traitlets import Unicode
from traitlets.config import Configurable

from grader.course import CONFIG_FILE, Course
from grader.course.creating import create_course
from grader.demo.synthetic import answered, model_answers
from grader.errors import UserError
from grader.files import write_whole
from grader.releasing.tried import has_answers

MODEL = "model-answer"
BLANK = "left-blank"

_MARKER = ".grader-demo"
_MADE_BY_DEMO = {
    *(CONFIG_FILE, ".gitignore", ".grader", "gradebook.db", "handout.zip"),
    *("source", "release", "submitted", "autograded", "feedback", "reports"),
    *("lib", "standalone"),
}
_ISOLATION = """
# The demo keeps to its own folder and gradebook, wherever the real course's are.
for setting in list(c.CourseDirectory):
    if setting in ("root", "db_url", "directory_structure") or setting.endswith("_directory"):
        del c.CourseDirectory[setting]
"""


class Demo(Configurable):
    synthetic_answers = Unicode(
        help="A function from a lab's name to {student: {grade_id: the text of that answer}}."
    ).tag(config=True)


def scratch_course(folder: Path) -> Course:
    """A new course in `folder`, which must be new, empty, or an earlier demo's and nothing more."""
    if (folder / _MARKER).is_file():
        _clear(folder)
    elif folder.is_dir() and any(folder.iterdir()):
        raise UserError(f"{folder} was not made by the demo. Name a new folder: grader demo DIR")
    write_whole(folder / _MARKER, b"")
    create_course(folder)
    with (folder / CONFIG_FILE).open("a") as config:
        config.write(_ISOLATION)
    _note_students(folder, [])
    return Course.load(folder, isolated=True)


def submit_class(course: Course, lab: str) -> None:
    """The model answer, the blank, and the course's own synthetic answers."""
    function = Demo(config=course.config).synthetic_answers
    changes: dict[str, dict[str, str]] = {MODEL: {}}
    if function:
        changes |= pkgutil.resolve_name(function)(lab)
    _note_students(course.root, [BLANK, *changes])
    for released in course.folder("release", lab).glob("*.ipynb"):
        source = nbformat.read(course.folder("source", lab) / released.name, as_version=4)
        model = model_answers(source)
        opened = _with_opening_outputs(nbformat.read(released, as_version=4), source)
        written = {
            s: {name: c.get(name, model[name]) for name in model} for s, c in changes.items()
        }
        written[BLANK] = {}
        for student, answers in written.items():
            folder = course.folder("submitted", lab, student)
            folder.mkdir(parents=True, exist_ok=True)
            nbformat.write(answered(opened, answers), folder / released.name)


def _with_opening_outputs(notebook: NotebookNode, source: NotebookNode) -> NotebookNode:
    """Above the first answer, every student saves the same figures as the instructor did."""
    stored = {cell.source: cell.outputs for cell in source.cells if cell.cell_type == "code"}
    for cell in takewhile(lambda cell: not is_solution(cell), notebook.cells):
        if cell.cell_type == "code":
            cell.outputs = stored.get(cell.source, [])
    return notebook


def _note_students(folder: Path, students: list[str]) -> None:
    write_whole(folder / _MARKER, json.dumps({"version": 1, "students": students}).encode())


def _edited(folder: Path) -> list[Path]:
    """The marker is written after the course's own files, and the demo answers no notebook here."""
    own = [folder / CONFIG_FILE, *folder.glob("source/*/[!.]*"), *folder.glob("lib/**/*.py")]
    made_at = (folder / _MARKER).stat().st_mtime_ns
    released = [*folder.glob("release/*/*.ipynb"), *folder.glob("standalone/*.ipynb")]
    return [
        *(p for p in own if p.is_file() and p.stat().st_mtime_ns > made_at and p.suffix != ".json"),
        *(p for p in folder.glob("release/*/[!._]*") if not _has_source(folder, p)),
        *filter(has_answers, released),
    ]


def _has_source(folder: Path, released: Path) -> bool:
    return (folder / "source" / released.relative_to(folder / "release")).exists()


def _clear(folder: Path) -> None:
    made = [path for path in folder.iterdir() if path.name in _MADE_BY_DEMO]
    added = [path for path in folder.glob("[!.]*") if path not in made]
    # The marker is empty while the course is being cleared or copied.
    if note := (folder / _MARKER).read_bytes():
        synthetic = json.loads(note)["students"]
        added += [path for path in folder.glob("submitted/[!.]*") if path.name not in synthetic]
        added += _edited(folder)
    if added:
        raise UserError(
            f"The demo would start {folder} afresh, but {added[0]} is new or has been changed. "
            "Move that away, or name a new folder: grader demo DIR"
        )
    write_whole(folder / _MARKER, b"")
    for path in made:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
