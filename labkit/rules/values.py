"""The rule for an answer with one right value."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labkit.findings import Array, Finding, show
from labkit.rules.base import Reading, shape_message, unpack


@dataclass(frozen=True)
class Values:
    """The output equals `expected`, part by part.

    The tolerance is relative to a part's largest entry, or to `floor` if that is larger. The
    default leaves room for float32. If `judged` names parts, the others are ignored.
    With `any_constant`, one number may be added to every entry, as to an unnormalised log-density.
    """

    expected: Reading
    tolerance: float = 1e-4
    floor: float = 1e-2
    judged: tuple[str, ...] = ()
    any_constant: bool = False

    def read(self, output: Any) -> Reading:
        reading = unpack(output, list(self.expected))
        for name, wanted in self.expected.items():
            if reading[name].size == wanted.size == 1:
                reading[name] = reading[name].reshape(wanted.shape)
        return reading

    def wrong_parts(self, reading: Reading) -> list[str]:
        names = self.judged or self.expected
        return [name for name in names if not self.alike(reading[name], self.expected[name])]

    def alike(self, first: Array, second: Array) -> bool:
        if first.shape != second.shape:
            return False
        if self.any_constant and first.size:
            first, second = first - first.flat[0], second - second.flat[0]
        # The search for a slip compares thousands of results, and `allclose` is slow.
        if np.isfinite(scale := np.abs(second).max(initial=self.floor)):
            return bool((np.abs(first - second) <= self.tolerance * scale).all())
        scale = np.abs(second[np.isfinite(second)]).max(initial=self.floor)
        return np.allclose(first, second, rtol=0, atol=self.tolerance * scale, equal_nan=True)

    def explain(self, part: str, reading: Reading) -> Finding:
        got, wanted = reading[part], self.expected[part]
        if got.shape != wanted.shape:
            return Finding("shape", shape_message(part, got.shape, wanted.shape))
        return Finding("mismatch", f"Your {part} {self._relation(got, wanted)}")

    def contrast(self, part: str, reading: Reading) -> str:
        wanted = show(self.expected[part]) + (", plus any constant" if self.any_constant else "")
        return f"your {part} is {show(reading[part])}; it should be {wanted}"

    def _relation(self, got: Array, wanted: Array) -> str:
        if np.isnan(got).any():
            return "contains nan."
        if np.isinf(got).any():
            return "is infinite."
        if got.ndim > 1 and self.alike(got.mT, wanted):
            return "is the transpose of the right one."
        # Any two numbers have a ratio and a difference; it takes several to make a pattern.
        if len(np.unique(wanted)) > 2:
            factor, offset = np.vdot(got, wanted) / np.vdot(wanted, wanted), np.mean(got - wanted)
            if factor and self.alike(got / factor, wanted):
                return f"is {factor:.4g} times the right one on the input below."
            if self.alike(got - offset, wanted):
                return f"is off by {offset:+.4g} in every entry on the input below."
        return "is wrong, and I cannot tell why. Work through the input below by hand."
