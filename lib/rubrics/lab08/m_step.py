from collections.abc import Iterator
from functools import partial

import numpy as np

import lib
from lib.rubrics.kit import Array, Exercise, Generator, Marks, numbers

from .shared import shares


def tables(rng: Generator, shapes: list[tuple[int, int, int]]) -> Iterator[dict[str, Array]]:
    for rows, size, count in shapes:
        resp = np.array([shares(rng, count) for _ in range(rows)])
        yield {"X": numbers(rng, rows, size, low=-1, high=6), "resp": resp}


def by_einsum(X: Array, resp: Array) -> tuple[Array, Array, Array]:
    counts = resp.sum(axis=0)
    means = resp.T @ X / counts[:, None]
    A = X[:, None] - means
    return counts / len(X), means, np.einsum("nk,nki,nkj->kij", resp / counts, A, A)


WEIGHTS, MEANS, COVS = "array of weights", "array of means", "array of covariances"
ordinary = partial(tables, shapes=[(4, 2, 3), (7, 3, 2)])
narrow = partial(tables, shapes=[(3, 1, 2), (4, 2, 1)])

m_step = Exercise(
    "m_step",
    number=3,
    reference=lib.m_step,
    returns=(WEIGHTS, MEANS, COVS),
    marks={
        "weights": Marks("the weights", ordinary, parts=(WEIGHTS,)),
        "means": Marks("the means", ordinary, parts=(MEANS,)),
        "covs": Marks("the covariances", ordinary, parts=(COVS,)),
        "robust": Marks("D or K of 1, with the inputs unchanged", narrow, ("covs",), (COVS,)),
    },
    answers=(by_einsum,),
    hints=(
        "Column k of `resp` says how much each point counts for component k. Its sum is Nₖ.",
        "μₖ averages the points with those weights, and Σₖ the outer products about that μₖ.",
        "`resp[:, [k]] * A` weights each row of A. Weight only one of the two factors in AᵀA.",
    ),
    banned=("sklearn",),
)
