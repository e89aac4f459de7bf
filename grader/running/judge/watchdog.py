"""The limits that span a student's processes: CPU time, time spent blocked, and memory."""

import os
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from select import select
from time import clock_gettime, monotonic, sleep

import psutil

from grader.running.boundary.errors import ProcessStopped
from grader.running.processes.student_process import StudentProcess
from grader.running.settings import MEGABYTE, Settings

POLL_SECONDS = 0.2
JUDGE_ALLOWANCE = 10  # times the student's CPU limit
_SETTLE_STEPS, _SETTLE_SECONDS = 400, 5e-5


class OverBudget(BaseException):
    """The whole submission has taken too long."""


@dataclass
class Budget:
    seconds: float


def out_of_memory(settings: Settings) -> ProcessStopped:
    return ProcessStopped(
        "out-of-memory", f"ran out of memory (the limit is {settings.memory_mb} MB)"
    )


class Watchdog:
    def __init__(self, process: StudentProcess, settings: Settings, budget: Budget) -> None:
        self._process = psutil.Process(process.pid)
        self._student, self._connection = process, process.connection
        self._settings, self._budget = settings, budget
        self._at_rest = self._process.memory_info()
        self._helpers_cpu = 0.0
        self.start_cell()

    def start_cell(self) -> None:
        self._cpu_before, self._blocked = self._cpu(), 0.0
        self._polled = monotonic()
        # A test that loops by itself ends the judge, since the signal is left unhandled.
        signal.setitimer(signal.ITIMER_PROF, JUDGE_ALLOWANCE * self._settings.cpu_seconds)

    def end_cell(self) -> None:
        self._budget.seconds -= self._cpu() - self._cpu_before + self._blocked
        if self._budget.seconds < 0:
            raise OverBudget

    def charge(self, seconds: float) -> None:
        """Count the judge's work on the student's behalf towards this cell's limit."""
        self._cpu_before -= seconds

    def check_room(self) -> None:
        """A cell that leaves the memory full would make the next exercise fail too."""
        self._check_excess()
        if sys.platform == "linux":
            with suppress(psutil.Error):
                grown = self._process.memory_info().vms - self._at_rest.vms
                if grown > 0.9 * self._settings.memory_mb * MEGABYTE:
                    raise out_of_memory(self._settings)

    def tick(self) -> None:
        if monotonic() - self._polled >= POLL_SECONDS:
            with suppress(psutil.Error):  # it has ended, which the channel is about to say
                self._poll()
            self._polled = monotonic()

    def cpu_seconds(self) -> float:
        """The kernel's figure is exact only once the process has left the CPU."""
        if sys.platform == "linux":
            with suppress(OSError):
                self._settle()
        return self._cpu() - self._helpers_cpu

    def _check_excess(self) -> None:
        if reason := self._student.excess():
            raise ProcessStopped("over-limit", reason)

    def _settle(self) -> None:
        descriptor = os.open(f"/proc/{self._process.pid}/stat", os.O_RDONLY)
        try:
            for _ in range(_SETTLE_STEPS):
                if not os.pread(descriptor, 100, 0).rpartition(b") ")[2].startswith(b"R"):
                    return
                sleep(_SETTLE_SECONDS)
        finally:
            os.close(descriptor)

    def _cpu(self) -> float:
        if sys.platform == "linux":
            # The id of another process's CPU clock, as clock_getcpuclockid(3) makes it.
            return clock_gettime(~self._process.pid << 3 | 2) + self._helpers_cpu
        with suppress(psutil.Error):
            return sum(self._process.cpu_times()[:2]) + self._helpers_cpu
        return 0.0

    def _poll(self) -> None:
        self._check_excess()
        settings, helpers = self._settings, self._process.children(recursive=True)
        seconds = sum(self._process.cpu_times()[2:4])
        memory, running = self._process.memory_info().rss, False
        for process in helpers:
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
                with self._student.as_its_user():
                    memory += _share_of_memory(process)
        self._helpers_cpu = max(self._helpers_cpu, seconds)
        for process in [self._process, *helpers]:
            with suppress(psutil.Error):
                running = running or _is_running(process)
        # A process that waits for a CPU counts as running, and one that has answered is waiting
        # for the judge, so load costs neither anything.
        if not running and not select([self._connection], [], [], 0)[0]:
            self._blocked += POLL_SECONDS

        if self._cpu() - self._cpu_before > settings.cpu_seconds:
            raise ProcessStopped(
                "hang", f"was stopped after {settings.cpu_seconds:g} s of CPU time"
            )
        if self._blocked > settings.wall_seconds:
            raise ProcessStopped(
                "hang", f"was stopped after waiting for {settings.wall_seconds:g} s"
            )
        if memory - self._at_rest.rss > settings.memory_mb * MEGABYTE:
            raise out_of_memory(settings)


def _is_running(process: psutil.Process) -> bool:
    threads = [process]
    if sys.platform == "linux":  # where a process's status is only that of its first thread
        threads = [psutil.Process(thread.id) for thread in process.threads()]
    return any(thread.status() == psutil.STATUS_RUNNING for thread in threads)


def _share_of_memory(process: psutil.Process) -> int:
    """Pages that a fork shares with its parent are not counted twice."""
    try:
        usage = process.memory_full_info()
        return getattr(usage, "pss", usage.uss)
    except psutil.AccessDenied:
        return process.memory_info().rss
