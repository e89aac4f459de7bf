"""The process that forks a student's process whenever its judge asks, and later kills it."""

import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from grader.running.boundary.channel import Channel
from grader.running.confinement import limits, namespaces
from grader.running.confinement.scratch import scratch_folder
from grader.running.confinement.view import View
from grader.running.processes.forking import (
    blank_descriptors,
    hand_over,
    never_returning,
    received_descriptors,
)
from grader.running.settings import Settings
from grader.running.student.server import Server
from grader.running.student.shell import Shell


@dataclass(frozen=True)
class StudentProcess:
    connection: socket.socket
    pid: int


class Nursery:
    def __init__(
        self,
        shell: Shell,
        settings: Settings,
        view: View | None,
        scratch: Path,
        inherited: Connection,
    ) -> None:
        self._shell, self._settings, self._view, self._scratch = shell, settings, view, scratch
        self._socket, theirs = socket.socketpair()
        if os.fork() == 0:
            with never_returning():
                inherited.close()
                self._socket.close()
                self._serve(theirs)
        theirs.close()
        if refusal := self._socket.recv(1000).strip():
            raise OSError(refusal.decode())

    @contextmanager
    def student(self, files: dict[str, bytes]) -> Iterator[StudentProcess]:
        """In the judge: a new student's process, with a working folder that both of them use."""
        ours, theirs = socket.socketpair()
        with ours, theirs, scratch_folder(self._scratch, files, self._settings):
            hand_over(self._socket, theirs)
            try:
                # No student code has run yet, so the greeting can be believed.
                greeting, _ = Channel(ours).receive()
                if isinstance(greeting, str):
                    raise OSError(greeting)
                yield StudentProcess(ours, greeting)
            finally:
                self._socket.send(b"-")
                self._socket.recv(1)

    def _serve(self, judge: socket.socket) -> None:
        size = limits.address_space()
        if self._view:
            try:
                namespaces.enter_nursery()
            except OSError as error:
                judge.send(str(error).encode())
                return
            if os.fork():
                judge.close()
                os.wait()
                return
        judge.send(b" ")
        for descriptor in received_descriptors(judge):
            with socket.socket(fileno=descriptor) as connection:
                if (child := namespaces.fork_alone() if self._view else os.fork()) == 0:
                    with never_returning():
                        self._become_student(connection, size)
            try:
                judge.recv(1)
            finally:
                for kill in (os.kill, os.killpg):
                    with suppress(ProcessLookupError, PermissionError):
                        kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
            judge.send(b" ")

    def _become_student(self, connection: socket.socket, size: int) -> None:
        try:
            os.setsid()
            blank_descriptors(keep=connection.fileno())
            # /proc still numbers processes as the judge does.
            pid = int(os.readlink("/proc/self")) if self._view else os.getpid()
            if self._view:
                namespaces.enter_student(self._view, self._scratch)
            limits.limit_student(self._settings, size)
            os.chdir(self._scratch / "work")
        except OSError as error:
            Channel(connection).send(str(error), [])
            return
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(self._scratch / "tmp")
        sys.path.insert(0, "")
        sys.dont_write_bytecode = True  # a module rewritten within a second would look unchanged
        Channel(connection).send(pid, [])
        Server(connection, self._shell, self._settings).serve()
