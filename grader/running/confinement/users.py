"""When root grades, each student's process gets a user id that nothing else on the machine has."""

import os
import re
from pathlib import Path

from grader.running.confinement import linux

_NEEDED = 0b1_1110_0011  # CAP_CHOWN, DAC_OVERRIDE, KILL, SETGID, SETUID and SETPCAP


def id_ranges(name: str) -> list[tuple[int, int]]:
    """The first id and the count of each range in this process's uid_map or gid_map."""
    rows = map(str.split, Path("/proc/self", name).read_text().splitlines())
    return [(int(first), int(count)) for first, _, count in rows]


def spare_ids() -> range:
    """Ids far above any account's, or none if this process may not hand them out."""
    (capabilities,) = re.findall(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())
    first, count = max(id_ranges("uid_map"), key=lambda pair: pair[1])
    if os.geteuid() or ~int(capabilities, 16) & _NEEDED or count < 2**16:
        return range(0)
    count = min(count, 2**31)
    return range(first + count // 2, first + count - 3)  # the last ones are `nobody`'s


def claim(scratch: Path, ids: range) -> int:
    """Give the scratch folder to the id that belongs to this process, and return that id."""
    user = ids[linux.outer_pid() % len(ids)]
    for path in (scratch, *scratch.rglob("*")):
        os.chown(path, user, user)
    return user


def become(user: int) -> None:
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    linux.stay_inspectable()
