"""Messages on a socket: a JSON tree, and a block of raw bytes that the tree points into."""

import socket
import struct
from collections.abc import Callable
from json import JSONDecoder, JSONEncoder
from typing import Any

MAX_TREE_BYTES = 32 * 2**20
MAX_BLOCK_BYTES = 256 * 2**20

_HEADER = struct.Struct("!II")
_dump = JSONEncoder(separators=(",", ":"), check_circular=False).encode
_load = JSONDecoder().decode


class TooLarge(Exception):
    """A message is over the limit, and nothing of it was sent."""


class Channel:
    """`tick` is called whenever this end has to wait for the other, and may raise."""

    def __init__(self, connection: socket.socket, tick: Callable[[], None] = lambda: None) -> None:
        self._connection = connection
        self._tick = tick

    def send(self, tree: Any, chunks: list[bytes]) -> None:
        text, size = _dump(tree).encode(), sum(map(len, chunks))
        _check_sizes(len(text), size)
        message = b"".join([_HEADER.pack(len(text), size), text, *chunks])
        self._move(self._connection.send, memoryview(message))

    def receive(self) -> tuple[Any, memoryview]:
        length, size = _HEADER.unpack(self._read(_HEADER.size))
        _check_sizes(length, size)
        body = self._read(length + size)
        return _load(str(body[:length], "ascii")), body[length:]

    def _read(self, size: int) -> memoryview:
        self._tick()
        space = memoryview(bytearray(size))
        self._move(self._connection.recv_into, space)
        return space

    def _move(self, step: Callable[[memoryview], int], rest: memoryview) -> None:
        while rest:
            try:
                if not (count := step(rest)):
                    raise EOFError
                rest = rest[count:]
            except TimeoutError:
                pass
            if rest:
                self._tick()


def _check_sizes(tree: int, block: int) -> None:
    if tree > MAX_TREE_BYTES or block > MAX_BLOCK_BYTES:
        raise TooLarge(f"a value of {(tree + block) >> 20} MB is too large to copy")
