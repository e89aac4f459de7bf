"""Confinement by Landlock and seccomp, which any user may apply to a process."""

import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from grader.running.confinement import linux, signals, syscalls, users
from grader.running.confinement.mechanism import Mechanism, share_memory_without_files
from grader.running.confinement.view import ABOUT_ITSELF, View
from grader.running.settings import Settings

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE, _READ, _LIST = 1, 2, 4, 8


class Landlock(Mechanism):
    polled = True

    def __init__(self, settings: Settings, folder: Path, view: View) -> None:
        super().__init__(settings, folder)
        version = linux.call("syscall", _CREATE_RULESET, None, 0, 1)
        # Version 2 added the right to move files, and version 3 the right to truncate them.
        self._every_right = 2 ** (12 + min(version, 3)) - 1
        self._filter = syscalls.for_landlock(guards_truncation=version >= 3)
        self._rights = {path: rights for root in view.shown for path, rights in _split(root, view)}
        self._rights |= dict.fromkeys(ABOUT_ITSELF, _READ) | {Path(os.devnull): _READ | _WRITE}
        self._ids = users.spare_ids()
        if self._ids:
            linux.keep_capabilities_as_any_user()

    def enter_spawner(self) -> None:
        share_memory_without_files()
        # %autoreload complains of each module whose file it can see but not read.
        for name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
            vars(sys.modules[name]).pop("__file__", None)
        if not self._ids:
            signals.keep_within_process_groups()

    def most_processes(self) -> int | None:
        if self._ids:
            return super().most_processes()
        # All of the instructor's count too, so this only holds a flood until the judge sees it.
        on_the_machine = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        return on_the_machine + 16 * self.settings.processes

    def enter_student(self, scratch: Path) -> None:
        ruleset = linux.call("syscall", _CREATE_RULESET, struct.pack("Q", self._every_right), 8, 0)
        for path, rights in (self._rights | {scratch: self._every_right}).items():
            try:
                target = os.open(path, os.O_PATH)
            except (FileNotFoundError, PermissionError):
                continue
            linux.call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, target), 0)
            os.close(target)
        if self._ids:
            users.become(users.claim(scratch, self._ids))
        # Root's Python may lie in a private folder, and Landlock still has the last word.
        linux.drop_capabilities(keep_file_access=bool(self._ids))
        linux.call("syscall", _RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
        self._filter.load()


def _split(path: Path, view: View) -> Iterator[tuple[Path, int]]:
    """A rule cannot make an exception, so a folder with a secret is allowed piece by piece."""
    if path in view.covered or path != path.resolve():
        return
    if not any(path in secret.parents for secret in view.covered):
        yield path, _READ | _EXECUTE | (_LIST if os.path.isdir(path) else 0)
        return
    if path in [Path(entry).resolve() for entry in sys.path]:
        yield path, _LIST  # `import` needs it
    for child in path.iterdir():
        yield from _split(child, view)
