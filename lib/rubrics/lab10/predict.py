import numpy as np

import lib
from lib.rubrics.kit import Array, Exercise, Generator, Marks

from .shared import BANNED, belief, motion

ANY_RANK = "any D and any rank, with the inputs unchanged"


def steps(rng: Generator) -> list[dict[str, Array]]:
    return [belief(rng, size) | motion(rng, size) for size in (2, 3, 4)]


def edges(rng: Generator) -> list[dict[str, Array]]:
    singular = {"cov": np.diag([0.0, 2.5]), "Q": np.full((2, 2), 0.4)}
    return [belief(rng, 1) | motion(rng, 1), belief(rng, 2) | motion(rng, 2) | singular]


def by_products(mean: Array, cov: Array, F: Array, Q: Array) -> tuple[Array, Array]:
    return F @ mean, Q + F @ cov @ F.T


predict = Exercise(
    "predict",
    number=1,
    reference=lib.predict,
    returns=("mean", "covariance"),
    marks={
        "mean": Marks("the mean", steps, parts=("mean",)),
        "cov": Marks("the covariance", steps, parts=("covariance",)),
        "robust": Marks(ANY_RANK, edges, ("cov",), ("covariance",)),
    },
    answers=(by_products,),
    hints=(
        "The mean goes through the map once. The covariance goes through it on both sides.",
        "`@` is the matrix product and `.T` the transpose. Q is a covariance already.",
    ),
    banned=BANNED,
)
