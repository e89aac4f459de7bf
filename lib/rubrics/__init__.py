"""The rubrics, one for each lab and named as the lab's folder is.

A course's own, in `lib/rubrics/` of its folder, take the place of those that are installed.
"""

import os
import pkgutil
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from lib.rubrics.kit import Exercise, exercises_of, publishing


def _course() -> Path | None:
    """The grader names the course. Jupyter, nbval and stock nbgrader work somewhere inside it."""
    if named := os.environ.get("GRADER_COURSE"):
        return Path(named)
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((f for f in folders if os.path.isfile(f / "nbgrader_config.py")), None)


if _folder := _course():
    __path__.insert(0, str(_folder / "lib" / "rubrics"))


def __getattr__(lab: str) -> NoReturn:
    """Python asks this before it imports a rubric, and would prefer a folder to a file unasked."""
    folder = Path(__path__[0], lab)
    if (folder / "__init__.py").is_file() and folder.with_suffix(".py").is_file():
        raise ImportError(f"{folder}.py and the folder {folder} are both its rubric. Remove one.")
    raise AttributeError(lab)


def labs() -> list[str]:
    return sorted({module.name for module in pkgutil.iter_modules(__path__)} - {"kit"})


def exercises(lab: str) -> list[Exercise]:
    """The lab's exercises, in the order of its rubric; none if it has no rubric."""
    return exercises_of(_rubric(lab)) if lab in labs() else []


def publish(folder: Path) -> None:
    """Check a lab's rubric, and bring the self-check's numbers in its source folder up to date."""
    if folder.name in labs():
        names = vars(_rubric(folder.name))
        publishing.publish({n: v for n, v in names.items() if isinstance(v, Exercise)}, folder)
    elif publishing.tested(folder):
        raise ValueError(f"{folder.name} has tests of a rubric, but {__path__[0]} has none for it.")


def synthetic_answers(lab: str) -> dict[str, dict[str, str]]:
    """A synthetic class, named by what each does: the answer cells that replace the model's."""
    students: dict[str, dict[str, str]] = {}
    for exercise in exercises(lab):
        for number, answer in enumerate(exercise.answers, 1):
            cells = students.setdefault(f"right-another-way-{number}", {})
            cells[exercise.name] = exercise.source(answer)
        for mistake in exercise.mistakes:
            students.setdefault(mistake.name, {})[exercise.name] = exercise.source(mistake)
    return students


def _rubric(lab: str) -> ModuleType:
    """As `from lib.rubrics import <lab>` gives it to a test."""
    return getattr(__import__(__name__, fromlist=[lab]), lab)
