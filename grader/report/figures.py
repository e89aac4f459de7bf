"""The bars of the report's histograms, as labels and counts."""

import bisect
import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

Bars = list[tuple[str, int]]


def mark_bars(marks: Sequence[float], maximum: float) -> Bars:
    """By tenths of the maximum, with full marks apart."""
    counts = Counter(min(10, math.floor(10 * mark / (maximum or 1) + 1e-9)) for mark in marks)
    return [(f"{10 * i}–{10 * i + 9}" if i < 10 else "100", counts[i]) for i in range(11)]


def ratio_bars(values: Sequence[float]) -> Bars:
    """On a scale of 1, 3, 10, 30, …, since ratios such as speed-ups span orders of magnitude."""
    edges = [step * 10**power for power in range(5) for step in (1, 3)]
    labels = ["<1", *(f"{low}–{high}" for low, high in pairwise(edges)), "more"]
    counts = Counter(bisect.bisect(edges, value) for value in values)
    return [(labels[i], counts[i]) for i in range(max(5, *counts) + 1)]
