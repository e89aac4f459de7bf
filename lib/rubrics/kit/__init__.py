"""What a rubric is written with. docs/rubrics.md describes each part."""

from numpy.random import Generator

from labkit.findings import Array, Finding
from labkit.rules import Distribution, Ellipse, Satisfies, Statistic, Values
from lib.rubrics.kit.exercise import Call, Exercise, Marks, exercises_of
from lib.rubrics.kit.inputs import covariance, numbers
from lib.rubrics.kit.labs import gather
from lib.rubrics.kit.specimens import Mistake

__all__ = [
    "Array",
    "Call",
    "Distribution",
    "Ellipse",
    "Exercise",
    "Finding",
    "Generator",
    "Marks",
    "Mistake",
    "Satisfies",
    "Statistic",
    "Values",
    "covariance",
    "exercises_of",
    "gather",
    "numbers",
]
