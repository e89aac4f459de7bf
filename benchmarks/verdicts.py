"""Show that speed marks do not depend on load: judge each form many times on a busy machine."""

import argparse
import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

from grader.running import Cell, Job, Settings, run_jobs
from labkit.checking.answer import Answer
from labkit.checking.verdict import decide
from lib.rubrics.kit.specimens import define
from lib.rubrics.lab01.compute_log_p import compute_log_p

ANSWER = """
import numpy as np
import scipy.linalg

def compute_log_p(X, mean, sigma):
    A, P, L = X - mean, np.linalg.inv(sigma), np.linalg.cholesky(sigma)
    {}
    return -(np.asarray(q) + np.linalg.slogdet(2 * np.pi * sigma)[1]) / 2
"""
TEST = "from lib.rubrics import lab01\nlab01.compute_log_p.require(compute_log_p, 'fast')"

SLOW = {
    "loop": "q = np.empty(len(A))\n    for n in range(len(A)): q[n] = A[n] @ P @ A[n]",
    "comprehension": "q = [a @ P @ a for a in A]",
    "comprehension over whitened rows": "q = [z.dot(z) for z in A @ np.linalg.inv(L).T]",
    "apply_along_axis": "q = np.apply_along_axis(lambda a: a @ P @ a, 1, A)",
    "map": "q = list(map(np.ndarray.dot, A @ P, A))",
    "N×N diagonal": "q = np.diag(A @ P @ A.T)",
}
FAST = {
    "row sums": "q = (A * (A @ P)).sum(axis=1)",
    "einsum": "q = np.einsum('ni,ij,nj->n', A, P, A)",
    "solve": "q = (A.T * np.linalg.solve(sigma, A.T)).sum(axis=0)",
    "triangular solve": "q = (scipy.linalg.solve_triangular(L, A.T, lower=True) ** 2).sum(axis=0)",
    "batched solves": "q = (A * np.linalg.solve(sigma, A[..., None])[..., 0]).sum(axis=1)",
}

Runs = list[tuple[bool, float | None]]


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    """Keep every core busy with arithmetic that also churns the caches."""
    work = "import numpy\na = numpy.ones(4_000_000)\nwhile True: a = a * 1.0"
    burners = [subprocess.Popen([sys.executable, "-c", work]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()


def in_the_notebook(source: str, runs: int) -> Runs:
    sheet = compute_log_p.hidden
    answer = Answer(define(source, sheet.name), sheet)
    verdicts = [decide(answer, sheet.requirements["fast"]) for _ in range(runs)]
    return [(v.met, v.race.speed_up if v.race else None) for v in verdicts]


def under_the_grader(source: str, runs: int) -> Runs:
    cells = [Cell(source, test=False), Cell(TEST, test=True, points=1)]
    settings = Settings(
        student_packages=("labkit",), hidden_packages=("lib",), preload=("scipy.linalg",)
    )
    tests = [r.cells[1] for r in run_jobs((Job(str(n), cells, {}) for n in range(runs)), settings)]
    return [(test.score == 1, test.measures.get("speed-up")) for test in tests]


def described(runs: Runs) -> str:
    ratios = [ratio for _, ratio in runs if ratio]
    spread = f" ({min(ratios):.0f}–{max(ratios):.0f}×)" if ratios else ""
    return f"{sum(met for met, _ in runs)} of {len(runs)}{spread}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs, wrong = parser.parse_args().runs, 0
    print("| form | earns the marks, in the notebook | under the grader |\n|---|---|---|")
    with busy_cores():
        for name, line in (SLOW | FAST).items():
            results = [
                judge(ANSWER.format(line), runs) for judge in (in_the_notebook, under_the_grader)
            ]
            wrong += sum(met != (name in FAST) for result in results for met, _ in result)
            print(f"| {name} | {' | '.join(map(described, results))} |", flush=True)
    print(f"\nWrong verdicts: {wrong}")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
