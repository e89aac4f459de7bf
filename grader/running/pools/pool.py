"""The way in: jobs to results, wherever they run."""

from collections.abc import Iterable, Iterator
from typing import Self

from grader.running.jobs import Job, Result
from grader.running.pools.cluster import ClusterPool
from grader.running.pools.local import LocalPool
from grader.running.settings import Settings


class Pool:
    """Starts warming at once, so make it before other slow work."""

    def __init__(
        self, settings: Settings, workers: int | None = None, scheduler: str | None = None
    ) -> None:
        self._pool = ClusterPool(settings, scheduler) if scheduler else LocalPool(settings, workers)

    def run(self, jobs: Iterable[Job]) -> Iterator[Result]:
        """Results in any order. Jobs are drawn in the calling thread, a few ahead of the work.

        Raises CannotConfine before any job has run.
        """
        return self._pool.run(jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()


def run_jobs(
    jobs: Iterable[Job],
    settings: Settings,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Result]:
    with Pool(settings, workers, scheduler) as pool:
        yield from pool.run(jobs)
