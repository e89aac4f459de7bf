"""Plain data as JSON trees. None, booleans, floats and strings stand for themselves, and anything
else is a list that starts with a tag. Decoding evaluates nothing, whatever the tree holds.
"""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

MAX_DEPTH = 60
_CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


class Encoder:
    """`number` gives the number by which the judge will know a value that is not plain."""

    def __init__(self, number: Callable[[Any], int]) -> None:
        self.chunks: list[bytes] = []
        self._number = number

    def encode(self, value: Any, depth: int = 0) -> Any:
        numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
        if numpy and isinstance(value, numpy.ndarray | numpy.generic):
            if value.dtype.kind not in "OVT":
                tag = "scalar" if isinstance(value, numpy.generic) else "array"
                content = self.encode(numpy.asarray(value).tobytes())
                return [tag, numpy.asarray(value).dtype.str, self.encode(value.shape), content]
        elif torch and isinstance(value, torch.Tensor):
            return ["tensor", self.encode(value.to_dense().numpy(force=True))]
        elif value is None or isinstance(value, bool | float | str):
            return value
        elif isinstance(value, int):
            return value if value.bit_length() < 64 else ["int", hex(value)]
        elif isinstance(value, complex):
            return ["complex", value.real, value.imag]
        elif isinstance(value, bytes):
            self.chunks.append(value)
            return ["bytes", len(value)]
        elif depth < MAX_DEPTH:
            if isinstance(value, dict):
                return ["dict", *(self.encode(item, depth + 1) for item in value.items())]
            for tag, kind in _CONTAINERS.items():
                if isinstance(value, kind):
                    return [tag, *(self.encode(item, depth + 1) for item in value)]
        return ["remote", self._number(value)]


def decode(tree: Any, read: Callable[[int], bytes], remote: Callable[[int], Any]) -> Any:
    """`read` gives the next bytes of the message's block."""
    if type(tree) is not list:
        return tree
    tag, parts = tree[0], [decode(part, read, remote) for part in tree[1:]]
    match tag:
        case "array" | "scalar":
            import numpy as np

            # frombuffer refuses a dtype that holds objects, so bytes never become pointers.
            array = np.frombuffer(parts[2], parts[0]).reshape(parts[1]).copy()
            return array if tag == "array" else array[()]
        case "tensor":
            import torch

            return torch.from_numpy(parts[0])
        case "int":
            return int(parts[0], 16)
        case "complex":
            return complex(*parts)
        case "bytes":
            return read(parts[0])
        case "dict":
            return dict(parts)
        case "remote":
            return remote(int(parts[0]))
    return _CONTAINERS[tag](parts)


def as_number(value: Any) -> bool | float | None:
    """What the last value of a test says about its score, if anything."""
    if getattr(value, "ndim", None) is not None and math.prod(value.shape) == 1:
        value = value.item() if hasattr(value, "item") else None
    if isinstance(value, bool):
        return value
    return float(value) if isinstance(value, Real | Decimal) else None


def describe_error(error: BaseException) -> tuple[list[tuple[str, str]], str]:
    """The module and name of its class and of each ancestor, and its message."""
    classes = [(str(cls.__module__), cls.__name__) for cls in type(error).__mro__]
    try:
        return classes, str(error)
    except Exception:
        return classes, ""


def rebuild_error(classes: list[tuple[str, str]], message: str) -> Exception:
    """An error of the nearest class that this process has loaded from a library."""
    for module, name in classes:
        if module in sys.modules and module.partition(".")[0] not in ("__main__", "grader"):
            cls = vars(sys.modules[module]).get(name)
            if isinstance(cls, type) and issubclass(cls, Exception):
                with suppress(TypeError):
                    error = cls.__new__(cls)
                    error.args = (message,)
                    return error
    return RuntimeError(message)
