"""The Linux calls that Python's `os` lacks."""

import ctypes
import os
import struct
from functools import cache
from pathlib import Path
from typing import Any

NEW_MOUNTS, NEW_IPC, NEW_USERS = 0x20000, 0x8000000, 0x10000000
NEW_PIDS, NEW_NETWORK = 0x20000000, 0x40000000

_NOSUID, _NODEV, _BIND, _RECURSIVE, _PRIVATE = 2, 4, 0x1000, 0x4000, 0x40000
_DETACH = 2
_MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1
_SET_SECCOMP, _SET_SECUREBITS, _SET_SUBREAPER, _NO_NEW_PRIVS, _AMBIENT = 22, 28, 36, 38, 47
_NO_ROOT_AND_NO_FIXUP_LOCKED = 0b1111
_CAPABILITY_VERSION, _DAC_OVERRIDE = 0x20080522, 1


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(name: str, *args: Any) -> None:
    def convert(arg: Any) -> Any:
        if isinstance(arg, int):
            return ctypes.c_long(arg)
        return os.fsencode(arg) if isinstance(arg, str | Path) else arg

    if getattr(_libc(), name)(*map(convert, args)) < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")


def _prctl(option: int, first: Any, second: Any = 0) -> None:
    _call("prctl", option, first, second, 0, 0)


def unshare(flags: int) -> None:
    _call("unshare", flags)


def setns(descriptor: int) -> None:
    _call("setns", descriptor, 0)


def make_mounts_private() -> None:
    _call("mount", None, "/", None, _RECURSIVE | _PRIVATE, None)


def mount_memory(target: Path, options: str) -> None:
    _call("mount", "tmpfs", target, "tmpfs", _NOSUID | _NODEV, options)


def bind(source: Path, target: Path) -> None:
    _call("mount", source, target, None, _BIND | _RECURSIVE, None)


def unmount(target: Path) -> None:
    _call("umount2", target, _DETACH)


def make_tree_read_only(target: Path) -> None:
    change = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    _call("syscall", _MOUNT_SETATTR, _AT_CWD, target, _AT_RECURSIVE, change, len(change))


def make_mount_writable(target: Path) -> None:
    change = struct.pack("4Q", 0, _READ_ONLY, 0, 0)
    _call("syscall", _MOUNT_SETATTR, _AT_CWD, target, 0, change, len(change))


def adopt_orphans() -> None:
    _prctl(_SET_SUBREAPER, 1)


def detach_privileges_from_uid() -> None:
    """From now on, neither a change of uid nor being root gives or takes a capability."""
    _prctl(_SET_SECUREBITS, _NO_ROOT_AND_NO_FIXUP_LOCKED)


def keep_only_file_access() -> None:
    """Drop every capability except passing the permission bits of files that are in view."""
    bit = 1 << _DAC_OVERRIDE
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION, 0))
    _call("capset", header, struct.pack("6I", bit, bit, bit, 0, 0, 0))
    _prctl(_AMBIENT, 2, _DAC_OVERRIDE)  # 2 raises it, for programs that the student starts


def install_filter(program: bytes) -> None:
    buffer = ctypes.create_string_buffer(program)
    _prctl(_NO_NEW_PRIVS, 1)
    _prctl(_SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(buffer)))
