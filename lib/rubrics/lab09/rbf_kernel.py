from collections.abc import Iterator
from typing import Any

import lib
from lib.rubrics.kit import Array, Call, Exercise, Generator, Marks, numbers

from .shared import BANNED, kernel_settings, slope


def pairs(rng: Generator) -> Iterator[dict[str, Array]]:
    for rows, columns, size in [(3, 4, 2), (2, 3, 1), (5, 2, 3), (3, 3, 2), (1, 2, 3)]:
        points = {"A": numbers(rng, rows, size), "B": numbers(rng, columns, size)}
        yield points | kernel_settings(rng, size)


def slopes(rng: Generator) -> list[Call]:
    points = numbers(rng, 3, 2)
    inputs = {"A": points, "B": points} | kernel_settings(rng, 2)
    return [slope(lib.rbf_kernel, inputs, name) for name in ("amplitude", "lengths")]


def by_broadcasting(A: Any, B: Any, amplitude: Any, lengths: Any) -> Any:
    squares = (A[:, None] - B).square() / lengths**2
    return amplitude**2 * (-0.5 * squares.sum(dim=-1)).exp()


rbf_kernel = Exercise(
    "rbf_kernel",
    number=1,
    reference=lib.rbf_kernel,
    inputs=pairs,
    marks={"gradient": Marks("gradients, with the arguments unchanged", slopes, ("right",))},
    answers=(by_broadcasting,),
    hints=(
        "Make all the differences at once, with shape (N, M, D). The sum removes the last axis.",
        "Divide the differences by `lengths` before you square them. The amplitude is squared too.",
    ),
    tensors=True,
    banned=BANNED,
)
