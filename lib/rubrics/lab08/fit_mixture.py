from collections.abc import Iterator

import numpy as np

import lib
from lib.rubrics.kit import Array, Call, Exercise, Generator, Marks, Satisfies, covariance

from .m_step import by_einsum
from .mixture_log_p import by_logaddexp
from .responsibilities import by_softmax

CONDITIONS = {
    "close(weights.sum(), 1)": "Your weights do not add up to 1.",
    "np.linalg.eigvalsh(covs) > 0": "One of your covariances is not positive definite.",
}
ARRIVES = "in_any_order((weights, means, covs), (best_weights, best_means, best_covs), 0.01)"


def clumps(rng: Generator, centres: list[list[int]], sizes: list[int]) -> Array:
    points = np.repeat(centres, sizes, axis=0)
    return (points + rng.normal(size=points.shape)).round(1)


def call(X: Array, starts: list, count: float, cov: Array, message: str) -> Call:
    inputs = {"X": X, "starts": np.array(starts, float), "prior_count": count, "prior_cov": cov}
    best = lib.fit_mixture(X, starts, count, cov)._asdict()
    shapes = {name: part.shape for name, part in best.items()}
    constants = {f"best_{name}": part for name, part in best.items()}
    return Call(inputs, Satisfies(CONDITIONS | {ARRIVES: message}, shapes, constants))


def one_start(rng: Generator) -> Iterator[Call]:
    message = "Your mixture is not the one on which EM settles from this start."
    X = clumps(rng, [[0, 0], [5, 1], [1, 6]], [15, 20, 25])
    yield call(X, [[[0, 1], [2, 1], [1, 3]]], 0.0, covariance(rng, 2), message)
    X = clumps(rng, [[0], [5]], [12, 18])
    yield call(X, [[[-1], [1]]], 0.0, covariance(rng, 1), message)


def with_a_loner(rng: Generator) -> Iterator[Call]:
    message = "With a prior, your mixture is not the one on which EM settles."
    for centres, sizes in [([[0, 0], [8, 1]], [8, 14]), ([[0, 0, 0], [9, 9, 9]], [6, 1])]:
        cov = covariance(rng, len(centres[0]))
        yield call(clumps(rng, centres, sizes), [centres], 3.0, cov, message)


def several_starts(rng: Generator) -> Iterator[Call]:
    message = "With several starts, your mixture is not the likeliest of those that they lead to."
    good, bad = [[3], [20]], [[0], [9]]
    for starts in [bad, good, bad], [bad, good]:
        yield call(clumps(rng, [[0], [7], [20]], [8, 7, 9]), starts, 0.0, 4 * np.eye(1), message)
    # Here the likeliest fit is not the one that is surest of its points.
    X = np.vstack([clumps(rng, [[0], [6]], [45, 45]), [[13], [15]]])
    yield call(X, [[[3], [14]], [[0], [6]]], 0.0, np.eye(1), message)


def by_watching_means(X: Array, starts: Array, prior_count: float, prior_cov: Array) -> tuple:
    fits = []
    for means in starts:
        weights, covs = np.ones(len(means)) / len(means), np.array([prior_cov] * len(means))
        before = np.inf
        while np.abs(means - before).max() > 1e-4:
            before = means
            weights, means, covs = by_einsum(X, by_softmax(X, weights, means, covs))
            counts = len(X) * weights[:, None, None]
            covs = (counts * covs + prior_count * prior_cov) / (counts + prior_count)
        fits.append((weights, means, covs))
    return max(fits, key=lambda fit: by_logaddexp(X, *fit).sum())


fit_mixture = Exercise(
    "fit_mixture",
    number=4,
    reference=lib.fit_mixture,
    marks={
        "settled": Marks("EM runs until it has settled", one_start),
        "prior": Marks("the prior prevents a collapse", with_a_loner, ("settled",)),
        "best": Marks("the best start, with the inputs unchanged", several_starts, ("settled",)),
    },
    answers=(by_watching_means,),
    hints=(
        "Write one loop over the starts, and inside it one over the steps. Try one start first.",
        "Keep the last step's responsibilities, to compare. The prior needs Nₖ, which is Nπₖ.",
        "`counts[:, None, None]` lines up with `covs`. Score a run by the sum of `mixture_log_p`.",
    ),
    banned=("sklearn",),
)
