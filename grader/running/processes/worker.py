"""A worker: split off a nursery, and then become the judge of one submission after another."""

import os
import socket
from dataclasses import dataclass
from importlib.machinery import PathFinder
from multiprocessing.connection import Connection
from pathlib import Path

from grader.errors import UserError
from grader.running import boundary
from grader.running.confinement import limits, linux, namespaces
from grader.running.confinement.namespaces import CannotConfine
from grader.running.confinement.view import View
from grader.running.judge.safeguards import install_safeguards
from grader.running.judge.submission import judge
from grader.running.packages import COURSE_VARIABLE, location
from grader.running.processes.launch import Launch
from grader.running.processes.nursery import Nursery
from grader.running.processes.preloading import CourseFinder
from grader.running.student.shell import Shell


@dataclass(frozen=True)
class Warmth:
    launch: Launch
    shell: Shell
    finder: CourseFinder


def run_worker(jobs: Connection, warm: socket.socket, warmth: Warmth | str, scratch: Path) -> None:
    """Send the pool a process id or an error, and then a result for each job."""
    if isinstance(warmth, str):
        jobs.send(UserError(warmth))
        return
    settings = warmth.launch.settings
    try:
        with warm:
            view = _confine(warm, warmth.launch) if settings.confine else None
        scratch.mkdir()
        nursery = Nursery(warmth.shell, settings, view, scratch, inherited=jobs)
        if settings.confine:
            with nursery.student({}):
                pass  # a rehearsal, so that a refusal comes before any submission
    except OSError as error:
        jobs.send(CannotConfine.because(str(error)) if settings.confine else UserError(str(error)))
        return

    warmth.finder.locations |= warmth.launch.hidden_packages
    os.environ[COURSE_VARIABLE] = warmth.launch.course
    limits.limit_judge(settings)
    install_safeguards()
    jobs.send(os.getpid())
    while True:
        jobs.send(judge(jobs.recv(), nursery, settings))


def _confine(warm: socket.socket, launch: Launch) -> View:
    namespaces.enter_worker()
    warm.send(b"?")
    warm.recv(1)  # the warm process maps this one's users, and then closes its end
    linux.make_mounts_private()
    # A hidden package may be installed as well as lie in the course.
    copies = (location(PathFinder.find_spec(name)) for name in launch.hidden_packages)
    hidden = [*launch.hidden_packages.values(), *filter(None, copies)]
    # Part of the wire format is imported only when a student first uses pandas or torch.
    needed = [*launch.student_packages.values(), Path(boundary.__file__).parent]
    return View.plan(needed, hidden, launch.hidden_paths)
