"""What a rubric is written with. docs/authoring.md has a worked example."""

from lib.rubrics.kit.exercise import Call, Exercise, Marks
from lib.rubrics.kit.inputs import covariance, numbers
from lib.rubrics.kit.specimens import Mistake

__all__ = ["Call", "Exercise", "Marks", "Mistake", "covariance", "numbers"]
