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
        raise Unreadable("not-implemented", "Your function returns None. Is its `return` missing?")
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
            message = f"Your {name} is complex. Look for a root or a power of a negative number."
            raise Unreadable("mismatch", message)
        if not (isinstance(item, np.ndarray | np.floating) and item.dtype.kind == "f"):
            what = f"of type `{item}`" if isinstance(item, str) else "a collection of unlike things"
            raise Unreadable("shape", f"Your {name} is {what}, not a number or an array.")
    return {name: np.asarray(item) for name, item in zip(names, items, strict=True)}


def shape_message(
    name: str, got: tuple[int, ...], wanted: tuple[int, ...], sums: bool = True
) -> str:
    """Both shapes, and a likely cause. Without `sums`, none is sought in a sum."""

    def described(shape: tuple[int, ...]) -> str:
        return f"an array of shape {shape}" if shape else "a single number"

    message = f"Your {name} is {described(got)}, where it should be {described(wanted)}."
    if got == wanted[::-1]:
        return f"{message} The axes are the wrong way round."
    if tuple(size for size in got if size != 1) == wanted:
        return f"{message} Drop the axes of length 1."
    if len(wanted) == 1 and wanted[0] > 1 and got == wanted * 2:
        return f"{message} You pair every row with every row; only a row with itself is needed."
    if sums and len(got) > len(wanted):
        return f"{message} A sum is missing, or an elementwise `*` stands for a matrix product."
    if sums and len(got) < len(wanted):
        return f"{message} Does a sum run over too many axes, or a loop keep only one result?"
    return message
