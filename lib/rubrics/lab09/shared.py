"""Inputs that several exercises use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lib.rubrics.kit import Array, Call, Finding, Generator, Values, numbers

BANNED = ("sklearn", "gpytorch")
NO_GRADIENT = Finding(
    "gradient",
    "Autograd does not get the right gradient by the settings. Keep them as tensors throughout, "
    "and take no square root of a distance that may be 0.",
)


def kernel_settings(rng: Generator, size: int) -> dict[str, Array]:
    lengths = rng.choice([1.3, 1.6, 1.9, 2.4, 2.8], size, replace=False)
    return {"amplitude": np.array(rng.choice([1.5, 1.7, 2.2])), "lengths": lengths}


def readings(rng: Generator, rows: int, size: int) -> dict[str, Array]:
    data = {"X": numbers(rng, rows, size), "y": numbers(rng, rows, low=-1, high=3)}
    return data | kernel_settings(rng, size) | {"noise": np.array(rng.choice([0.4, 0.6, 0.7]))}


def slope(reference: Callable[..., Any], inputs: dict[str, Array], name: str) -> Call:
    """Ask for the slope of the result's sum as one input is scaled, by autograd."""
    low, high = (np.sum(reference(**inputs | {name: c * inputs[name]})) for c in (0.999, 1.001))
    arguments = ", ".join(f"c * {key}" if key == name else key for key in inputs)
    expression = f"gradient(lambda c: {reference.__name__}({arguments}).sum(), torch.ones(()))"
    return Call(
        inputs, Values({"slope": np.array((high - low) / 0.002)}, 1e-3), expression, NO_GRADIENT
    )
