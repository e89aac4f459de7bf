"""Judges on this machine."""

import os
import platform
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

import grader
from grader.errors import UserError
from grader.files import Files, write_folder
from grader.running.confinement import MECHANISMS, CannotConfine
from grader.running.confinement.scratch import remove
from grader.running.jobs import Job, Result
from grader.running.processes.forking import hand_over
from grader.running.processes.launch import Launch, environment
from grader.running.settings import Settings

# The grader is found where this process found it, but its folder is not left on the path.
_START = """
import sys
sys.path.append(sys.argv[2])
import grader
sys.path.pop()
from grader.running.processes.warm import main
main(int(sys.argv[1]))
"""
# A submission's own limits end it long before this: it is for a test that blocks.
PATIENCE = 10


class Judges:
    """A warm process, and as many judges as there are threads that call `judge` at once.

    `code` is the course's own code, for a machine that does not have the course folder.
    """

    def __init__(self, settings: Settings, code: Files | None = None) -> None:
        if not hasattr(os, "fork") or (settings.confine and sys.platform != "linux"):
            raise CannotConfine.because(f"It takes Linux, and this is {platform.system()}.")
        self.mechanism: str | None = None  # known once a judge is ready
        self._settings = settings
        self._idle: list[tuple[Connection, int]] = []
        self._lock = threading.Lock()
        self._folder = folder = Path(tempfile.mkdtemp(prefix="grader-")).resolve()
        self.copy = None if code is None else folder / "course"
        (folder / "course").mkdir(mode=0o700)
        folder.chmod(0o711)  # the probe's decoy must be open to all
        write_folder(folder / "course", code or {}, 0o644)
        launch = Launch.of(settings, folder, self.copy)
        self._socket, theirs = socket.socketpair()
        with theirs:
            home = str(Path(grader.__file__).absolute().parent.parent)
            self._warm = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(theirs.fileno()), home],
                pass_fds=[theirs.fileno()],
                env=environment(),
                cwd="/",
                user=os.getuid(),  # in the Docker image, root only acts as the course's owner
                group=os.getgid(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the caller, who then closes this
            )
        with Connection(os.dup(self._socket.fileno())) as connection:
            connection.send(launch)

    def check(self) -> None:
        """Wait until one judge is ready, or raise the reason why there can be none."""
        self._idle.append(self._take())

    def judge(self, job: Job) -> Result:
        connection, pid = self._take()
        try:
            connection.send(job)
            if connection.poll(PATIENCE * self._settings.total_seconds):
                result = connection.recv()
                self._idle.append((connection, pid))
                return result
            os.kill(pid, signal.SIGKILL)
        except (EOFError, ConnectionError):
            pass
        connection.close()
        return Result(job.key, fault="A test crashed the judge, or its own code never finished.")

    def close(self) -> None:
        self._warm.terminate()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._warm.wait()
        remove(self._folder)  # if it was ended before it could
        self._socket.close()
        while self._idle:
            self._idle.pop()[0].close()

    def _take(self) -> tuple[Connection, int]:
        with suppress(IndexError):
            return self._idle.pop()
        reasons = []
        for mechanism in [self.mechanism] if self.mechanism else MECHANISMS:
            try:
                judge = self._start(mechanism)
            except CannotConfine as reason:
                reasons.append(str(reason))
            else:
                self.mechanism = mechanism
                return judge
        raise CannotConfine.because(*reasons)

    def _start(self, mechanism: str) -> tuple[Connection, int]:
        """Each try needs a new worker, since one that fails halfway cannot go back."""
        ours, theirs = socket.socketpair()
        connection = Connection(ours.detach())
        try:
            with self._lock:
                hand_over(self._socket, theirs)
            connection.send(mechanism)
            greeting = connection.recv()
        except (EOFError, OSError):
            greeting = UserError("The process that runs submissions ended unexpectedly.")
        if isinstance(greeting, UserError):
            connection.close()
            raise greeting
        return connection, greeting


class LocalPool:
    def __init__(self, settings: Settings, workers: int | None) -> None:
        self._judges = Judges(settings)
        self._workers = workers or _cores()
        self._threads = ThreadPoolExecutor(self._workers)

    def run(self, jobs: Iterable[Job]) -> Iterator[Result]:
        pending: set[Future[Result]] = set()
        for number, job in enumerate(jobs):
            if number == 0:
                self._judges.check()
            pending.add(self._threads.submit(self._judges.judge, job))
            full = len(pending) >= 3 * self._workers
            done, pending = wait(pending, None if full else 0, FIRST_COMPLETED)
            yield from (future.result() for future in done)
        while pending:
            done, pending = wait(pending, None, FIRST_COMPLETED)
            yield from (future.result() for future in done)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._judges.close()
        self._threads.shutdown()


def prepare_image(settings: Settings) -> None:
    """While a container's image is built: make the mirror that the last mechanism would need."""
    with closing(Judges(settings)) as judges, suppress(CannotConfine):
        judges.mechanism = MECHANISMS[-1]
        judges.check()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
