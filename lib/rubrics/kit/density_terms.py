"""The versions of each term of the normal log-density that students write."""

from collections.abc import Callable
from typing import Any

import numpy as np

from labkit.checking.sheet import Terms, Version
from labkit.findings import Array
from lib.rubrics.kit.exercise import Call, Exercise
from lib.rubrics.kit.inputs import covariance, numbers

ROWS = 7
LOG_2, LOG_PI, LOG_2PI = np.log([2, np.pi, 2 * np.pi])

# What the 2π term adds to the log-density in D dimensions.
TWO_PI: dict[str, Callable[[Array], Any]] = {
    "": lambda d: -d / 2 * LOG_2PI,
    "Your 2π term is right only when D = 2. Its power is D/2.": lambda d: -LOG_2PI,
    "Your 2π term is right only when D = 1. Its power is D/2.": lambda d: -LOG_2PI / 2,
    "You raise only π to the power D/2, so you are right only when D = 2. Put brackets round 2π.": (
        lambda d: -LOG_2 - d / 2 * LOG_PI
    ),
    "Under the root you raise only π to the power D. Put brackets round 2π.": (
        lambda d: -(LOG_2 + d * LOG_PI) / 2
    ),
    "You raise 2π to the power D, not D/2.": lambda d: -d * LOG_2PI,
    "Your 2π term is (2π)^D divided by 2, not (2π)^(D/2). Put brackets round the power.": (
        lambda d: LOG_2 - d * LOG_2PI
    ),
    "Your power of 2π is D/2 rounded down. Divide with `/`, not `//`.": (
        lambda d: -(d // 2) * LOG_2PI
    ),
    "Your power of 2π counts the points, N. It should count the dimensions, D.": (
        lambda d: -ROWS / 2 * LOG_2PI
    ),
    "Your 2π term is on the wrong side: the density is divided by it.": lambda d: d / 2 * LOG_2PI,
    "Your 2π term is on the wrong side, and its power is fixed at 1, not D/2.": lambda d: LOG_2PI,
    "You have π where 2π belongs.": lambda d: -d / 2 * LOG_PI,
    "The 2π term is missing from your normaliser.": lambda d: 0.0,
}

# What stands where log|Σ| should.
DETERMINANT: dict[str, Callable[[Array], Any]] = {
    "": lambda s: np.linalg.slogdet(s)[1],
    "You use a norm of Σ. Here the bars in |Σ| mean the determinant.": (
        lambda s: np.log(np.linalg.norm(s))
    ),
    "You use the largest eigenvalue of Σ, its 2-norm. Here |Σ| means the determinant.": (
        lambda s: np.log(np.linalg.norm(s, 2))
    ),
    "You multiply the variances together, which is |Σ| only for a diagonal Σ.": (
        lambda s: np.log(s.diagonal()).sum()
    ),
    "You add the variances up, where you need the determinant of Σ.": lambda s: np.log(s.trace()),
    "You use the determinant of Σ without taking its log.": np.linalg.det,
    "You use the root of the determinant of Σ without taking its log.": (
        lambda s: np.sqrt(np.linalg.det(s))
    ),
}


def _form(a: Array, matrix: Array) -> Array:
    return np.einsum("ni,ij,nj->n", a, matrix, a)


def _q(x: Array, mean: Array, sigma: Array) -> Array:
    return _form(x - mean, np.linalg.inv(sigma))


# What stands where q should, from the points, the mean and Σ.
QUADRATIC: dict[str, Callable[[Array, Array, Array], Array]] = {
    "": _q,
    "Your quadratic term uses Σ where it needs the inverse of Σ.": lambda x, m, s: _form(x - m, s),
    "Your quadratic term leaves Σ out.": lambda x, m, s: _form(x - m, np.eye(len(s))),
    "Your quadratic term uses only the diagonal of Σ, and so ignores the correlations.": (
        lambda x, m, s: _q(x, m, np.diag(s.diagonal()))
    ),
    "Your quadratic term uses only the diagonal of Σ⁻¹. Did you write `*` for a matrix product?": (
        lambda x, m, s: (x - m) ** 2 @ np.linalg.inv(s).diagonal()
    ),
    "You invert Σ entry by entry. `1 / sigma` and `sigma ** -1` are not the matrix inverse.": (
        lambda x, m, s: _form(x - m, 1 / s)
    ),
    "Your quadratic term does not subtract the mean.": lambda x, m, s: _q(x, 0 * m, s),
    "Your quadratic term adds the mean, where it should subtract it.": lambda x, m, s: _q(x, -m, s),
    "You subtract the average of the points, not the `mean` that you were given.": (
        lambda x, m, s: _q(x, x.mean(axis=0), s)
    ),
    "You subtract the mean on only one side of the quadratic term.": (
        lambda x, m, s: (x * np.linalg.solve(s, (x - m).T).T).sum(axis=1)
    ),
    "Your quadratic term divides by Σ twice. Σ already holds variances, which are squares.": (
        lambda x, m, s: _q(x, m, s @ s)
    ),
    "Your quadratic term divides by standard deviations, where it needs variances.": (
        lambda x, m, s: (x - m) ** 2 @ s.diagonal() ** -0.5
    ),
    "Your quadratic term uses the transpose of the Cholesky factor that it needs.": (
        lambda x, m, s: _q(x, m, np.linalg.cholesky(s).T @ np.linalg.cholesky(s))
    ),
    "Your quadratic term multiplies by the Cholesky factor, where it should solve with it.": (
        lambda x, m, s: _form(x - m, np.linalg.cholesky(s).T @ np.linalg.cholesky(s))
    ),
    "You use the distance √q, where the density needs its square.": (
        lambda x, m, s: np.sqrt(_q(x, m, s))
    ),
    "You square the quadratic term, which is a square already.": lambda x, m, s: _q(x, m, s) ** 2,
    "Your quadratic term has the factor x − μ once. It needs it on both sides of Σ⁻¹.": (
        lambda x, m, s: (x - m) @ np.linalg.inv(s).sum(axis=1)
    ),
    "You square x − μ entry by entry before applying Σ⁻¹, which is right only for a diagonal Σ.": (
        lambda x, m, s: (x - m) ** 2 @ np.linalg.inv(s).sum(axis=1)
    ),
    "You sum the rows of an N×N matrix, so each point's quadratic term mixes in all the others.": (
        lambda x, m, s: (x - m) @ np.linalg.solve(s, (x - m).sum(axis=0))
    ),
    "Your quadratic term is still inside its exponential. The log of exp(−q/2) is −q/2.": (
        lambda x, m, s: -2 * np.exp(-_q(x, m, s) / 2)
    ),
}


def density_terms(exercise: Exercise, diagonal: bool = False) -> Terms:
    """Probes for an exercise that takes `sigma` alone, or `X`, `mean` and `sigma`."""
    rng = np.random.default_rng(0)
    probes = []
    for size in (1, 2, 3, 5):
        base = covariance(rng, size)
        for sigma in (base, base * 2, base + 1.5 * np.eye(size), covariance(rng, size) * 0.5):
            mean = numbers(rng, size)
            x = mean + np.vstack([np.zeros(size), numbers(rng, ROWS - 1, size)])
            probes.append((x, mean, np.diag(sigma.diagonal()) if diagonal else sigma))

    def call(x: Array, mean: Array, sigma: Array) -> Call:
        spread = {"variances": sigma.diagonal().copy()} if diagonal else {"sigma": sigma}
        return Call({"X": x, "mean": mean} | spread if exercise.rows else spread)

    def versions(catalogue: dict[str, Any], value: Callable[..., Any]) -> tuple[Version, ...]:
        with np.errstate(all="ignore"):
            return tuple(
                Version(message, np.array([value(term, *probe) for probe in probes], dtype=float))
                for message, term in catalogue.items()
            )

    return Terms(
        probes=tuple(exercise.case(call(*probe)) for probe in probes),
        dimensions=np.array([len(mean) for _, mean, _ in probes]),
        two_pi=versions(TWO_PI, lambda term, x, mean, sigma: term(len(mean))),
        determinant=versions(DETERMINANT, lambda term, x, mean, sigma: term(sigma)),
        quadratic=versions(QUADRATIC if exercise.rows else {}, lambda term, *probe: term(*probe)),
    )
