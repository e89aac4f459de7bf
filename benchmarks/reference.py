"""Time `lib` beside its peers, and print the Markdown tables of docs/performance.md.

Run `python -m benchmarks.reference`, with the names of some tables to print only those.
"""

import argparse
import math
import os
import statistics
import time
import tracemalloc
import warnings
from collections.abc import Iterable

import numpy as np
import scipy
import sklearn
import statsmodels
import torch
from threadpoolctl import threadpool_info, threadpool_limits

import lib
from benchmarks import reference_cases as cases
from benchmarks.reference_cases import Call, Case, gaussian
from benchmarks.reference_models import models

# A table's cases are made one at a time, so that their arrays are not all in memory at once.
TABLES = {
    "headline": cases.headline,
    "company": cases.company,
    "models": models,
    "layouts": cases.layouts,
    "batches": cases.batches,
    "rest": cases.rest,
}
ROUNDS = 3
TURN_SECONDS = 0.04
# Each library's threads spin for about 0.1 s after a call, and would slow the next library's.
SETTLE_SECONDS = 0.11


def check_agreement(case: Case) -> None:
    """Raise unless each peer gives lib's values or, for a sampler, lib's distribution."""
    if len(case.calls) == 1:
        return
    ours, *theirs = (np.asarray(call()) for call in case.calls.values())
    for other in theirs:
        if case.statistic is None:
            np.testing.assert_allclose(
                other, ours, case.tolerance, case.tolerance, err_msg=case.name
            )
        elif scipy.stats.ks_2samp(case.statistic(ours), case.statistic(other)).pvalue < 1e-6:
            raise AssertionError(f"{case.name}: the distributions differ at {case.shape}")


def quickest(call: Call, company: Call | None) -> float:
    """Return the least time of the calls that fit in one turn."""
    best, end = math.inf, time.perf_counter() + TURN_SECONDS
    while time.perf_counter() < end:
        if company:
            company()
        start = time.perf_counter()
        call()
        best = min(best, time.perf_counter() - start)
    return best


def measure(case: Case) -> dict[str, float]:
    """Return each contender's least time, over rounds in which they take turns."""
    seconds = dict.fromkeys(case.calls, math.inf)
    for _ in range(ROUNDS):
        for name, call in case.calls.items():
            time.sleep(SETTLE_SECONDS)
            seconds[name] = min(seconds[name], quickest(call, case.company))
    return seconds


def extra_bytes(n: int, dim: int) -> int:
    """Return the peak memory of `compute_log_p` beyond its result."""
    arguments = gaussian(n, dim)
    tracemalloc.start()
    result = lib.compute_log_p(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak - result.nbytes


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def verdict(speed_up: float, target: float | None) -> str:
    return "" if target is None else f"{target:g}×, {'met' if speed_up >= target else '**missed**'}"


def print_times(table: Iterable[Case]) -> list[float]:
    """Print a row for each case, and return the speed-ups."""
    row("call", "N", "D", "`lib`, ms", "fastest peer", "its ms", "speed-up", "target")
    row("---", "--:", "--:", "--:", "---", "--:", "--:", "---")
    speed_ups = []
    for case in table:
        check_agreement(case)
        seconds = measure(case)
        ours, (n, dim) = seconds.pop("lib"), case.shape
        comparison = [""] * 4
        if seconds:
            peer = min(seconds, key=seconds.__getitem__)
            speed_ups.append(ratio := seconds[peer] / ours)
            comparison = [peer, in_ms(seconds[peer]), f"{ratio:.2f}×", verdict(ratio, case.target)]
        row(case.name, f"{n:,}", dim, in_ms(ours), *comparison)
    return speed_ups


def in_ms(seconds: float) -> str:
    return np.format_float_positional(seconds * 1e3, 3, fractional=False, trim="-")


def print_memory() -> None:
    sizes = (10_000, 100_000, 1_000_000)
    row("`compute_log_p`, MB a thread beyond the result", *(f"N = {n:,}" for n in sizes))
    row("---", *["--:"] * len(sizes))
    for dim in (10, 32):
        row(f"D = {dim}", *(f"{extra_bytes(n, dim) / 1e6:.2f}" for n in sizes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument(
        "--warm-heap", action="store_true", help="spare the peers' temporaries their page faults"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table called {min(unknown)}")
    warnings.filterwarnings("ignore", "Singular sample detected")
    warnings.filterwarnings("ignore", "Best performing initialization did not converge")
    torch.manual_seed(0)
    if arguments.warm_heap:
        np.empty(32_000_000, np.uint8)  # Having freed this much, glibc recycles smaller blocks.
    threads = torch.get_num_threads()
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(
        f"numpy {np.__version__}, scipy {scipy.__version__}, torch {torch.__version__}, "
        f"scikit-learn {sklearn.__version__}, statsmodels {statsmodels.__version__}; "
        f"{threads} threads each; BLAS kernels: {', '.join(sorted(kernels))}.\n"
    )
    if (load := os.getloadavg()[0]) > 1.5:
        print(f"**The load average is {load:.1f}. Other work can distort every row.**\n")
    for name in arguments.tables or TABLES:
        print(f"{name}:\n")
        with threadpool_limits(threads):
            speed_ups = print_times(TABLES[name]())
        if name == "headline":
            mean = statistics.geometric_mean(speed_ups)
            row("their geometric mean", *[""] * 5, f"{mean:.2f}×", verdict(mean, 3))
            print()
            with threadpool_limits(1):
                print_memory()
        print()


if __name__ == "__main__":
    main()
