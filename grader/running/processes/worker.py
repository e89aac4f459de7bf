"""A worker: split off a spawner, and then become the judge of one submission after another."""

import os
import socket
import tempfile
from dataclasses import dataclass
from multiprocessing.connection import Connection

from grader.errors import UserError
from grader.running.confinement import CannotConfine, limits
from grader.running.confinement.landlock import Landlock
from grader.running.confinement.mechanism import Mechanism
from grader.running.confinement.namespaces import Namespaces
from grader.running.confinement.own_user import OwnUser
from grader.running.confinement.probe import prove
from grader.running.judge.submission import judge
from grader.running.packages import COURSE_VARIABLE
from grader.running.processes.launch import Launch
from grader.running.processes.preloading import CourseFinder
from grader.running.processes.spawner import Spawner
from grader.running.student.server import Server
from grader.running.student.shell import Shell


@dataclass(frozen=True)
class Preloaded:
    launch: Launch
    shell: Shell
    finder: CourseFinder

    def serve(self, connection: socket.socket) -> None:
        Server(connection, self.shell, self.launch.settings).serve()


def run_worker(jobs: Connection, warm: socket.socket, preloaded: Preloaded | str) -> None:
    """Take a mechanism's name, answer with a process id or an error, and then judge each job."""
    name = jobs.recv()
    if isinstance(preloaded, str):
        jobs.send(UserError(preloaded))
        return
    launch, settings = preloaded.launch, preloaded.launch.settings
    try:
        with warm:
            mechanism = _mechanism(name, launch, warm)
        spawner = Spawner(mechanism, preloaded.serve, inherited=jobs)
        if settings.confine:
            prove(spawner, launch.folder)
    except (OSError, EOFError) as error:
        jobs.send(CannotConfine(f"{name}: {error}") if settings.confine else UserError(str(error)))
        return

    preloaded.finder.locations |= launch.hidden_packages
    os.environ[COURSE_VARIABLE] = launch.course
    tempfile.tempdir = tempfile.mkdtemp(dir=launch.folder)
    limits.limit_judge(settings)
    jobs.send(os.getpid())
    while True:
        jobs.send(judge(jobs.recv(), spawner, settings))


def _mechanism(name: str, launch: Launch, warm: socket.socket) -> Mechanism:
    if not launch.settings.confine:
        return Mechanism(launch.settings, launch.folder)
    if name == "namespaces":
        return Namespaces(launch.settings, launch.folder, launch.view(), warm)
    kind = Landlock if name == "Landlock" else OwnUser
    return kind(launch.settings, launch.folder, launch.view())
