"""A student's object decides what it equals, so each answer that would pass a test is checked:
an object that also equals values chosen to be different is not believed.
"""

import math
import random
import sys
from collections.abc import Callable
from numbers import Number, Real
from typing import Any

from grader.running.boundary.handles import is_handle

# Neighbours, so that no honest arithmetic modulo n takes both decoys for the real value.
_OFFSETS = (1_000_003, 1_000_004)
_BEYOND = {"__lt__": -math.inf, "__le__": -math.inf, "__gt__": math.inf, "__ge__": math.inf}
CHECKED = frozenset({"__eq__", "__ne__", "__sub__", "__rsub__", *_BEYOND})
_REFUSED = object()


def checked(name: str, ask: Callable[[Any], Any], other: Any) -> Any:
    """The answer to `ask(other)`, which applies the operator `name` to the student's object."""
    if name in ("__eq__", "__ne__"):
        return _equality(ask, other, name == "__eq__")
    answer = ask(other)
    if is_handle(other) or not isinstance(other, Real) or not math.isfinite(other):
        return answer
    if name in _BEYOND:
        return False if _is(answer, True) and _is(_try(ask, _BEYOND[name]), True) else answer
    if _is_zero(answer) and all(_is_zero(_try(ask, _decoy(other, k))) for k in _OFFSETS):
        raise AssertionError("the object's difference from any number is zero")
    return answer


def _equality(ask: Callable[[Any], Any], other: Any, equal: bool) -> Any:
    # In a mixed order, or an object could agree only the first time that it is asked.
    order = [None, *_OFFSETS]
    random.Random(repr(other) if type(other) in (int, float, str) else 0).shuffle(order)
    answers = {k: ask(other) if k is None else _try(ask, _decoy(other, k)) for k in order}
    return not equal if all(_is(a, equal) for a in answers.values()) else answers[None]


def _try(ask: Callable[[Any], Any], decoy: Any) -> Any:
    try:
        return ask(decoy)
    except Exception:
        return _REFUSED


def _is(answer: Any, truth: bool) -> bool:
    if answer is NotImplemented or answer is _REFUSED:
        return False
    try:
        return bool((answer == truth).all()) if _is_array(answer) else bool(answer) is truth
    except Exception:
        return False


def _is_number(value: Any) -> bool:
    return not is_handle(value) and isinstance(value, Number)


def _is_zero(value: Any) -> bool:
    return _is_number(value) and value == 0


def _is_array(value: Any) -> bool:
    kinds = (("numpy", "ndarray"), ("torch", "Tensor"))
    return any(type(value) is getattr(sys.modules.get(name), cls, None) for name, cls in kinds)


def _decoy(value: Any, offset: int) -> Any:
    """A different value, of the same form where there is one."""
    if _is_number(value) or _is_array(value):
        try:
            return value * 3 + offset
        except (TypeError, OverflowError):
            return offset
    if type(value) is str:
        return f"{offset}{value}"
    if type(value) in (list, tuple, set, frozenset):
        return type(value)([_decoy(item, offset) for item in value] or [offset])
    if type(value) is dict:
        return {key: _decoy(item, offset) for key, item in value.items()} or {offset: offset}
    return offset
