"""A lab's rubric as a package, with a file for each exercise."""

import importlib
import pkgutil
import sys

from lib.rubrics.kit.exercise import Exercise, exercises_of


def gather(package: str) -> None:
    """Make the exercise in each of a package's files an attribute of the package."""
    lab = sys.modules[package]
    found: dict[str, Exercise] = {}
    for file in pkgutil.iter_modules(lab.__path__):
        module = importlib.import_module(f"{package}.{file.name}")
        for exercise in exercises_of(module):
            if found.setdefault(exercise.name, exercise) is not exercise:
                raise ValueError(f"{module.__file__} describes {exercise.name} a second time.")
    for exercise in sorted(found.values(), key=lambda each: each.number or sys.maxsize):
        # Importing a file gave the package an attribute of this name, in alphabetical order.
        vars(lab).pop(exercise.name, None)
        setattr(lab, exercise.name, exercise)
