"""The file system as the student sees it: the installation, read-only, and a scratch folder."""

import os
import site
import sys
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

import psutil

from grader.running.packages import location

_SYSTEM = """/usr /bin /sbin /lib /lib32 /lib64 /nix/store /etc/alternatives /etc/fonts
    /etc/ld.so.cache /etc/localtime /etc/matplotlibrc /proc/cpuinfo /proc/meminfo /proc/stat
    /sys/devices/system/cpu /dev/null /dev/zero /dev/random /dev/urandom"""
# Libraries read these. The rest of /proc has links that lead out of the view.
ABOUT_ITSELF = [Path("/proc/self", name) for name in ("maps", "stat", "statm", "status")]
_PYTHON = ("bin", "lib", "lib64", "share", "pyvenv.cfg")
_DEFAULT_EXCHANGE = Path("/usr/local/share/nbgrader/exchange")


@dataclass(frozen=True)
class View:
    shown: frozenset[Path]
    covered: frozenset[Path]  # hidden things that lie inside or around shown ones
    packages: frozenset[Path]  # those of the shown that belong to the course or the grader

    @classmethod
    def plan(cls, needed: list[Path], packages: dict[str, Path], paths: list[Path]) -> "View":
        sites = {Path(folder) for folder in [*site.getsitepackages(), site.getusersitepackages()]}
        sites |= {Path(entry) for entry in sys.path if entry.endswith("-packages")}
        # A hidden package may be installed, for more than one Python, as well as lie in the course.
        roots = (sys.prefix, sys.base_prefix, "/usr", "/usr/local")
        others = [path for root in roots for path in Path(root).glob("lib/python*/*-packages")]
        copies = [
            location(PathFinder.find_spec(name, [folder]))
            for name in packages
            for folder in {*sys.path, *map(str, others)}
        ]
        hidden_packages = [*packages.values(), *filter(None, copies)]
        # Outside site-packages, what lies beside a hidden package is a checkout or a course.
        beside = {package.parent.resolve() for package in hidden_packages}
        hidden = {path.resolve() for path in [*hidden_packages, *paths, _DEFAULT_EXCHANGE]}
        hidden |= beside - {folder.resolve() for folder in [*sites, *others]}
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
        own = frozenset(name for path in needed for name in (path, path.resolve()))
        return cls(frozenset(_without_repeats(shown, covered)), frozenset(covered), own)


def _related(a: Path, b: Path) -> bool:
    return a.is_relative_to(b) or b.is_relative_to(a)


def _without_repeats(shown: set[Path], covered: set[Path]) -> set[Path]:
    """Drop what the nearest mount above it already shows."""

    def nearest(path: Path) -> Path | None:
        return next((above for above in path.parents if above in shown or above in covered), None)

    return {path for path in shown if (above := nearest(path)) is None or above in covered}
