"""Seccomp filters for what each mechanism leaves open."""

import errno
import os
import socket
from typing import Any

from grader.running.confinement import linux

_ALWAYS = (
    # Memory that no limit would count.
    "memfd_create shmget semget msgget",
    # The instructor's keys, such as Kerberos tickets, and the kernel's log.
    "add_key request_key keyctl syslog",
    # Waiting for a CPU is free, so nobody may choose to wait longer.
    "setpriority sched_setscheduler sched_setattr",
    # Large parts of the kernel that no notebook needs.
    "bpf perf_event_open userfaultfd",
)
_WITHOUT_NAMESPACES = (
    "socket bind connect unshare setns",
    # Other processes, and what they share.
    "ptrace process_vm_readv process_vm_writev migrate_pages move_pages sched_setparam ioprio_set",
    "shmat shmctl semop semtimedop semctl msgsnd msgrcv msgctl mq_open mq_unlink",
    "inotify_add_watch fanotify_init",
)
# Landlock does not guard these. They are skipped, so that `shutil.copy` works on one's own files.
_ATTRIBUTES = (
    "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat",
    "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr",
)
# The calls that came after Linux 5.0, io_uring and clone3 among them. Programs do without.
_RECENT = range(424, 512)
_CLONE_PARENT, _SET_OWNER, _SET_OWNER_EX, _SET_LEASE = 0x8000, 8, 15, 1024
_INT = 0xFFFFFFFF  # the kernel ignores the rest of such an argument
_TERMINAL_REQUESTS = 0x5400


def library() -> Any:
    try:
        import pyseccomp
    except (ImportError, RuntimeError) as error:
        raise OSError(f"pyseccomp and the system's libseccomp are needed: {error}") from None
    return pyseccomp


class Filter:
    def __init__(self) -> None:
        self._seccomp = library()
        self._rules = self._seccomp.SyscallFilter(self._seccomp.ALLOW)
        self.load = self._rules.load
        self.refuse(*_ALWAYS)
        for number in _RECENT:
            self._rules.add_rule(self._seccomp.ERRNO(errno.ENOSYS), number)

    def refuse(self, *lines: str, error: int = errno.EPERM) -> None:
        for name in " ".join(lines).split():
            self._rules.add_rule(self._seccomp.ERRNO(error), name)

    def refuse_if(self, name: str, argument: int, value: int, mask: int = _INT) -> None:
        test = self._seccomp.Arg(argument, self._seccomp.MASKED_EQ, mask, value)
        self._rules.add_rule(self._seccomp.ERRNO(errno.EPERM), name, test)

    def refuse_unless(self, name: str, argument: int, value: int, mask: int) -> None:
        for bit in (1 << place for place in range(32) if mask >> place & 1):
            self.refuse_if(name, argument, ~value & bit, bit)


def for_namespaces() -> Filter:
    rules = Filter()
    # Some kinds of socket, such as a virtual machine's to its host, ignore network namespaces.
    rules.refuse_unless("socket", 0, socket.AF_UNIX, mask=0xFF)
    return rules


def for_own_user() -> Filter:
    rules = Filter()
    rules.refuse(*_WITHOUT_NAMESPACES)
    # A datagram socket could send to any address.
    rules.refuse_unless("socketpair", 0, socket.AF_UNIX, mask=0xFF)
    rules.refuse_unless("socketpair", 1, socket.SOCK_STREAM, mask=0xF)
    # Every process stays where the judge can count it and end it.
    rules.refuse("setsid setpgid", error=0)
    for flag in (_CLONE_PARENT, linux.NEW_USERS):
        rules.refuse_if("clone", 0, flag, mask=flag)
    for option in (linux.SET_SUBREAPER, linux.SET_DUMPABLE):
        rules.refuse_if("prctl", 0, option)
    rules.refuse("fallocate", error=errno.EOPNOTSUPP)  # it can pass the limit on a file's size
    return rules


def for_landlock(guards_truncation: bool) -> Filter:
    """The student may be the instructor's own user, with an owner's rights."""
    rules = for_own_user()
    rules.refuse(*_ATTRIBUTES, error=0)
    rules.refuse_unless("ioctl", 1, _TERMINAL_REQUESTS, mask=0xFF00)
    for command in (_SET_OWNER, _SET_OWNER_EX, _SET_LEASE):
        rules.refuse_if("fcntl", 1, command)
    for name in ("prlimit64", "sched_setaffinity"):
        rules.refuse_unless(name, 0, 0, mask=2**22 - 1)  # a process id; 0 is the caller
    if not guards_truncation:
        rules.refuse("truncate")
    for name, flags in (("open", 1), ("openat", 2)):
        for not_writing in (os.O_RDONLY, os.O_ACCMODE):
            rules.refuse_if(name, flags, os.O_TRUNC | not_writing, os.O_TRUNC | os.O_ACCMODE)
    return rules
