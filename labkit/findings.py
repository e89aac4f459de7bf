"""What a check can say about an answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong. The message is plain text with `code` in backticks.

    `example` is Python that reproduces the failure. `line` is the student's own line, and `where`
    is the part of it at fault. Both are empty when the place is not known.
    """

    code: str
    message: str
    example: str = ""
    line: str = ""
    where: str = ""


NOT_WRITTEN = Finding(
    "not-implemented", "Not written yet. Put your code in place of `raise NotImplementedError()`."
)


def show(value: Any) -> str:
    """A value on one line; a large array by its shape alone."""
    if isinstance(value, tuple | list):
        inside = ", ".join(show(item) for item in value)
        return f"({inside})" if isinstance(value, tuple) else f"[{inside}]"
    if isinstance(value, np.ndarray):
        return show(value.tolist()) if value.size <= 18 else f"an array of shape {value.shape}"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def listed(items: list[str], word: str = "and") -> str:
    """`a`, `a and b`, or `a, b and c`."""
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
