"""Confinement by Linux namespaces: the student's process has a small system to itself."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.running.confinement import linux, syscalls, users
from grader.running.confinement.mechanism import Mechanism
from grader.running.confinement.view import ABOUT_ITSELF, View
from grader.running.settings import Settings


class Namespaces(Mechanism):
    def __init__(self, settings: Settings, folder: Path, view: View, warm: socket.socket) -> None:
        """Gain the right to mount, which the judge and its spawner share."""
        super().__init__(settings, folder)
        release = os.uname().release
        # Before 5.14 the limit on processes counted all of the user's, in any namespace.
        if [int(part) for part in release.replace("-", ".").split(".")[:2]] < [5, 14]:
            raise OSError(f"the kernel is {release}, and 5.14 is needed")
        self._view, self._ids, self._filter = view, users.spare_ids(), syscalls.for_namespaces()
        linux.unshare(linux.NEW_USERS | linux.NEW_MOUNTS)
        warm.send(b"?")
        warm.recv(1)  # the warm process calls `map_users`, and then closes its end
        linux.make_mounts_private()

    def enter_spawner(self) -> None:
        """Go on as process 1, whose end is the end of all below it."""
        linux.unshare(linux.NEW_PIDS)
        if os.fork():
            os.wait()
            raise SystemExit

    @contextmanager
    def room(self, scratch: Path, size: int, files: int) -> Iterator[None]:
        linux.mount_memory(scratch, f"size={size},nr_inodes={files}")
        try:
            yield
        finally:
            linux.unmount(scratch)

    def fork(self) -> int:
        """Fork a process that can see no other, and whose descendants all end with it."""
        own = os.open("/proc/self/ns/pid", os.O_RDONLY)
        linux.unshare(linux.NEW_PIDS)
        if child := os.fork():
            linux.setns(own)
        os.close(own)
        return child

    def enter_student(self, scratch: Path) -> None:
        # The limit on processes does not bind root.
        user = users.claim(scratch, self._ids) if self._ids else None
        linux.unshare(linux.NEW_MOUNTS | linux.NEW_IPC | linux.NEW_NETWORK)
        self._change_root(scratch)
        linux.keep_capabilities_as_any_user()
        if user:
            users.become(user)
        linux.drop_capabilities(keep_file_access=True)
        self._filter.load()

    def _change_root(self, scratch: Path) -> None:
        root, private = scratch / "root", scratch / "private"
        root.mkdir()
        private.mkdir()
        linux.bind(root, root)
        writable = {Path("/tmp"): private, Path("/dev/shm"): private}
        writable |= {scratch / name: scratch / name for name in ("work", "tmp")}
        sources = {path: path for path in self._view.shown} | dict.fromkeys(self._view.covered)
        sources |= {Path("/proc/1", path.name): path for path in ABOUT_ITSELF}
        sources |= {path: path for path in ABOUT_ITSELF} | writable
        for path, source in sorted(sources.items(), key=lambda item: len(item[0].parts)):
            _mount(source, root / path.relative_to("/"))
        linux.make_tree_read_only(root)
        for path in writable:
            linux.make_mount_writable(root / path.relative_to("/"))
        # Linux refuses a new user namespace, and so new privileges, to a process in a chroot.
        os.chroot(root)


def map_users(worker: int) -> None:
    """From outside, let a worker keep its identity: for root, its right to be anyone."""
    process, privileged = Path(f"/proc/{worker}"), bool(users.spare_ids())
    if not privileged:
        (process / "setgroups").write_text("deny")
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        ranges = users.id_ranges(name) if privileged else [(own, 1)]
        (process / name).write_text("".join(f"{at} {at} {count}\n" for at, count in ranges))


def _mount(source: Path | None, target: Path) -> None:
    """Show `source` at `target` or, with no source, cover whatever is there."""
    if source is None and target.is_file():
        source = Path(os.devnull)
    if source is None or source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
    elif not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    if source is None:
        linux.mount_memory(target, "size=4k,mode=755")
    else:
        linux.bind(source, target)
