"""Which star? The log-density, from loops to linear algebra."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

import lib
from labkit.findings import Array, Finding
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance, numbers
from lib.rubrics.kit.density_terms import density_terms

BANNED = ("scipy.stats", "torch.distributions", "sklearn")
TOLERANCE = 1e-5
SHAPES = [(3, 2), (2, 3), (11, 3), (6, 5)]
SPEED_UP = 3

FAR_TAIL = Finding(
    "unstable",
    "Far from the mean your result is lost. The density underflows to 0 there, and no log can "
    "bring it back. Add the logs of its factors; never form the density.",
)
MANY_DIMENSIONS = Finding(
    "unstable",
    "In 400 dimensions your normaliser is lost: the determinant, or the power of 2π, leaves the "
    "range of a float before you take its log. Work with logs from the start.",
)


def gaussian(rng: Generator, rows: int, size: int) -> dict[str, Array]:
    return {
        "X": numbers(rng, rows, size),
        "mean": numbers(rng, size),
        "sigma": covariance(rng, size),
    }


def ordinary(rng: Generator) -> Iterator[Call]:
    return (Call(gaussian(rng, *shape)) for shape in SHAPES)


def far_tail(rng: Generator) -> Iterator[Call]:
    inputs = gaussian(rng, 3, 2)
    yield Call(inputs | {"X": inputs["X"] + 150}, blame=FAR_TAIL)


def wide_covariances(rng: Generator) -> Iterator[Array]:
    """400×400 covariances whose determinants, and even their roots, underflow and overflow."""
    for scale in (rng.uniform(0.005, 0.01), rng.uniform(100, 200)):
        yield round(scale, 4) * (np.eye(400) + (np.eye(400, k=1) + np.eye(400, k=-1)) / 4)


def extreme(rng: Generator) -> Iterator[Call]:
    yield from (Call(gaussian(rng, *shape)) for shape in [(3, 1), (1, 3), (3, 3)])
    yield from far_tail(rng)
    for sigma in wide_covariances(rng):
        mean = numbers(rng, 400)
        x = mean + numbers(rng, 3, 400) * np.sqrt(sigma[0, 0]) / 4
        yield Call({"X": x, "mean": mean, "sigma": sigma}, blame=MANY_DIMENSIONS)


def normalizer_by_slogdet(sigma: Array) -> Any:
    log_det = np.linalg.slogdet(sigma)[1]
    return -0.5 * len(sigma) * np.log(2 * np.pi) - 0.5 * log_det


def normalizer_by_eigenvalues(sigma: Array) -> Any:
    return -sum(math.log(math.tau * value) for value in np.linalg.eigvalsh(sigma)) / 2


DIMENSION_FIXED = Mistake("fixes-d-at-2", "two-pi-term", edits={"0.5 * len(sigma) * ": ""})
ROOT_MISSING = Mistake("drops-the-root", "determinant-term", edits={"0.5 * log_det": "log_det"})
WRONG_SIDE = Mistake(
    "flips-the-determinant", "determinant-term", edits={"- 0.5 * log_det": "+ 0.5 * log_det"}
)
LOG_OF_DET = Mistake(
    "logs-the-determinant",
    "unstable",
    edits={"np.linalg.slogdet(sigma)[1]": "np.log(np.linalg.det(sigma))"},
)

log_normalizer = Exercise(
    "log_normalizer",
    reference=lib.log_normalizer,
    marks={
        "right": Marks(
            "right values", lambda rng: [Call({"sigma": covariance(rng, d)}) for d in (2, 1, 3, 5)]
        ),
        "robust": Marks(
            "finite in 400 dimensions",
            lambda rng: [Call({"sigma": s}, blame=MANY_DIMENSIONS) for s in wide_covariances(rng)],
            needs=("right",),
        ),
    },
    answers=(normalizer_by_slogdet, normalizer_by_eigenvalues),
    mistakes=(
        *(DIMENSION_FIXED, ROOT_MISSING, WRONG_SIDE, LOG_OF_DET),
        Mistake(
            "takes-the-sign",
            "determinant-term",
            "You have 1 where log|Σ| belongs. `np.linalg.slogdet` returns the sign first, and the"
            " log second.",
            {"[1]": "[0]"},
        ),
        Mistake(
            "keeps-the-pair",
            "shape",
            "You return two numbers. `np.linalg.slogdet` gives a sign and a log; keep only the "
            "log.",
            {"np.linalg.slogdet(sigma)[1]": "np.array(np.linalg.slogdet(sigma))"},
        ),
    ),
    hints=(
        "There are two terms: one counts the dimensions, and one measures the volume of Σ.",
        "c = −(D log 2π + log|Σ|)/2, and log|Σ| is twice the sum of the logs of the diagonal of "
        "the Cholesky factor.",
        "`len(sigma)` is D. Use `np.linalg.cholesky` with `np.diag`, or `np.linalg.slogdet`, "
        "which returns a sign and a log.",
    ),
    tolerance=TOLERANCE,
    banned=BANNED,
    terms=density_terms,
)


def row_by_row(X: Array, mean: Array, sigma: Array) -> Any:
    c = -0.5 * len(sigma) * np.log(2 * np.pi) - 0.5 * np.linalg.slogdet(sigma)[1]
    precision = np.linalg.inv(sigma)
    log_p = np.empty(len(X))
    for row in range(len(X)):
        a = X[row] - mean
        log_p[row] = c - 0.5 * a @ precision @ a
    return log_p


def by_comprehension(X: Array, mean: Array, sigma: Array) -> Any:
    log_det = np.linalg.slogdet(2 * np.pi * sigma)[1]
    return [-(log_det + a @ np.linalg.solve(sigma, a)) / 2 for a in X - mean]


NOT_LOG = Mistake("forgets-the-log", "not-log", edits={"return log_p": "return np.exp(log_p)"})
LOG_OF_DENSITY = Mistake(
    "logs-the-density", "unstable", edits={"return log_p": "return np.log(np.exp(log_p))"}
)
NO_INVERSE = Mistake(
    "forgets-the-inverse", "quadratic-term", edits={"np.linalg.inv(sigma)": "sigma"}
)

compute_log_p_loop = Exercise(
    "compute_log_p_loop",
    reference=lib.compute_log_p,
    marks={
        "right": Marks("right values", ordinary),
        "robust": Marks("finite far from the mean", far_tail, needs=("right",)),
    },
    answers=(row_by_row, by_comprehension),
    mistakes=(
        NOT_LOG,
        NO_INVERSE,
        LOG_OF_DENSITY,
        Mistake(
            "returns-too-early",
            "last-rows-missing",
            "Only your first row is filled in. Is the `return` indented inside the loop?",
            {"np.empty": "np.zeros", "    return log_p": "        return log_p"},
        ),
    ),
    hints=(
        "Do once whatever is the same for every row: c, and the inverse of Σ. Then loop.",
        "For each row x, let a = x − μ. Its log-density is c − aᵀΣ⁻¹a/2.",
        "`log_normalizer(sigma)` is c and `np.linalg.inv` inverts. With a 1-D array `a`, "
        "`a @ M @ a` is the number aᵀMa.",
    ),
    tolerance=TOLERANCE,
    banned=BANNED,
    rows="X",
    builds_on={log_normalizer: lambda X, mean, sigma: (sigma,)},
    terms=density_terms,
)


def diagonal(rng: Generator, shapes: list[tuple[int, int]]) -> Iterator[Call]:
    for shape in shapes:
        inputs = gaussian(rng, *shape)
        variances = inputs.pop("sigma").diagonal().copy()
        yield Call(inputs | {"variances": variances})


def diagonal_far_tail(rng: Generator) -> Iterator[Call]:
    for call in diagonal(rng, [(3, 2)]):
        yield Call(call.inputs | {"X": call.inputs["X"] + 150}, blame=FAR_TAIL)


def by_reciprocals(X: Array, mean: Array, variances: Array) -> Any:
    c = -0.5 * np.log(2 * np.pi * variances).sum()
    q = (X - mean) ** 2 @ (1 / variances)
    return c - 0.5 * q


def by_coordinates(X: Array, mean: Array, variances: Array) -> Any:
    log_p = np.zeros(len(X))
    for column, centre, variance in zip(X.T, mean, variances, strict=True):
        log_p -= ((column - centre) ** 2 / variance + math.log(math.tau * variance)) / 2
    return log_p


compute_log_p_diag = Exercise(
    "compute_log_p_diag",
    reference=lib.compute_log_p_diag,
    marks={
        "right": Marks("right values", partial(diagonal, shapes=SHAPES)),
        "robust": Marks("finite far from the mean", diagonal_far_tail, needs=("right",)),
        "fast": Marks(
            "faster than a loop",
            partial(diagonal, shapes=[(64, 2)]),
            needs=("right",),
            speed_up=SPEED_UP,
        ),
    },
    answers=(by_reciprocals, by_coordinates),
    mistakes=(
        Mistake("forgets-the-inverse", "quadratic-term", edits={"(1 / variances)": "variances"}),
        Mistake("squares-variances", "quadratic-term", edits={"1 / variances": "variances**-2"}),
        Mistake(
            "sums-the-columns",
            "shape",
            "You add up each column. A point is a row, so add along the other axis.",
            {"(X - mean) ** 2 @ (1 / variances)": "((X - mean) ** 2 / variances).sum(axis=0)"},
        ),
        Mistake("changes-its-input", "mutates-input", edits={"q = (X - mean)": "X -= mean; q = X"}),
        Mistake("forgets-the-sum", "shape", edits={"@ (1 / variances)": "/ variances"}),
        Mistake(
            "loops-over-rows",
            "python-loop",
            edits={"(X - mean) ** 2 @ (": "np.array([(x - mean) ** 2 for x in X]) @ ("},
        ),
    ),
    hints=(
        "With a diagonal Σ the coordinates never mix: square, weigh each column, add up each row.",
        "With A = X − μ, qₙ is the sum over d of A[n, d]² / σ_d².",
        "`X - mean` subtracts from every row, `** 2` squares every entry, and `.sum(axis=1)` adds "
        "along rows. `np.diag(variances)` is the Σ that `log_normalizer` takes.",
    ),
    tolerance=TOLERANCE,
    banned=BANNED,
    rows="X",
    builds_on={log_normalizer: lambda X, mean, variances: (np.diag(variances),)},
    terms=partial(density_terms, diagonal=True),
)


def by_inverse(X: Array, mean: Array, sigma: Array) -> Any:
    log_det = np.linalg.slogdet(sigma)[1]
    c = -0.5 * len(sigma) * np.log(2 * np.pi) - 0.5 * log_det
    A = X - mean
    q = np.sum(A * (A @ np.linalg.inv(sigma)), axis=1)
    return c - 0.5 * q


def by_cholesky(X: Array, mean: Array, sigma: Array) -> Any:
    factor = np.linalg.cholesky(sigma)
    z = scipy.linalg.solve_triangular(factor, (X - mean).T, lower=True)
    print("whitened", z)
    return list(-0.5 * (z**2 + math.log(math.tau)).sum(axis=0) - np.log(np.diag(factor)).sum())


def by_einsum(X: Array, mean: Array, sigma: Array) -> Any:
    q = np.einsum("ni,ij,nj->n", X - mean, np.linalg.inv(sigma), X - mean)
    return (-(q + np.linalg.slogdet(2 * np.pi * sigma)[1]) / 2).astype(np.float32)


def by_scipy(X: Array, mean: Array, sigma: Array) -> Any:
    return scipy.stats.multivariate_normal(mean, sigma).logpdf(X)


ROW_SUMS = "np.sum(A * (A @ np.linalg.inv(sigma)), axis=1)"

compute_log_p = Exercise(
    "compute_log_p",
    reference=lib.compute_log_p,
    marks={
        "right": Marks("right values", ordinary),
        "robust": Marks("robust: any shape, far tails, 400 dimensions", extreme, needs=("right",)),
        "fast": Marks(
            "faster than a loop",
            lambda rng: [Call(gaussian(rng, 64, 2))],
            needs=("right",),
            speed_up=SPEED_UP,
        ),
    },
    answers=(by_inverse, by_cholesky, by_einsum),
    mistakes=(
        *(DIMENSION_FIXED, ROOT_MISSING, WRONG_SIDE, NO_INVERSE, LOG_OF_DET),
        replace(NOT_LOG, edits={"c - 0.5 * q": "np.exp(c - 0.5 * q)"}),
        replace(LOG_OF_DENSITY, edits={"c - 0.5 * q": "np.log(np.exp(c - 0.5 * q))"}),
        Mistake("loops-over-rows", "python-loop", base=row_by_row),
        Mistake("reads-a-global", "uses-global", edits={"len(sigma)": "d"}, preamble="d = 2"),
        Mistake("returns-n-by-n", "shape", edits={ROW_SUMS: "A @ np.linalg.inv(sigma) @ A.T"}),
        Mistake(
            "builds-n-by-n",
            "quadratic-memory",
            edits={ROW_SUMS: "np.diag(A @ np.linalg.inv(sigma) @ A.T)"},
        ),
        Mistake("multiplies-terms", "terms-combined", edits={"c - 0.5 * q": "np.exp(c) * -q / 2"}),
        Mistake("changes-its-input", "mutates-input", edits={"A = X - mean": "X -= mean; A = X"}),
        Mistake("calls-scipy", "banned-call", base=by_scipy),
        Mistake(
            "logs-to-base-10",
            "not-log",
            "You take logs to base 10. A log-density uses the natural log, `np.log`.",
            {"c - 0.5 * q": "(c - 0.5 * q) / np.log(10)"},
        ),
    ),
    hints=(
        "Subtract the mean from all rows at once. Each q is then the dot product of a row of A "
        "with the same row of AΣ⁻¹.",
        "q is the row sums of A ⊙ (AΣ⁻¹), where ⊙ multiplies entry by entry. Return c − q/2.",
        "`@` is the matrix product, `*` is ⊙, and `.sum(axis=1)` gives the row sums. Take c from "
        "`log_normalizer`.",
    ),
    tolerance=TOLERANCE,
    banned=BANNED,
    rows="X",
    builds_on={log_normalizer: lambda X, mean, sigma: (sigma,)},
    terms=density_terms,
)


def tables(rng: Generator, shapes: list[tuple[int, int]]) -> Iterator[Array]:
    """Tables of log-densities with no ties, in which every star that can win a row does."""
    for rows, stars in shapes:
        table = -(rng.permutation(rows * stars).reshape(rows, stars) + 11) / 10
        table[np.arange(rows), rng.permutation(rows) % stars] = numbers(rng, rows, low=-0.9, high=0)
        # A density can exceed 1, so the largest log need not be the one nearest to 0.
        yield table + 1.5 * (stars == 3)


def by_argmax(log_p: Array) -> Any:
    return np.argmax(log_p, axis=1)


def by_sorting(log_p: Array) -> Any:
    return [sorted(range(len(row)), key=lambda star: row[star])[-1] for row in log_p]


UNDERFLOWED = Finding(
    "unstable",
    "Far from every star your choice is lost: the densities all underflow to 0 and tie. Compare "
    "the logs as they are.",
)

assign = Exercise(
    "assign",
    reference=lib.assign,
    marks={
        "right": Marks(
            "the most probable star",
            lambda rng: [Call({"log_p": t}) for t in tables(rng, [(3, 2), (4, 3), (20, 5)])],
        ),
        "robust": Marks(
            "right far from every star",
            lambda rng: [
                Call({"log_p": t - 2000}, blame=UNDERFLOWED) for t in tables(rng, [(5, 3)])
            ],
            needs=("right",),
        ),
    },
    answers=(by_argmax, by_sorting),
    mistakes=(
        Mistake(
            "picks-the-least",
            "least-probable",
            "You pick the least probable star. You want the largest log: −1 is larger than −5.",
            {"np.argmax": "np.argmin"},
        ),
        Mistake(
            "picks-nearest-to-0",
            "absolute-value",
            "You pick the log that is nearest to 0. A density can exceed 1, so its log can be "
            "positive: pick the largest.",
            {"(log_p,": "(-abs(log_p),"},
        ),
        Mistake(
            "picks-by-column",
            "wrong-axis",
            "You pick a photon for each star. Pick a star for each photon: one from each row.",
            {"axis=1": "axis=0"},
        ),
        Mistake(
            "returns-the-maximum",
            "value-not-index",
            "You return the largest log-density itself, not the number of its column.",
            {"np.argmax": "np.max"},
        ),
        Mistake(
            "assumes-two-stars",
            "two-stars-only",
            "You compare only the first two stars. There can be any number of columns.",
            {"(log_p,": "(log_p[:, :2],"},
        ),
        Mistake(
            "counts-from-1",
            "off-by-one",
            "You number the stars from 1. Number them as the columns are, from 0.",
            {"return ": "return 1 + "},
        ),
        Mistake("leaves-log-space", "unstable", edits={"(log_p,": "(np.exp(log_p),"}),
    ),
    hints=(
        "Each row is one photon. You want the place of its largest entry, not the entry.",
        "The label of photon n is the k with the largest log_p[n, k]. The log keeps the order, so "
        "no exponential is needed.",
        "Look up `np.argmax`, and decide which `axis` leaves one number for each photon.",
    ),
)
