"""A new course, or a new lab in one, from the files that come with this package."""

import keyword
import shutil
from pathlib import Path

from grader.course import CONFIG_FILE, Course
from grader.errors import UserError
from grader.files import Files, walk, write_folder, write_whole

RUBRICS = Path("lib", "rubrics")
_RESERVED = ("kit", "labs", "exercises", "publish", "synthetic_answers")


def template_folder() -> Path:
    """A wheel carries the course inside the package. An editable install has the checkout."""
    package = Path(__file__).parents[1]
    return package / "template" if (package / "template").is_dir() else package.parent


def create_course(folder: Path) -> None:
    """`folder` may hold hidden files, such as a repository or an environment, and nothing else."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a new or empty folder.")
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise UserError(f"{folder} is not empty. Name a new or empty folder.")
    template = template_folder()
    clutter = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(
        template / "source", folder / "source", ignore=clutter, copy_function=shutil.copyfile
    )
    for lab in (folder / "source").iterdir():
        rubric = _files(Path(__file__).parents[2] / RUBRICS / lab.name)
        write_folder(folder / RUBRICS / lab.name, rubric, 0o644)
    shutil.copyfile(template / CONFIG_FILE, folder / CONFIG_FILE)
    with (folder / ".gitignore").open("ab") as rules:
        rules.write(b"\n" * bool(rules.tell()) + (template / ".gitignore").read_bytes())
    for step in ("release", "submitted", "autograded", "feedback"):
        (folder / step).mkdir()


def create_lab(course: Course, name: str) -> list[Path]:
    """Copy the starter lab into the course under this name, and return its files."""
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise UserError(
            f"Tests import a lab's rubric by its name, so {name!r} will not do. "
            "Use letters, digits and underscores, as in lab11 or week_3."
        )
    if name.startswith("_") or name in _RESERVED:
        raise UserError(f"lib.rubrics has its own use for the name {name}. Choose another.")
    starter, rubric = template_folder() / "starter", course.root / RUBRICS / name
    notebook = (starter / "lab.ipynb").read_bytes().replace(b"LAB_NAME", name.encode())
    folders = {
        rubric: _files(starter / "rubric"),
        course.folder("source", name): {f"{name}.ipynb": notebook},
    }
    present = [path for folder in folders for path in folder.rglob("[!.]*") if path.is_file()]
    wanted = {folder / n: content for folder in folders for n, content in folders[folder].items()}
    # What an interrupted run left behind is no one's work.
    if taken := [p for p in [*present, rubric.with_suffix(".py")] if _is_other(p, wanted)]:
        raise UserError(f"{name} exists already: there is {taken[0]}. Choose another name.")
    for path, content in wanted.items():
        write_whole(path, content)
    return list(wanted)


def _is_other(path: Path, wanted: dict[Path, bytes]) -> bool:
    return path.exists() and path.read_bytes() != wanted.get(path)


def _files(folder: Path) -> Files:
    found = walk(folder, ["__pycache__"]) if folder.is_dir() else ()
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}
