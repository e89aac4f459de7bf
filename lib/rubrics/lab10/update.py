from collections.abc import Iterator

import numpy as np

import lib
from lib.rubrics.kit import (
    Array,
    Call,
    Exercise,
    Finding,
    Generator,
    Marks,
    Mistake,
    covariance,
    numbers,
)

from .shared import BANNED, belief, sensor

VAGUE = "a vague belief, with the inputs unchanged"
CANCELS = Finding(
    "unstable",
    "Your covariance is right for an ordinary belief, but rounding spoils it for a very vague one. "
    "Subtracting nearly equal matrices does that; Joseph's form adds two covariances instead.",
)


def sightings(rng: Generator) -> Iterator[dict[str, Array]]:
    for size, seen in [(3, 2), (2, 1), (2, 2), (2, 3)]:
        yield {"fix": numbers(rng, seen)} | belief(rng, size) | sensor(rng, size, seen)


def vague(rng: Generator) -> Iterator[Call]:
    for size in (2, 3):
        inputs = {"fix": numbers(rng, size)} | belief(rng, size) | sensor(rng, size, size)
        # With a well-conditioned H, one fix pins down the whole state.
        inputs |= {"cov": 1e16 * inputs["cov"], "H": covariance(rng, size)}
        yield Call(inputs, blame=CANCELS)


def by_joseph(fix: Array, mean: Array, cov: Array, H: Array, R: Array) -> tuple[Array, Array]:
    gain = np.linalg.solve(H @ cov @ H.T + R, H @ cov).T
    rest = np.eye(len(cov)) - gain @ H
    return mean + gain @ (fix - H @ mean), rest @ cov @ rest.T + gain @ R @ gain.T


update = Exercise(
    "update",
    number=2,
    reference=lib.update,
    returns=("mean", "covariance"),
    marks={
        "mean": Marks("the mean", sightings, parts=("mean",)),
        "cov": Marks("the covariance", sightings, parts=("covariance",)),
        "robust": Marks(VAGUE, vague, ("cov",), ("covariance",)),
    },
    answers=(by_joseph,),
    mistakes=(
        Mistake(
            "trusts-the-fix-for-free",
            "fix-noise",
            "Your covariance lacks WRWᵀ. The gain lets in the fix's error along with the fix.",
            {" + gain @ R @ gain.T": ""},
        ),
    ),
    hints=(
        "Work in this order: the innovation e, its covariance S, the gain W, and then the results.",
        "S is (B, B) and W is (D, B). The identity in I − WH has the size of the state.",
        "Give I − WH a name. It multiplies Σ on the left, and its transpose does on the right.",
    ),
    banned=BANNED,
)
