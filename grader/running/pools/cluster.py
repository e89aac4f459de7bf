"""Judges on the workers of a Dask cluster. A job carries its files, so they share no disk."""

import logging
import queue
import socket
import threading
import uuid
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from grader.errors import UserError
from grader.running.jobs import Job, Result
from grader.running.packages import course_code, reference_version
from grader.running.pools.local import Judges
from grader.running.settings import Settings

CONNECT_SECONDS = 15
WORKER_SECONDS = 600  # a batch system may take a while to start the first worker


class ClusterPool:
    def __init__(self, settings: Settings, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UserError(
                'A scheduler needs Dask: in the project\'s folder, pip install ".[cluster]"'
            ) from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {address}: {error}") from None
        code = tuple(course_code(settings).items())
        self._course = _CourseParcel(settings, reference_version(settings), code)

    def run(self, jobs: Iterable[Job]) -> Iterator[Result]:
        jobs = iter(jobs)
        pending: dict[Any, str] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        checked = False
        while True:
            for job in islice(jobs, max(0, 3 * self._threads() - len(pending))):
                checked = checked or self._check_workers()
                key = f"submission-{uuid.uuid4()}"
                future = self._client.submit(_judge, _Parcel(job), self._course, key=key)
                pending[future] = job.key
                future.add_done_callback(finished.put)
            if not pending:
                return
            try:
                future = finished.get(timeout=1)
            except queue.Empty:
                continue  # workers may have come or gone
            yield _result(future, pending.pop(future))

    def close(self) -> None:
        from distributed.utils import silence_logging_cmgr

        # Closing a client that has lost its scheduler logs a long traceback of no use to anyone.
        with silence_logging_cmgr(logging.CRITICAL):
            self._client.close()

    def _threads(self) -> int:
        try:
            if not (threads := self._client.nthreads()):
                self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise UserError(f"The cluster has had no worker for {WORKER_SECONDS} s.") from None
        except OSError as error:
            raise UserError(f"The Dask scheduler was lost: {error}") from None
        return max(1, sum(threads.values()))

    def _check_workers(self) -> bool:
        for worker, reply in self._client.run(_check, self._course, on_error="return").items():
            if isinstance(reply, UserError):
                raise type(reply)(f"Worker {worker}: {reply}")
            if isinstance(reply, ImportError):
                raise UserError(f"Worker {worker} does not have this project installed: {reply}")
        return True


def _result(future: Any, key: str) -> Result:
    try:
        return future.result()
    except Exception as error:
        return Result(key, fault=f"The cluster could not run it: {type(error).__name__}: {error}")


class _Parcel:
    """Keeps Dask from searching a job for futures and keys."""

    def __init__(self, job: Job) -> None:
        self.job = job


@dataclass(frozen=True)
class _CourseParcel:
    """What a worker needs of the course. Equal ones share their judges."""

    settings: Settings
    version: str
    code: tuple[tuple[str, bytes], ...]


# The rest runs on a worker, whose threads share the judges of the courses that they last served.

_lock = threading.Lock()


class _Served:
    """A course's judges, which end once neither the cache nor a running job holds this."""

    def __init__(self, course: _CourseParcel) -> None:
        self.judges = Judges(course.settings, dict(course.code))
        close = weakref.finalize(self, self.judges.close)
        if (own := reference_version(course.settings, self.judges.copy)) != course.version:
            close()
            raise UserError(
                f"{socket.gethostname()} has another version of the course's packages ({own}, not "
                f"{course.version}). Install the same version there, and restart its workers."
            )


_recently_served = lru_cache(maxsize=2)(_Served)


def _serve(course: _CourseParcel) -> _Served:
    with _lock:
        return _recently_served(course)


def _check(course: _CourseParcel) -> None:
    served = _serve(course)
    served.judges.check()


def _judge(parcel: _Parcel, course: _CourseParcel) -> Result:
    served = _serve(course)
    return served.judges.judge(parcel.job)
