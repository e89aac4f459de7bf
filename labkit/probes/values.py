"""Arguments as a student's function takes them, and its results as plain data."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

# A list of these is converted in one step, so that returning a list costs no speed marks.
NUMBERS = {float, np.float64, np.float32}


def as_arguments(value: Any, tensors: bool, dtype: type = np.float64) -> Any:
    """A private copy of the value, with its arrays in the form that the lab uses."""
    if isinstance(value, list | tuple):
        items = [as_arguments(item, tensors, dtype) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: as_arguments(item, tensors, dtype) for key, item in value.items()}
    if not isinstance(value, np.ndarray):
        return value
    copy = value.astype(dtype if value.dtype == np.float64 else value.dtype)
    if tensors:
        import torch

        return torch.from_numpy(copy)
    return copy


def plain(value: Any) -> Any:
    """An array, a list of arrays of unequal shapes, None, or the name of some other type."""
    if value is None:
        return None
    if hasattr(value, "detach"):
        value = value.detach().resolve_conj().numpy()
    elif isinstance(value, list | tuple) and not set(map(type, value)) <= NUMBERS:
        items = [plain(item) for item in value]
        even = len({item.shape if isinstance(item, np.ndarray) else None for item in items}) == 1
        if not (even and isinstance(items[0], np.ndarray)):
            return items
        value = items
    array = np.array(value)
    if array.dtype.kind == "c":
        return "complex" if array.imag.any() else array.real.astype(float)
    return array.astype(float, copy=False) if array.dtype.kind in "biuf" else type(value).__name__


def same(first: Any, second: Any) -> bool:
    """Whether two results of `plain` are equal, with nan equal to itself."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second) or np.array_equal(first, second, equal_nan=True)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    return type(first) is type(second) and first == second


def gradient(function: Callable[[Any], Any], at: Any) -> Any:
    """The gradient of a scalar function at a tensor, for use in a trial's expression."""
    leaf = at.clone().requires_grad_()
    return sys.modules["torch"].autograd.grad(function(leaf), leaf)[0]
