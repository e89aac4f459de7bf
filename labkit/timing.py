"""Time several versions of a function against the size of their input."""

import functools
import sys
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from threadpoolctl import threadpool_limits

from labkit.findings import Array
from labkit.notebook.deadline import Deadline, Overrun
from labkit.probes.setting import quiet

MARKERS = "osD^v"
# A version stops once its next call is set to take this many seconds. That also keeps an answer
# that builds an N×N array from filling the memory.
PATIENCE = 1.0


@dataclass(frozen=True)
class Timings:
    """Seconds for each version at each size; nan where a version was too slow to try."""

    sizes: Sequence[int]
    seconds: dict[str, Array]

    def plot(self, ax: Axes | None = None, xlabel: str = "number of points $N$") -> Axes:
        ax = ax or plt.gca()
        for index, (name, seconds) in enumerate(self.seconds.items()):
            ax.loglog(self.sizes, seconds, marker=MARKERS[index % len(MARKERS)], label=name)
        ax.set(xlabel=xlabel, ylabel="seconds for one call")
        ax.legend()
        return ax

    def in_words(self) -> str:
        """Each version against the first, at the largest size that both reached."""
        (baseline, reference), *others = self.seconds.items()
        lines = []
        for name, seconds in others:
            last = np.flatnonzero(np.isfinite(reference / seconds))[-1]
            ratio = reference[last] / seconds[last]
            lines.append(
                f"At size {self.sizes[last]:,}, {name} is {ratio:.1f} times as fast as {baseline}."
            )
        return "\n".join(lines)


def compare(versions: dict[str, Callable[[int], object]], sizes: Sequence[int]) -> Timings:
    """Call each version with each size, on one thread, and keep the best of up to three times."""
    notebook = sys._getframe(1).f_globals
    seconds = {name: np.full(len(sizes), np.nan) for name in versions}
    with threadpool_limits(1), quiet(notebook):
        for name, version in versions.items():
            try:
                with Deadline(notebook):
                    _time_sizes(version, sizes, seconds[name])
            except Overrun:
                # The sizes that it reached still make a line.
                if np.isnan(seconds[name][0]):
                    raise
    return Timings(sizes, seconds)


def _time_sizes(version: Callable[[int], object], sizes: Sequence[int], seconds: Array) -> None:
    for index, size in enumerate(sizes):
        timer = timeit.Timer(functools.partial(version, size))
        seconds[index] = timer.timeit(number=1)
        if seconds[index] < PATIENCE:
            seconds[index] = min(seconds[index], *timer.repeat(repeat=2, number=1))
        growth = seconds[index] / seconds[max(index - 1, 0)]
        if seconds[index] * growth > PATIENCE:
            break
