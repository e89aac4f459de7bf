"""The limits that the kernel enforces for each process. judge/watchdog.py has the others."""

import resource
import sys

import psutil

from grader.running.settings import MEGABYTE, Settings

OPEN_FILES = 256


def limit_student(settings: Settings, size: int, processes: int | None) -> None:
    """`size` is the address space that the preloaded libraries already take."""
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_NOFILE, OPEN_FILES)
    _lower(resource.RLIMIT_FSIZE, settings.file_mb * MEGABYTE)
    _limit_memory(size + settings.memory_mb * MEGABYTE)
    if processes:
        _lower(resource.RLIMIT_NPROC, processes)


def limit_judge(settings: Settings) -> None:
    """The judge may hold what the student sent, what it expected, and their difference."""
    _lower(resource.RLIMIT_CORE, 0)
    _limit_memory(address_space() + (4096 + 3 * settings.memory_mb) * MEGABYTE)


def address_space() -> int:
    return psutil.Process().memory_info().vms


def _limit_memory(size: int) -> None:
    if sys.platform == "linux":  # macOS does not enforce it, and there the watchdog stands in
        _lower(resource.RLIMIT_AS, size)


def _lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(limit, (int(value), int(value)))
