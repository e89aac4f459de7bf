"""The process that forks a student's process whenever its judge asks, and later kills it.

It is split off before the judge loads anything secret, and learns nothing about any submission.
"""

import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from grader.files import Files
from grader.running.confinement import limits, linux, signals
from grader.running.confinement.mechanism import Mechanism
from grader.running.confinement.scratch import allowance, remove, scratch_folder
from grader.running.processes.forking import blank_descriptors, never_returning
from grader.running.processes.student_process import StudentProcess

Task = Callable[[socket.socket], object]
_PID_BYTES = 4


class Spawner:
    def __init__(self, mechanism: Mechanism, serve: Task, inherited: Connection) -> None:
        """`serve` is what a student's process does, on its connection to the judge."""
        self._mechanism, self._serve = mechanism, serve
        self._folder = Path(tempfile.mkdtemp(dir=mechanism.folder))
        self._folder.chmod(0o711)
        self._socket, theirs = socket.socketpair()
        if os.fork() == 0:
            with never_returning():
                inherited.close()
                self._socket.close()
                self._run(theirs)
        theirs.close()
        if refusal := self._socket.recv(1000).strip():
            raise OSError(refusal.decode())

    @contextmanager
    def start(self, files: Files, task: Task | None = None) -> Iterator[StudentProcess]:
        """In the judge: a new student's process, with a folder of its own that holds `files`."""
        mechanism = self._mechanism
        ours, theirs = socket.socketpair()
        with ours, theirs, ExitStack() as cleanup:
            scratch = cleanup.enter_context(scratch_folder(self._folder, files, mechanism))
            socket.send_fds(self._socket, [bytes(_PID_BYTES)], [theirs.fileno()])
            cleanup.callback(self._stop, self._socket.recv(_PID_BYTES))
            theirs.close()
            with Connection(os.dup(ours.fileno())) as connection:
                connection.send((scratch, task))
                pid = connection.recv()  # no student code has run yet, so this can be believed
            if isinstance(pid, OSError):
                raise pid
            if mechanism.polled:
                cleanup.enter_context(signals.ending_with_this_process(pid))
            room = allowance(files, mechanism.settings)
            yield StudentProcess(ours, pid, scratch / "work", mechanism, room)

    def _stop(self, child: bytes) -> None:
        self._socket.send(child)
        self._socket.recv(1)

    def _run(self, judge: socket.socket) -> None:
        size = limits.address_space()  # in a new namespace, psutil would measure another process
        try:
            self._mechanism.enter_spawner()
        except OSError as error:
            judge.send(str(error).encode())
            return
        if sys.platform == "linux":
            linux.adopt_orphans()
        judge.send(b" ")
        children: set[int] = set()
        try:
            while (request := socket.recv_fds(judge, _PID_BYTES, 1))[0]:
                if descriptors := request[1]:
                    children.add(child := self._fork(descriptors[0], size))
                    judge.send(child.to_bytes(_PID_BYTES))
                else:
                    children.remove(child := int.from_bytes(request[0]))
                    _kill(child)
                    judge.send(b" ")
        finally:
            for child in children:
                _kill(child)
            remove(self._folder)

    def _fork(self, descriptor: int, size: int) -> int:
        with socket.socket(fileno=descriptor) as connection:
            if (child := self._mechanism.fork()) == 0:
                with never_returning():
                    os.setsid()
                    blank_descriptors(keep=descriptor)
                    self._become_student(connection, size)
        return child

    def _become_student(self, connection: socket.socket, size: int) -> None:
        mechanism = self._mechanism
        with Connection(os.dup(connection.fileno())) as judge:
            scratch, task = judge.recv()
            try:
                pid, processes = os.getpid(), mechanism.most_processes()
                if mechanism.settings.confine:
                    pid = linux.outer_pid()
                    Path("/proc/self/oom_score_adj").write_text("1000")
                    linux.adopt_orphans()
                mechanism.enter_student(scratch)
                limits.limit_student(mechanism.settings, size, processes)
                os.chdir(scratch / "work")
            except OSError as error:
                judge.send(error)
                return
            judge.send(pid)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch / "tmp")
        os.environ["USER"] = "student"
        sys.path.insert(0, "")
        sys.dont_write_bytecode = True  # a module rewritten within a second would look unchanged
        (task or self._serve)(connection)


def _kill(child: int) -> None:
    """End a process and its group, and wait until all have gone."""
    for kill in (os.kill, os.killpg):
        with suppress(ProcessLookupError, PermissionError):
            kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-child, 0)
