"""The rule for an answer with many right values, all of which meet some conditions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from labkit.findings import Array, Finding
from labkit.rules.base import Reading, Unreadable, shape_message, unpack
from labkit.rules.values import Values


@dataclass(frozen=True)
class Satisfies:
    """The output meets each condition: an expression, with what to say when it is false.

    `shapes` names the returned values; None stands for any length, or for any shape. Expressions
    see those values, the call's inputs, `constants`, `np` and the helpers below.
    """

    conditions: Mapping[str, str | Finding]
    shapes: Mapping[str, tuple[int | None, ...] | None] = field(
        default_factory=lambda: {"result": None}
    )
    constants: dict[str, Any] = field(default_factory=dict)

    def read(self, output: Any) -> Reading:
        parts = unpack(output, list(self.shapes))
        for name, shape in self.shapes.items():
            if shape is not None:
                _check_shape(name, parts[name].shape, shape)
            if np.isnan(parts[name]).any():
                raise Unreadable("mismatch", f"There is nan in your {name}.")
        scope = {"np": np, **HELPERS, **self.constants, **parts}
        # A known mistake is recognised by all its numbers, not by the condition that it fails.
        numbers = np.concatenate([part.ravel() for part in parts.values()])
        return {"result": numbers, "met": np.array([_holds(c, scope) for c in self.conditions])}

    def wrong_parts(self, reading: Reading) -> list[str]:
        return [] if reading["met"].all() else ["result"]

    def alike(self, first: Array, second: Array) -> bool:
        return close(first, second)

    def explain(self, part: str, reading: Reading) -> Finding:
        said = self.conditions[self._first_unmet(reading)]
        return said if isinstance(said, Finding) else Finding("condition", said)

    def contrast(self, part: str, reading: Reading) -> str:
        return f"your result does not satisfy {self._first_unmet(reading)}"

    def _first_unmet(self, reading: Reading) -> str:
        return list(self.conditions)[int(reading["met"].argmin())]


def close(got: Any, wanted: Any, tolerance: float = 1e-4) -> bool:
    """Whether two arrays are equal, as `Values` judges it."""
    return Values({}, tolerance).alike(np.asarray(got, float), np.asarray(wanted, float))


def never_falls(values: Any, tolerance: float = 1e-6) -> bool:
    """Whether no value is below the one before it, by more than rounding explains."""
    values = np.asarray(values, float)
    slack = tolerance * np.abs(values[np.isfinite(values)]).max(initial=1.0)
    return bool((values[1:] >= values[:-1] - slack).all())


def in_any_order(got: Any, wanted: Any, tolerance: float = 1e-4) -> bool:
    """Whether two arrays have the same rows. Tuples of arrays must share one reordering."""
    if not isinstance(got, tuple):
        got, wanted = (got,), (wanted,)
    pairs = [(np.asarray(a, float), np.asarray(b, float)) for a, b in zip(got, wanted, strict=True)]
    if any(a.shape != b.shape for a, b in pairs):
        return False
    count = len(pairs[0][1])
    fits = np.ones((count, count), dtype=bool)
    for a, b in pairs:
        gaps = np.abs(a[:, None] - b).reshape(count, count, -1).max(axis=2)
        fits &= gaps <= tolerance * np.abs(b).max(initial=Values.floor)
    partners: dict[int, int] = {}
    return all(_pair_off(row, fits, partners, set()) for row in range(count))


HELPERS = {"close": close, "never_falls": never_falls, "in_any_order": in_any_order}


def _pair_off(row: int, fits: Array, partners: dict[int, int], tried: set[int]) -> bool:
    """Find the row a column that fits it, moving other rows to other columns if need be."""
    for column in np.flatnonzero(fits[row]).tolist():
        if column not in tried:
            tried.add(column)
            if column not in partners or _pair_off(partners[column], fits, partners, tried):
                partners[column] = row
                return True
    return False


def _check_shape(name: str, got: tuple[int, ...], shape: tuple[int | None, ...]) -> None:
    if len(got) != len(shape) and None in shape:
        wanted_text = str(shape).replace("None", "any")
        raise Unreadable("shape", f"Your {name} has shape {got}, where it needs {wanted_text}.")
    wanted = tuple(got[axis] if size is None else size for axis, size in enumerate(shape))
    if got != wanted:
        raise Unreadable("shape", shape_message(name, got, wanted))


def _holds(condition: str, scope: dict[str, Any]) -> bool:
    try:
        return bool(np.all(eval(condition, scope)))
    except (ValueError, IndexError, TypeError, ArithmeticError):
        # A wrong answer can be singular, empty or misshapen. A misspelt name is still raised.
        return False
