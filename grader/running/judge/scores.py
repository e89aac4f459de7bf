"""From the way a test ended to its score, or to a fault."""

import math
import traceback
from decimal import Decimal
from numbers import Real
from typing import Any

from grader.running.boundary.handles import is_handle
from grader.running.settings import Settings


class Fault(BaseException):
    """Something is wrong with the course, so the submission is not graded."""


def score_for(value: Any, points: float) -> float:
    """A number at the end of a test is its partial credit. Anything else means that it passed."""
    if is_handle(value):
        value = float(value) if hasattr(type(value), "__float__") else None
    elif math.prod(getattr(value, "shape", [0])) == 1 and hasattr(value, "item"):
        value = value.item()
    if type(value) is bool:
        return float(points) if value else 0.0
    if not isinstance(value, Real | Decimal):
        return float(points)
    score = float(value)
    if score > points and not math.isclose(score, points):
        raise Fault(f"A test gave {score:g} points, but is worth only {points:g}.")
    return min(score, float(points)) if score > 0 else 0.0


def check_for_fault(error: BaseException, settings: Settings) -> None:
    """For an error that the student's code did not raise."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    packages = {str(dict.get(f.f_globals, "__name__")).partition(".")[0] for f in frames}
    in_hidden_package = not packages.isdisjoint(settings.hidden_packages)
    if isinstance(error, ImportError | MemoryError) or (
        in_hidden_package and not _is_a_verdict(error)
    ):
        raise Fault(f"A test failed by itself: {describe(error)}")


def describe(error: BaseException) -> str:
    places = traceback.extract_tb(error.__traceback__)[-1:]
    where = "".join(f" ({place.filename}, line {place.lineno})" for place in places)
    return f"{type(error).__name__}: {error}{where}"


def _is_a_verdict(error: BaseException) -> bool:
    return isinstance(error, AssertionError) or type(error).__name__ == "Failed"  # pytest's
