"""What every forked process needs."""

import os
import socket
import traceback
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def never_returning() -> Iterator[None]:
    """End the process after the block, so that a fork never runs its parent's clean-up."""
    try:
        yield
    except (EOFError, ConnectionError, SystemExit):
        pass  # whoever this process worked for has gone
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def hand_over(channel: socket.socket, end: socket.socket) -> None:
    """Send one end of a socket pair. macOS loses it if it is closed before it has arrived."""
    with end:
        socket.send_fds(channel, [b"+"], [end.fileno()])
        channel.recv(1)


def received_descriptors(channel: socket.socket) -> Iterator[int]:
    while descriptors := socket.recv_fds(channel, 1, 1)[1]:
        channel.send(b"+")
        yield descriptors[0]


def blank_descriptors(keep: int) -> None:
    """Point every other descriptor at /dev/null. Objects may still hold their numbers."""
    blank = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {keep, blank}:
        os.dup2(blank, descriptor, inheritable=descriptor <= 2)
