"""A new course folder, from the labs and configuration that come with this package."""

import shutil
from pathlib import Path

from grader.course import CONFIG_FILE
from grader.errors import UserError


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
    shutil.copyfile(template / CONFIG_FILE, folder / CONFIG_FILE)
    with (folder / ".gitignore").open("ab") as rules:
        rules.write(b"\n" * bool(rules.tell()) + (template / ".gitignore").read_bytes())
    for step in ("release", "submitted", "autograded", "feedback"):
        (folder / step).mkdir()
