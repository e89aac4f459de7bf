"""Without namespaces, a student's processes are one process group, which they cannot leave."""

import ctypes
import errno
import fcntl
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from grader.running.confinement import linux, syscalls
from grader.running.processes.forking import never_returning

_GO_AHEAD = 1


@contextmanager
def ending_with_this_process(group: int) -> Iterator[None]:
    """Have the kernel kill the group when a socket closes, as it does even after `kill -9`."""
    one, other = socket.socketpair()
    with one, other:
        for end in (one, other):
            fcntl.fcntl(end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)
        yield


def keep_within_process_groups() -> None:
    """From now on, a descendant may signal only its own group. A helper process is asked each time.

    Refusing every signal would break multiprocessing, and Landlock can tell them apart only from
    Linux 6.12.
    """
    seccomp, spawner = syscalls.library(), os.getpid()
    asking = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
        asking.add_rule(seccomp.NOTIFY, name)
    asking.load()
    if os.fork():
        return
    with never_returning():
        linux.end_with_parent()
        while os.getppid() == spawner:
            with suppress(OSError):  # the sender has gone
                call = asking.receive_notify()
                target = ctypes.c_int(call.syscall_args[0]).value
                allowed = call.pid == spawner or _same_group(call.pid, target)
                error, flags = (0, _GO_AHEAD) if allowed else (-errno.ESRCH, 0)
                asking.respond_notify(seccomp.NotificationResponse(error, flags, call.id, 0))


def _same_group(sender: int, target: int) -> bool:
    with suppress(ProcessLookupError):
        return target == 0 or os.getpgid(sender) == (os.getpgid(target) if target > 0 else -target)
    return False
