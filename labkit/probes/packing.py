"""Arguments and results of a stand-in as plain data, with their tensors set apart."""

import sys
from typing import Any

import numpy as np

Packed = tuple[str, Any]


class Unpackable(Exception):
    """The value is not made of numbers."""


def pack(value: Any, tensors: list[Any]) -> Packed:
    """The value with each tensor moved to the list, where autograd can see it."""
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        tensors.append(value)
        return "tensor", len(tensors) - 1
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
        return "array" if isinstance(value, np.ndarray) else "scalar", np.array(value)
    if value is None or type(value) in (bool, int, float, str):
        return "plain", value
    if isinstance(value, list | range | tuple):
        kind = "tuple" if isinstance(value, tuple) else "list"
        return kind, [pack(item, tensors) for item in value]
    if isinstance(value, slice):
        return "slice", [pack(item, tensors) for item in (value.start, value.stop, value.step)]
    if isinstance(value, dict):
        return "dict", [pack(item, tensors) for item in value.items()]
    if isinstance(value, np.random.Generator):
        return "generator", int(value.integers(2**63))
    if type(value).__module__.startswith("pandas"):
        return pack(np.asarray(value), tensors)
    raise Unpackable(type(value).__name__)


def unpack(packed: Packed, tensors: Any) -> Any:
    kind, content = packed
    match kind:
        case "tensor":
            return tensors[content]
        case "array":
            return np.array(content)
        case "scalar":
            return np.array(content)[()]
        case "generator":
            return np.random.default_rng(content)
        case "plain":
            return content
    items = [unpack(item, tensors) for item in content]
    return slice(*items) if kind == "slice" else _CONTAINERS[kind](items)


def packable(attributes: dict[str, Any]) -> dict[str, Any]:
    """Those of an object's attributes that can be packed."""
    kept = {}
    for name, value in attributes.items():
        try:
            pack(value, [])
        except Unpackable:
            continue
        kept[name] = value
    return kept


def as_arrays(tensors: Any) -> list[Any]:
    return [tensor.detach().numpy().copy() for tensor in tensors]


def as_tensors(arrays: Any) -> list[Any]:
    return [sys.modules["torch"].from_numpy(np.array(array)) for array in arrays]


_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "dict": dict}
