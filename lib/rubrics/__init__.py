"""The rubrics, one for each lab and named as the lab's folder is.

A course's own, in `lib/rubrics/` of its folder, take the place of those that are installed.
"""

import importlib
import os
import pkgutil
from pathlib import Path

from lib.rubrics.kit import Exercise
from lib.rubrics.kit.publishing import write_if_changed


def _course() -> Path | None:
    """The grader names the course. Jupyter, nbval and stock nbgrader work somewhere inside it."""
    if named := os.environ.get("GRADER_COURSE"):
        return Path(named)
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((f for f in folders if os.path.isfile(f / "nbgrader_config.py")), None)


if course := _course():
    __path__.insert(0, str(course / "lib" / "rubrics"))


def labs() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name != "kit"]


def exercises(lab: str) -> list[Exercise]:
    """The lab's exercises, in the order of its rubric; none if it has no rubric."""
    if lab not in labs():
        return []
    module = importlib.import_module(f"{__name__}.{lab}")
    return [value for value in vars(module).values() if isinstance(value, Exercise)]


def publish(folder: Path) -> None:
    """Bring the self-check's numbers in a lab's source folder up to date."""
    if found := exercises(folder.name):
        write_if_changed({exercise.name: exercise.public for exercise in found}, folder)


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
