"""The Linux calls that Python's `os` lacks."""

import ctypes
import mmap
import os
import signal
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

NEW_MOUNTS, NEW_IPC, NEW_USERS = 0x20000, 0x8000000, 0x10000000
NEW_PIDS, NEW_NETWORK = 0x20000000, 0x40000000
SET_DUMPABLE, SET_SUBREAPER = 4, 36

_NOSUID, _NODEV, _BIND, _RECURSIVE, _PRIVATE = 2, 4, 0x1000, 0x4000, 0x40000
_DETACH = 2
_MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1
_SET_DEATH_SIGNAL, _SET_SECUREBITS, _NO_NEW_PRIVS, _AMBIENT = 1, 28, 38, 47
_NO_SETUID_FIXUP = 4
_CAPABILITY_VERSION, _DAC_OVERRIDE = 0x20080522, 1

_semaphores: list[ctypes.c_char] = []


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(name: str, *args: Any) -> int:
    def convert(arg: Any) -> Any:
        if isinstance(arg, int):
            return ctypes.c_long(arg)
        return os.fsencode(arg) if isinstance(arg, str | Path) else arg

    if (result := getattr(_libc(), name)(*map(convert, args))) < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
    return result


def _prctl(option: int, first: Any, second: Any = 0) -> None:
    call("prctl", option, first, second, 0, 0)


def unshare(flags: int) -> None:
    call("unshare", flags)


def setns(descriptor: int) -> None:
    call("setns", descriptor, 0)


def make_mounts_private() -> None:
    call("mount", None, "/", None, _RECURSIVE | _PRIVATE, None)


def mount_memory(target: Path, options: str) -> None:
    call("mount", "tmpfs", target, "tmpfs", _NOSUID | _NODEV, options)


def bind(source: Path, target: Path) -> None:
    call("mount", source, target, None, _BIND | _RECURSIVE, None)


def unmount(target: Path) -> None:
    call("umount2", target, _DETACH)


def make_tree_read_only(target: Path) -> None:
    change = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    call("syscall", _MOUNT_SETATTR, _AT_CWD, target, _AT_RECURSIVE, change, len(change))


def make_mount_writable(target: Path) -> None:
    change = struct.pack("4Q", 0, _READ_ONLY, 0, 0)
    call("syscall", _MOUNT_SETATTR, _AT_CWD, target, 0, change, len(change))


def adopt_orphans() -> None:
    _prctl(SET_SUBREAPER, 1)


def end_with_parent() -> None:
    _prctl(_SET_DEATH_SIGNAL, signal.SIGKILL)


def keep_capabilities_as_any_user() -> None:
    _prctl(_SET_SECUREBITS, _NO_SETUID_FIXUP)


def drop_capabilities(keep_file_access: bool) -> None:
    """Drop all for good, or all except passing the permission bits of files that are in view."""
    kept = keep_file_access << _DAC_OVERRIDE
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION, 0))
    call("capset", header, struct.pack("6I", kept, kept, kept, 0, 0, 0))
    if keep_file_access:
        _prctl(_AMBIENT, 2, _DAC_OVERRIDE)  # 2 raises it, for programs that the student starts
    _prctl(_NO_NEW_PRIVS, 1)  # or user 0 would regain them by starting a program


def stay_inspectable() -> None:
    """A change of user closes a process's part of /proc, where the judge measures it."""
    _prctl(SET_DUMPABLE, 1)


@contextmanager
def reading_as(user: int, group: int) -> Iterator[None]:
    """In a container, even root may inspect only its own user's processes."""
    before = call("setfsuid", user), call("setfsgid", group)
    try:
        yield
    finally:
        call("setfsuid", before[0])
        call("setfsgid", before[1])


def outer_pid() -> int:
    """This process's id as the judge knows it, since /proc is not of the new namespace."""
    return int(os.readlink("/proc/self"))


def new_semaphore(value: int) -> int:
    """The address of a semaphore that this process shares with its later forks."""
    _semaphores.append(ctypes.c_char.from_buffer(mmap.mmap(-1, mmap.PAGESIZE)))
    address = ctypes.addressof(_semaphores[-1])
    call("sem_init", address, 1, value)
    return address
