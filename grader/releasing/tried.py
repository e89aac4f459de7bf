"""Saving the work of someone who has tried a lab in release/, before a release replaces it."""

import json
import logging
from pathlib import Path
from shutil import move

import nbformat
from nbgrader.utils import compute_checksum, is_solution

from grader.files import Files, unused_folder
from grader.labs import Lab

_LEFT_BY_TOOLS = {".ipynb_checkpoints", "__pycache__", ".DS_Store"}

log = logging.getLogger(__name__)


def set_aside(lab: Lab, files: Files) -> None:
    """Move the lab's release away if it holds answers, or a file that is not among `files`."""
    folder = lab.course.folder("release", lab.name)
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_dir() or _LEFT_BY_TOOLS & {*name.parts} or path.match(".partial-*"):
            continue
        if name.as_posix() not in files or (path.suffix == ".ipynb" and has_answers(path)):
            aside = unused_folder(lab.course.root / "set-aside" / lab.name)
            move(folder, aside)
            log.warning(
                "%s is not as a release would leave it, so its folder is now %s.", path, aside
            )
            return


def has_answers(notebook: Path) -> bool:
    """Whether a released notebook has been answered. One that cannot be read may have been."""
    try:
        cells = filter(
            is_solution, nbformat.v4.to_notebook(json.loads(notebook.read_bytes())).cells
        )
        return any(
            compute_checksum(cell) != cell.metadata.nbgrader.get("checksum") for cell in cells
        )
    except (ValueError, AttributeError, KeyError, TypeError):
        return True
