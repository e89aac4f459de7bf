"""The warm process: it forks a worker whenever its pool asks, and ends them all when the pool goes.

It never holds a test or a submission: those travel on sockets that it only passes on.
"""

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from grader.running.confinement import linux, namespaces
from grader.running.confinement.scratch import remove
from grader.running.processes.forking import never_returning, received_descriptors
from grader.running.processes.launch import Launch
from grader.running.processes.preloading import CourseFinder, preload
from grader.running.processes.worker import Preloaded, run_worker
from grader.running.student.shell import make_shell


def main(descriptor: int) -> None:
    pool = socket.socket(fileno=descriptor)
    with never_returning():
        with Connection(os.dup(descriptor)) as connection:
            launch: Launch = connection.recv()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        workers: list[int] = []
        try:
            preloaded = _warm_up(launch)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # from here on, the socket is watched
            for descriptor in received_descriptors(pool):
                workers.append(_fork_worker(pool, Connection(descriptor), preloaded))
        finally:
            _end(workers)
            remove(launch.folder)


def _warm_up(launch: Launch) -> Preloaded | str:
    gc.disable()
    if sys.platform == "linux":
        linux.adopt_orphans()
    finder = CourseFinder(launch)
    sys.meta_path.insert(0, finder)
    try:
        shell = make_shell(str(launch.folder))
        preload(launch, shell)
    except Exception as error:
        return f"The course's packages failed to load: {type(error).__name__}: {error}"
    # A collection in a fork would touch, and so copy, every page that holds an object.
    gc.freeze()
    gc.enable()
    return Preloaded(launch, shell, finder)


def _fork_worker(pool: socket.socket, jobs: Connection, preloaded: Preloaded | str) -> int:
    ours, theirs = socket.socketpair()
    with jobs, ours, theirs:
        if (worker := os.fork()) == 0:
            with never_returning():
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                pool.close()
                ours.close()
                run_worker(jobs, theirs, preloaded)
        theirs.close()
        if ours.recv(1):
            with suppress(OSError):  # the worker finds out, and has someone to tell
                namespaces.map_users(worker)
    return worker


def _end(workers: list[int]) -> None:
    """A spawner whose judge has gone kills its student, so waiting for all leaves nothing."""
    for worker in workers:
        with suppress(ProcessLookupError):
            os.kill(worker, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
