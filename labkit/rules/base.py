"""What every rule does: reduce an output to named parts, and say which parts are wrong."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from labkit.findings import Array, Finding

Reading = dict[str, Array]


class Unreadable(Exception):
    """The output is not the kind of thing that was asked for."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.finding = Finding(code, message)


class Rule(Protocol):
    def read(self, output: Any) -> Reading:
        """The numbers that matter in an output, by part. Raises Unreadable."""

    def wrong_parts(self, reading: Reading) -> list[str]:
        """The parts that are not what was asked for."""

    def alike(self, first: Array, second: Array) -> bool:
        """Whether two readings of one part could come from the same function."""

    def explain(self, part: str, reading: Reading) -> Finding:
        """What can be said about a wrong part that matches no known mistake."""

    def contrast(self, part: str, reading: Reading) -> str:
        """The student's part beside the right one, to follow an input in an example."""


def unpack(output: Any, names: Sequence[str]) -> Reading:
    """The output as one array for each name."""
    if output is None:
        raise Unreadable("no-return", "Your function returns None: it ends without a `return`.")
    if len(names) == 1:
        items = [output]
    elif (
        isinstance(output, list | np.ndarray) and np.iterable(output) and len(output) == len(names)
    ):
        items = list(output)
    else:
        raise Unreadable("shape", f"Return {len(names)} things, in this order: {', '.join(names)}.")
    for name, item in zip(names, items, strict=True):
        if isinstance(item, str) and item == "complex":
            message = f"Your {name} is complex, where it should be real."
            raise Unreadable("mismatch", message)
        if not (isinstance(item, np.ndarray | np.floating) and item.dtype.kind == "f"):
            what = f"of type `{item}`" if isinstance(item, str) else "a collection of unlike things"
            raise Unreadable("shape", f"Your {name} is {what}, not a number or an array.")
    return {name: np.asarray(item) for name, item in zip(names, items, strict=True)}


def shape_message(name: str, got: tuple[int, ...], wanted: tuple[int, ...]) -> str:
    def described(shape: tuple[int, ...]) -> str:
        return f"an array of shape {shape}" if shape else "a single number"

    return f"Your {name} is {described(got)}, where it should be {described(wanted)}."
