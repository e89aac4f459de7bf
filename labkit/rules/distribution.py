"""The rule for a sampler: any algorithm passes if its draws have the right distribution.

Each statistic of the draws has a known law, given by its quantiles at LEVELS. For a right
sampler, the fraction f of n independent values below the p-quantile obeys Chernoff's bound

    P(n KL(f ‖ p) > t) ≤ 2 exp(−t),

for every n. With m such fractions, t = log(2m / FALSE_FAILURE) therefore fails a right sampler
with probability at most FALSE_FAILURE, however the statistics depend on each other.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from labkit.findings import Array, Finding
from labkit.rules.base import Reading, Unreadable, shape_message, unpack

LEVELS = np.array([0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.99])
MEDIAN = 5

# For one case. A hundred cases, more than the whole course has, stay under one in a million.
FALSE_FAILURE = 1e-8


@dataclass(frozen=True)
class Statistic:
    """A numpy expression that turns the draws into independent numbers with a known law."""

    label: str
    expression: str
    quantiles: Array


@dataclass(frozen=True)
class Distribution:
    """The output has these shapes, meets each condition, and each statistic follows its law.

    Expressions see `np`, the output's parts by their names in `shapes`, and `constants`.
    A condition maps an expression that must be true to what to say when it is not.
    Two calls must give fresh draws, unless the call itself is `seeded`.
    """

    shapes: dict[str, tuple[int, ...]]
    statistics: tuple[Statistic, ...] = ()
    conditions: dict[str, Finding] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)
    seeded: bool = False

    def read(self, output: Any) -> Reading:
        parts = unpack(output, list(self.shapes))
        for name, shape in self.shapes.items():
            if parts[name].shape != shape:
                raise Unreadable("shape", shape_message(name, parts[name].shape, shape))
            if not np.isfinite(parts[name]).all():
                raise Unreadable("mismatch", f"There is nan or inf in your {name}.")
        scope = {"np": np, **self.constants, **parts}
        try:
            for condition, finding in self.conditions.items():
                if not eval(condition, scope):
                    raise Unreadable(finding.code, finding.message)
            counts = [_count(eval(s.expression, scope), s.quantiles) for s in self.statistics]
        except np.linalg.LinAlgError:
            message = "Some of the matrices that you draw are not positive definite."
            raise Unreadable("mismatch", message) from None
        return {"draws": np.array(counts, dtype=float).reshape(-1, len(LEVELS) + 1)}

    def wrong_parts(self, reading: Reading) -> list[str]:
        surprise = _surprise(reading["draws"])
        failed = surprise.size and surprise.max() > np.log(2 * surprise.size / FALSE_FAILURE)
        return ["draws"] if failed else []

    def repeats(self, first: Any, second: Any) -> bool:
        """Whether two readable outputs share their noise, in whole or in part."""
        outputs = [unpack(output, list(self.shapes)) for output in (first, second)]
        if not self.statistics:
            return all(np.array_equal(outputs[0][name], outputs[1][name]) for name in self.shapes)
        scopes = [{"np": np, **self.constants, **parts} for parts in outputs]
        for statistic in self.statistics:
            # Two independent values fall on the same side of the median half of the time.
            low = [eval(statistic.expression, s) < statistic.quantiles[MEDIAN] for s in scopes]
            agree = low[0] == low[1]
            # Hoeffding's bound on so large an excess.
            risk = np.exp(-2 * agree.size * max(agree.mean() - 0.5, 0) ** 2)
            if risk < FALSE_FAILURE / len(self.statistics):
                return True
        return False

    def alike(self, first: Array, second: Array) -> bool:
        """Whether two samples' counts differ by less than four standard errors throughout."""
        pooled = (first + second) / 2
        variance = 2 * pooled * (1 - pooled / first[:, -1:])
        return bool((np.abs(first - second) <= 4 * np.sqrt(variance) + 3).all())

    def explain(self, part: str, reading: Reading) -> Finding:
        label = self.statistics[self._worst(reading)[0]].label
        return Finding(
            "mismatch", f"Your draws have the wrong distribution; {label} shows it most."
        )

    def contrast(self, part: str, reading: Reading) -> str:
        row, column = self._worst(reading)
        statistic, counts = self.statistics[row], reading["draws"][row]
        return (
            f"{statistic.label} is below {statistic.quantiles[column]:.3g} in "
            f"{counts[column] / counts[-1]:.1%} of your draws; it should be in {LEVELS[column]:.0%}"
        )

    @staticmethod
    def _worst(reading: Reading) -> tuple[int, int]:
        return divmod(int(_surprise(reading["draws"]).argmax()), len(LEVELS))


def _count(values: Array, quantiles: Array) -> list[int]:
    """How many values lie below each quantile, and then how many there are."""
    return [*np.searchsorted(np.sort(values), quantiles), len(values)]


def _surprise(counts: Array) -> Array:
    """n KL(f ‖ p) for each statistic and level."""
    below, n = counts[:, :-1], counts[:, -1:]
    sides = [(below, n * LEVELS), (n - below, n * (1 - LEVELS))]
    return np.sum([seen * np.log(np.maximum(seen, 1) / due) for seen, due in sides], axis=0)
