"""A seccomp filter for what namespaces leave open."""

import errno
import platform
import socket
import struct

# Each call's number on x86-64 and on 64-bit Arm, which lacks some of the old ones.
_REFUSED = {
    # The judge reads the student's files, and must not be led elsewhere or made to wait.
    "symlink": (88, None),
    "symlinkat": (266, 36),
    "mknod": (133, None),
    "mknodat": (259, 33),
    # Memory that no limit would count.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    # The instructor's keys, such as Kerberos tickets, and the kernel's log.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "syslog": (103, 116),
    # Waiting for a CPU is free, so nobody may choose to wait longer.
    "setpriority": (141, 140),
    "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274),
    # Large parts of the kernel that no notebook needs.
    "io_uring_setup": (425, 425),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
}
_SOCKET = (41, 198)
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_X32_CALLS = 0x40000000


def _step(code: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, operand)


def program() -> bytes:
    if platform.machine() not in _MACHINES:
        raise OSError(f"there is no system-call filter for {platform.machine()}")
    column, architecture = _MACHINES[platform.machine()]
    refuse, allow = _step(_RETURN, 0x50000 | errno.EPERM), _step(_RETURN, 0x7FFF0000)
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, 1), refuse]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_AT_LEAST, _X32_CALLS, 0, 1), refuse]
    for numbers in _REFUSED.values():
        if (number := numbers[column]) is not None:
            steps += [_step(_IF_EQUAL, number, 0, 1), refuse]
    # Some kinds of socket, such as a virtual machine's to its host, ignore network namespaces.
    steps += [_step(_IF_EQUAL, _SOCKET[column], 1), allow]
    steps += [_step(_LOAD, _FIRST_ARGUMENT), _step(_IF_EQUAL, socket.AF_UNIX, 1), refuse, allow]
    return b"".join(steps)
