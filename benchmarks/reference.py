"""Time `lib` beside scipy.stats and torch.distributions, and print Markdown tables.

Run `python -m benchmarks.reference`, with a word to keep only the rows whose name holds it.
"""

import argparse
import math
import os
import statistics
import time
import tracemalloc
import warnings

import numpy as np
import scipy
import torch
from threadpoolctl import threadpool_info, threadpool_limits

import lib
from benchmarks.reference_cases import HEADLINE_SHAPES, Call, Case, cases, gaussian

CONTENDERS = ("lib", "scipy", "torch")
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
            np.testing.assert_allclose(other, ours, rtol=1e-10, atol=1e-10, err_msg=case.name)
        elif scipy.stats.ks_2samp(case.statistic(ours), case.statistic(other)).pvalue < 1e-6:
            raise AssertionError(f"{case.name}: the distributions differ at {case.shape}")


def quickest(call: Call) -> float:
    """Return the least time of the calls that fit in one turn."""
    best, end = math.inf, time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < end:
        call()
        best = min(best, time.perf_counter() - start)
    return best


def measure(case: Case) -> dict[str, float]:
    """Return each contender's least time, over rounds in which they take turns."""
    seconds = dict.fromkeys(case.calls, math.inf)
    for _ in range(ROUNDS):
        for name, call in case.calls.items():
            time.sleep(SETTLE_SECONDS)
            seconds[name] = min(seconds[name], quickest(call))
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


def print_times(only: str) -> None:
    row("call", "N", "D", *(f"{name}, ms" for name in CONTENDERS), "speed-up", "target")
    row("---", *["--:"] * 6, "---")
    headline = []
    for case in (case for case in cases() if only in case.name):
        check_agreement(case)
        seconds = measure(case)
        times = [f"{seconds[name] * 1e3:.3g}" if name in seconds else "" for name in CONTENDERS]
        ours = seconds.pop("lib")
        speed_up = min(seconds.values(), default=math.nan) / ours
        ratio = f"{speed_up:.2f}×" if seconds else ""
        n, dim = case.shape
        row(case.name, f"{n:,}", dim, *times, ratio, verdict(speed_up, case.target))
        if case.name == "`compute_log_p`" and case.shape in HEADLINE_SHAPES:
            headline.append(speed_up)
            if len(headline) == len(HEADLINE_SHAPES):
                mean = statistics.geometric_mean(headline)
                row("their geometric mean", *[""] * 5, f"{mean:.2f}×", verdict(mean, 3))


def print_memory() -> None:
    sizes = (10_000, 100_000, 1_000_000)
    row("`compute_log_p`, MB a thread beyond the result", *(f"N = {n:,}" for n in sizes))
    row("---", *["--:"] * len(sizes))
    for dim in (10, 32):
        row(f"D = {dim}", *(f"{extra_bytes(n, dim) / 1e6:.2f}" for n in sizes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="")
    parser.add_argument(
        "--warm-heap", action="store_true", help="spare the peers' temporaries their page faults"
    )
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Singular sample detected")
    torch.manual_seed(0)
    if arguments.warm_heap:
        np.empty(32_000_000, np.uint8)  # Having freed this much, glibc recycles smaller blocks.
    threads = torch.get_num_threads()
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(
        f"numpy {np.__version__}, scipy {scipy.__version__}, torch {torch.__version__}; "
        f"{threads} threads each; BLAS kernels: {', '.join(sorted(kernels))}. "
        "The speed-up is over the faster peer.\n"
    )
    if (load := os.getloadavg()[0]) > 1.5:
        print(f"**The load average is {load:.1f}. Other work can distort every row.**\n")
    with threadpool_limits(threads):
        print_times(arguments.only)
    print()
    with threadpool_limits(1):
        print_memory()


if __name__ == "__main__":
    main()
