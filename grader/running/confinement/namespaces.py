"""The steps into confinement, in the order in which the processes take them."""

import os
import sys
from pathlib import Path

from grader.errors import UserError
from grader.running.confinement import linux, syscalls
from grader.running.confinement.view import View

NOBODY = 65534


class CannotConfine(UserError):
    @classmethod
    def because(cls, reason: str) -> "CannotConfine":
        return cls(
            f"Student code cannot be confined on this system ({reason}), so none was run.\n"
            "Confinement needs Linux 5.14 or later, with unprivileged user namespaces.\n"
            "  Ubuntu 23.10 and later: allow them with\n"
            "      sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\n"
            "  Docker: start the container with\n"
            "      --security-opt seccomp=unconfined --security-opt apparmor=unconfined\n"
            "  macOS, Windows or an older kernel: grade in a Linux virtual machine or in WSL 2.\n"
            "To run submissions with all your own rights instead, set c.Grader.confine = False\n"
            "in nbgrader_config.py. docs/confinement.md has the details."
        )


def enter_worker() -> None:
    """Gain the right to mount, which the judge and its nursery share."""
    if sys.platform != "linux":
        raise OSError(f"this is {sys.platform}")
    release = os.uname().release
    # Before 5.14 the limit on processes counted all of the user's, in any namespace.
    if [int(part) for part in release.replace("-", ".").split(".")[:2]] < [5, 14]:
        raise OSError(f"the kernel is {release}")
    linux.unshare(linux.NEW_USERS | linux.NEW_MOUNTS)


def map_users(worker: int) -> None:
    """From outside, let a worker keep its identity: for root, its right to be anyone."""
    process = Path(f"/proc/{worker}")
    if os.geteuid():
        (process / "setgroups").write_text("deny")
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        ranges = [(own, 1)] if os.geteuid() else _ranges(name)
        (process / name).write_text("".join(f"{at} {at} {count}\n" for at, count in ranges))


def enter_nursery() -> None:
    """Leave the network. The next fork is process 1, whose end is the end of all below it."""
    linux.unshare(linux.NEW_NETWORK | linux.NEW_PIDS)
    linux.install_filter(syscalls.program())


def fork_alone() -> int:
    """Fork a process that can see no other, and whose descendants all end with it."""
    own = os.open("/proc/self/ns/pid", os.O_RDONLY)
    linux.unshare(linux.NEW_PIDS)
    if child := os.fork():
        linux.setns(own)
    os.close(own)
    return child


def enter_student(view: View, scratch: Path) -> None:
    Path("/proc/self/oom_score_adj").write_text("1000")
    # The limit on processes does not bind root.
    demote = os.getuid() == 0 and any(at <= NOBODY < at + n for at, n in _ranges("uid_map"))
    linux.unshare(linux.NEW_MOUNTS | linux.NEW_IPC)
    view.enter(scratch)
    linux.detach_privileges_from_uid()
    if demote:
        os.setgroups([])
        os.setresgid(NOBODY, NOBODY, NOBODY)
        os.setresuid(NOBODY, NOBODY, NOBODY)
    linux.keep_only_file_access()


def _ranges(name: str) -> list[tuple[int, int]]:
    rows = map(str.split, Path("/proc/self", name).read_text().splitlines())
    return [(int(inside), int(count)) for inside, _, count in rows]
