"""Values as JSON trees. None, booleans, numbers and strings stand for themselves, and anything
else is a list that starts with a tag.

Both sides number the mutable values of a message in the same order, and a reply goes on from the
numbering of its request. So an argument that is returned is the same object, and one that was
changed can be named.
"""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from grader.running.boundary.kinds import Kind, kind_named, kind_of, refill

MAX_DEPTH = 60
_SELF_STANDING = frozenset({type(None), bool, float, str})
_COMPARABLE = _SELF_STANDING | {int, bytes}
_LONG_LIST = 16


class Encoder:
    """`refer` gives the tree for a value that is not copied."""

    def __init__(self, refer: Callable[[Any], Any], mutables: Sequence[Any] = ()) -> None:
        self.mutables = list(mutables)
        self.chunks: list[bytes] = []
        self._refer = refer
        self._numbers = {id(value): number for number, value in enumerate(mutables)}
        self._open: set[int] = set()
        self._size = 0

    def encode(self, value: Any) -> Any:
        cls = type(value)
        if cls in _SELF_STANDING:
            return value
        if cls is int:
            return value if value.bit_length() < 64 else ["int", hex(value)]
        if cls is bytes:
            return ["bytes", *self._place(value)]
        if id(value) in self._numbers:
            return ["same", self._numbers[id(value)]]
        kind = kind_of(cls)
        # Immutable values may go deeper, because the parts of an array or a table are tuples.
        too_deep = kind and len(self._open) > (MAX_DEPTH if kind.refill else 2 * MAX_DEPTH)
        if kind is None or too_deep or id(value) in self._open:
            return self._refer(value)
        try:
            parts = list(kind.split(value))
        except (TypeError, ValueError, RuntimeError):  # an odd member of its kind
            return self._refer(value)
        tree = self.encode_parts(value, kind, parts)
        if kind.refill:
            self._numbers[id(value)] = len(self.mutables)
            self.mutables.append(value)
        return tree

    def encode_parts(self, value: Any, kind: Kind, parts: list[Any]) -> Any:
        if kind.cls is list and len(value) > _LONG_LIST and set(map(type, value)) == {float}:
            return ["floats", *self._place(array("d", value).tobytes())]
        self._open.add(id(value))
        tree = [kind.name, *map(self.encode, parts)]
        self._open.remove(id(value))
        return tree

    def _place(self, chunk: bytes) -> tuple[int, int]:
        self.chunks.append(chunk)
        self._size += len(chunk)
        return self._size - len(chunk), self._size


class Decoder:
    """`resolve` gives the value for a tree that the other side's `refer` made."""

    def __init__(
        self, resolve: Callable[..., Any], block: memoryview, mutables: Sequence[Any] = ()
    ) -> None:
        self.mutables = list(mutables)
        self._resolve = resolve
        self._block = block
        self._read = 0
        self._parts: list[list[Any]] = []

    def decode(self, tree: Any, depth: int = 0, numbered: bool = True) -> Any:
        if type(tree) is not list:
            return tree
        if depth > 3 * MAX_DEPTH:
            raise ValueError("nested too deeply")
        tag, *rest = tree
        if tag == "int":
            return int(rest[0], 16)
        if tag == "bytes":
            return self._take(*rest)
        if tag == "same":
            return self.mutables[rest[0]]
        if tag == "ref":
            return self._resolve(*rest)
        if tag == "floats":
            kind, parts = kind_named("list"), array("d", self._take(*rest)).tolist()
        else:
            kind, parts = kind_named(tag), [self.decode(part, depth + 1) for part in rest]
        value = kind.build(parts)
        if kind.refill and numbered:
            self.mutables.append(value)
            self._parts.append(parts)
        return value

    def apply(self, changes: list[Any]) -> None:
        """Make the changes that `changes` found on the other side."""
        for number, tree in changes:
            refill(self.mutables[number], self.decode(tree, numbered=False))

    def changes(self, encoder: Encoder) -> list[Any]:
        """What has become of the mutable values of a request since they were decoded."""
        found = []
        for number, (value, parts) in enumerate(zip(self.mutables, self._parts, strict=True)):
            kind = kind_of(type(value))
            if kind and not _same(parts, now := list(kind.split(value))):
                found.append([number, encoder.encode_parts(value, kind, now)])
        return found

    def _take(self, start: int, end: int) -> bytes:
        # Each byte is used once, so a small message cannot unfold into a large value.
        if not self._read == start <= end <= len(self._block):
            raise ValueError("bytes out of order")
        self._read = end
        return bytes(self._block[start:end])


def _same(old: Sequence[Any], new: Sequence[Any]) -> bool:
    return len(old) == len(new) and all(map(_same_part, old, new))


def _same_part(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    return _same(old, new) if type(old) is tuple else type(old) in _COMPARABLE and old == new
