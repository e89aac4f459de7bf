"""Confinement for root with neither namespaces nor Landlock: another user, a chroot and seccomp.

Permissions alone would leave a world-readable course open and a Python in /root shut. Nothing can
be mounted here, so the chroot is a mirror of the view in hard links, which is kept for later runs.
"""

import os
import shutil
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from grader.files import digest, holds
from grader.running.confinement import linux, syscalls, users
from grader.running.confinement.mechanism import Mechanism, share_memory_without_files
from grader.running.confinement.scratch import remove
from grader.running.confinement.view import View
from grader.running.settings import Settings

MIRRORS = Path("/var/cache/grader")
_KEPT_SECONDS = 24 * 3600


class OwnUser(Mechanism):
    polled = True

    def __init__(self, settings: Settings, folder: Path, view: View) -> None:
        self._ids = users.spare_ids()
        if not self._ids:
            raise OSError("that takes root, with the right to change users")
        self._filter = syscalls.for_own_user()
        self._root = mirror(view)
        super().__init__(settings, self._root / "scratch")

    def enter_spawner(self) -> None:
        share_memory_without_files()
        if threadpoolctl := sys.modules.get("threadpoolctl"):
            vars(threadpoolctl)["_HAS_PROCFS"] = False  # it looked for /proc/self outside

    def enter_student(self, scratch: Path) -> None:
        user = users.claim(scratch, self._ids)
        os.chroot(self._root)
        users.become(user)
        linux.drop_capabilities(keep_file_access=False)
        self._filter.load()


def mirror(view: View) -> Path:
    """A folder that holds the view, brought up to date. Courses that hide the same share it."""
    inside = [path for path in view.covered if not view.shown.isdisjoint(path.parents)]
    home = MIRRORS / digest(sorted(map(str, view.shown - view.packages)), sorted(map(str, inside)))
    root = home / "root"
    MIRRORS.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(MIRRORS / "lock"):
        os.umask(0o022)
        if not home.exists():
            _forget_unused()
        (root / "scratch").mkdir(mode=0o711, parents=True, exist_ok=True)
        # With this, the judge's name for a scratch folder holds inside the chroot too.
        if not (itself := root / root.relative_to("/")).is_symlink():
            itself.parent.mkdir(parents=True, exist_ok=True)
            itself.symlink_to(os.path.relpath("/", root.parent))
        for path in sorted(view.shown):
            target = root / path.relative_to("/")
            stamp, state = home / digest(str(path)), _state(path)
            if holds(stamp, state) and os.path.lexists(target):
                continue
            stamp.unlink(missing_ok=True)
            target.parent.mkdir(parents=True, exist_ok=True)
            if path == path.resolve():
                _reflect(str(path), str(target), {*map(str, inside)}, path not in view.packages)
            else:
                remove(target)
                target.symlink_to(os.path.relpath(path.resolve(), path.parent))
            stamp.write_bytes(state)
    return root


def _state(path: Path) -> bytes:
    """Installing or removing anything changes a folder no more than two levels down."""
    entries = [path, *path.glob("*"), *path.glob("*/*")] if path.parts[1] != "sys" else [path]
    times = {str(p): int(p.lstat().st_mtime) for p in entries if "__pycache__" not in p.parts}
    return digest(times).encode()


def _reflect(source: str, target: str, secrets: set[str], may_link: bool) -> None:
    """Make `target` like `source`, leaving what is already so: in a container, links are slow."""
    status = os.lstat(source)
    mode = status.st_mode
    with suppress(FileNotFoundError):
        if not stat.S_ISDIR(mode & (present := os.lstat(target)).st_mode):
            if may_link and _signature(present) == _signature(status):
                return
            remove(Path(target))
    if stat.S_ISDIR(mode):
        os.makedirs(target, exist_ok=True)
        names = {name for name in os.listdir(source) if f"{source}/{name}" not in secrets}
        for name in set(os.listdir(target)) - names:
            remove(Path(target, name))
        for name in names:
            _reflect(f"{source}/{name}", f"{target}/{name}", secrets, may_link)
    elif stat.S_ISLNK(mode):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISCHR(mode) and source.startswith("/dev/"):
        os.mknod(target, mode, status.st_rdev)
        os.chmod(target, 0o666)
    elif stat.S_ISREG(mode):
        _link_or_copy(source, target, mode, may_link)


def _signature(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_mode, status.st_size, int(status.st_mtime)


def _link_or_copy(source: str, target: str, mode: int, may_link: bool) -> None:
    # A link shares its file's permissions, so they must already be the right ones.
    wanted = 0o5 if mode & stat.S_IXUSR else 0o4
    if may_link and mode & 0o6007 == wanted:
        with suppress(OSError):  # on another file system
            os.link(source, target)
            return
    try:
        shutil.copyfile(source, target)
        os.chmod(target, wanted * 0o111)
    except OSError:
        if not source.startswith("/sys/"):  # where some files cannot be read
            raise


def _forget_unused() -> None:
    for scratch in MIRRORS.glob("*/root/scratch"):
        if scratch.stat().st_mtime < time.time() - _KEPT_SECONDS and not os.listdir(scratch):
            remove(scratch.parent.parent)
