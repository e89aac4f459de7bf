"""The file system as the student sees it: the installation, read-only, and a scratch folder."""

import os
import site
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader.running.confinement import linux

_SYSTEM = """/usr /bin /sbin /lib /lib32 /lib64 /nix/store /etc/alternatives /etc/fonts
    /etc/ld.so.cache /etc/localtime /etc/matplotlibrc /proc/cpuinfo /proc/meminfo /proc/stat
    /sys/devices/system/cpu /dev/null /dev/zero /dev/random /dev/urandom"""
# Libraries read these. The rest of /proc has links that lead out of the view.
_ABOUT_ITSELF = {
    Path("/proc", process, name): Path("/proc/self", name)
    for process in ("self", "1")
    for name in ("maps", "stat", "statm", "status")
}
_PYTHON = ("bin", "lib", "lib64", "share", "pyvenv.cfg")
_DEFAULT_EXCHANGE = Path("/usr/local/share/nbgrader/exchange")


@dataclass(frozen=True)
class View:
    shown: frozenset[Path]
    covered: frozenset[Path]  # hidden things that lie inside or around shown ones

    @classmethod
    def plan(cls, needed: list[Path], hidden_packages: list[Path], paths: list[Path]) -> "View":
        sites = {Path(folder) for folder in [*site.getsitepackages(), site.getusersitepackages()]}
        sites |= {Path(entry) for entry in sys.path if entry.endswith("-packages")}
        # Outside site-packages, what lies beside a hidden package is a checkout or a course.
        beside = {package.parent.resolve() for package in hidden_packages}
        hidden = {path.resolve() for path in [*hidden_packages, *paths, _DEFAULT_EXCHANGE]}
        hidden |= beside - {folder.resolve() for folder in sites}
        searched = {
            entry
            for entry in map(Path, sys.path)
            if not any(_related(entry.resolve(), secret) for secret in hidden)
        }
        python = {Path(root, part) for root in (sys.prefix, sys.base_prefix) for part in _PYTHON}
        python.add(Path(os.__file__).parent)
        wanted = {*map(Path, _SYSTEM.split()), *python, *sites, *searched, *needed}
        wanted |= {link for folder in sites for link in folder.glob("*") if link.is_symlink()}
        wanted &= set(filter(os.path.exists, wanted)) - {Path("/")}
        shown = {name for path in wanted for name in (path, path.resolve())}
        shown = {path for path in shown if path.resolve() not in hidden or path in sites}
        if shown.isdisjoint(Path(psutil.__file__).resolve().parents):
            raise OSError("its libraries are links into a cache, or lie beside the hidden packages")
        covered = {
            path / secret.relative_to(path.resolve())
            for path in shown
            for secret in hidden
            if path.resolve() in secret.parents and secret.exists()
        }
        # A course around its own environment is covered too, or its folder might be writable.
        covered |= {secret for secret in hidden if any(secret in path.parents for path in shown)}
        return cls(frozenset(_without_repeats(shown, covered)), frozenset(covered))

    def enter(self, scratch: Path) -> None:
        """Make this view the root of the process, which has a mount namespace of its own."""
        root, private = scratch / "root", scratch / "private"
        root.mkdir()
        private.mkdir()
        linux.bind(root, root)
        writable = {Path("/tmp"): private, Path("/dev/shm"): private}
        writable |= {scratch / name: scratch / name for name in ("work", "tmp")}
        sources = {path: path for path in self.shown} | dict.fromkeys(self.covered)
        sources |= _ABOUT_ITSELF | writable
        for path, source in sorted(sources.items(), key=lambda item: len(item[0].parts)):
            _mount(source, root / path.relative_to("/"))
        linux.make_tree_read_only(root)
        for path in writable:
            linux.make_mount_writable(root / path.relative_to("/"))
        # Linux refuses a new user namespace, and so new privileges, to a process in a chroot.
        os.chroot(root)
        os.chdir("/")


def _related(a: Path, b: Path) -> bool:
    return a.is_relative_to(b) or b.is_relative_to(a)


def _without_repeats(shown: set[Path], covered: set[Path]) -> set[Path]:
    """Drop what the nearest mount above it already shows."""

    def nearest(path: Path) -> Path | None:
        return next((above for above in path.parents if above in shown or above in covered), None)

    return {path for path in shown if (above := nearest(path)) is None or above in covered}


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
