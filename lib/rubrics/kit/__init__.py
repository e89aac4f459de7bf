"""What a rubric is written with. docs/rubrics.md describes each part."""

from labkit.rules import Satisfies
from lib.rubrics.kit.exercise import Call, Exercise, Marks, exercises_of
from lib.rubrics.kit.inputs import covariance, numbers
from lib.rubrics.kit.labs import gather
from lib.rubrics.kit.specimens import Mistake

__all__ = [
    "Call",
    "Exercise",
    "Marks",
    "Mistake",
    "Satisfies",
    "covariance",
    "exercises_of",
    "gather",
    "numbers",
]
