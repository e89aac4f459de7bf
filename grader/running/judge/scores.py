"""From the way a test ended to its score, or to a fault."""

import math
import re
import sys
import traceback
from decimal import Decimal
from numbers import Real
from types import FrameType
from typing import Any

from grader.running.boundary.errors import Fault, Unsupported
from grader.running.boundary.handles import is_handle, library_bases
from grader.running.settings import Settings

_OURS = ("__main__", "grader")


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
        # It may be the student's value, so the other tests must still count.
        raise Unsupported(f"the test ended with {score:g}, but is worth only {points:g}")
    return min(score, float(points)) if score > 0 else 0.0


def check_for_fault(error: BaseException, settings: Settings) -> None:
    """For an error that the student's code did not raise."""
    in_hidden_package = any(package in settings.hidden_packages for package, _ in _frames(error))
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


def blame_a_handle(error: BaseException, handles: list[Any]) -> str | None:
    """Whether a library gave up on a handle, where it might have taken the real object."""
    if _is_a_verdict(error):
        return None
    inside = [frame for package, frame in _frames(error) if package not in _OURS]
    held = {id(value) for frame in inside for value in frame.f_locals.values()}
    words = re.findall(r"\w+", str(error))
    for handle in handles:
        name = type(handle).__name__
        if (id(handle) in held or name in words) and any(
            map(_is_data, library_bases(type(handle)))
        ):
            return f"the student's {name:.60} cannot be copied, and a library refused its handle"
    return None


def _frames(error: BaseException) -> list[tuple[str, FrameType]]:
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return [(str(dict.get(f.f_globals, "__name__")).partition(".")[0], f) for f in frames]


def _is_data(cls: type) -> bool:
    third_party = cls.__module__.partition(".")[0] not in sys.stdlib_module_names
    return third_party or cls in (int, float, str, bytes, tuple, list, set, dict)
