"""Samplers: say which feature of the draws is off, and judge edits on few draws."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from labkit.checking.sheet import Case
from labkit.findings import Array, Finding, listed
from labkit.rules import Distribution, Reading, Statistic
from labkit.rules.base import unpack
from labkit.rules.distribution import LEVELS

# To rehearse an edit; and for a sampler that loops in Python, to rehearse and then to confirm it.
FEW_DRAWS, VERY_FEW_DRAWS, ENOUGH_DRAWS = 200, 24, 300
# In the sandbox's units of work.
JUDGING_WORK, SLOW_SAMPLER = 700, 2000

# In standard errors. Marks forgive much more, but an edit must do better than nearly fail.
CLOSE = 4.2
_LOW, _MIDDLE, _HIGH = 3, 5, 7


def fits_closely(reading: Reading) -> bool:
    return bool((_errors(reading) < CLOSE).all())


def with_fewer_draws(case: Case, draws: int) -> Case:
    """The case with its count of draws cut down, if it has one and that is larger."""
    rule = case.rule
    if not isinstance(rule, Distribution):
        return case
    counts = {shape[0] for shape in rule.shapes.values() if shape}
    names = [
        name for name, value in case.inputs.items() if type(value) is int and {value} == counts
    ]
    if not names or case.inputs[names[0]] <= draws:
        return case
    shapes = {name: (draws, *shape[1:]) for name, shape in rule.shapes.items()}
    return replace(case, inputs=case.inputs | {names[0]: draws}, rule=replace(rule, shapes=shapes))


def what_is_off(rule: Distribution, output: Any, reading: Reading) -> Finding:
    """Compare the centre and the spread of the simplest statistic that is clearly wrong."""
    errors = _errors(reading)
    first = int(np.argmax(errors >= min(errors.max(), 1.5 * CLOSE)))
    statistic = rule.statistics[first]
    scope = {"np": np, **rule.constants, **unpack(output, list(rule.shapes))}
    message = (
        f"In your draws, {statistic.label} {_fault(statistic, eval(statistic.expression, scope))}."
    )
    right = [s.label for s, error in zip(rule.statistics, errors, strict=True) if error < 3][:2]
    if right:
        message += f" I find nothing wrong with {listed(right, 'or')}."
    return Finding("distribution", message)


def part_at_fault(rule: Distribution, reading: Reading) -> tuple[int, list[int]] | None:
    """Of several returned values, the one that is off, if the others pass tests of their own."""
    errors, parts = _errors(reading), list(rule.shapes)
    concerns = [
        {place for place, part in enumerate(parts) if re.search(rf"\b{part}\b", each.expression)}
        for each in rule.statistics
    ]
    wrong = set().union(*(c for c, error in zip(concerns, errors, strict=True) if error >= CLOSE))
    right = [place for place in range(len(parts)) if place not in wrong and {place} in concerns]
    return (min(wrong), right) if len(wrong) == 1 and len(right) == len(parts) - 1 > 0 else None


def _fault(statistic: Statistic, values: Array) -> str:
    low, middle, high = np.quantile(values, LEVELS[[_LOW, _MIDDLE, _HIGH]])
    width = statistic.quantiles[_HIGH] - statistic.quantiles[_LOW]
    shift, ratio = (middle - statistic.quantiles[_MIDDLE]) / width, (high - low) / width
    noise = 5 / np.sqrt(len(values))
    centre = f"has its median at {middle:.3g}, not {statistic.quantiles[_MIDDLE]:.3g}"
    spread = f"spreads {ratio:.2g} times as widely as it should"
    is_shifted, is_stretched = abs(shift) > noise * max(ratio, 1), abs(ratio - 1) > noise
    if is_shifted and is_stretched:
        return f"{centre}, and {spread}"
    if is_shifted or is_stretched:
        return f"{centre}, with about the right spread" if is_shifted else spread
    return "has about the right centre and spread, but the wrong shape"


def _errors(reading: Reading) -> Array:
    """For each statistic, how far its counts stray from its law, in standard errors."""
    below, n = reading["draws"][:, :-1], reading["draws"][:, -1:]
    excess = np.maximum(np.abs(below - n * LEVELS) - 1.5, 0)
    return np.asarray((excess / np.sqrt(n * LEVELS * (1 - LEVELS))).max(axis=1, initial=0))
