"""Judges on the workers of a Dask cluster. A job carries its files, so they share no disk."""

import atexit
import logging
import queue
import socket
import threading
import uuid
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from grader.errors import UserError
from grader.running.jobs import Job, Result
from grader.running.packages import reference_version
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
        self._course = (settings, reference_version(settings))

    def run(self, jobs: Iterable[Job]) -> Iterator[Result]:
        jobs = iter(jobs)
        pending: dict[Any, str] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        checked = False
        while True:
            for job in islice(jobs, max(0, 3 * self._threads() - len(pending))):
                checked = checked or self._check_workers()
                key = f"submission-{uuid.uuid4()}"
                future = self._client.submit(_judge, _Parcel(job), *self._course, key=key)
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
        for worker, reply in self._client.run(_check, *self._course, on_error="return").items():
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


# The rest runs on a worker, whose threads share the judges of the course that they last served.

_lock = threading.Lock()
_judges: dict[tuple[Settings, str], Judges] = {}


def _judges_for(settings: Settings, version: str) -> Judges:
    if (own := reference_version(settings)) != version:
        raise UserError(
            f"{socket.gethostname()} has another version of the course's packages ({own}, not "
            f"{version}). Install the same version there, and restart its workers."
        )
    with _lock:
        if (settings, version) not in _judges:
            _judges[settings, version] = Judges(settings)
            atexit.register(_judges[settings, version].close)
        return _judges[settings, version]


def _check(settings: Settings, version: str) -> None:
    _judges_for(settings, version).check()


def _judge(parcel: _Parcel, settings: Settings, version: str) -> Result:
    return _judges_for(settings, version).judge(parcel.job)
