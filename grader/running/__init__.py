"""Run a submission in a confined process, and judge it from a trusted one."""

from grader.running.confinement import CannotConfine
from grader.running.jobs import NOT_LOADED, Cell, CellResult, Explanation, Job, Result, Retry
from grader.running.packages import reference_version
from grader.running.pools.pool import Pool, run_jobs
from grader.running.settings import Settings

__all__ = [
    "NOT_LOADED",
    "CannotConfine",
    "Cell",
    "CellResult",
    "Explanation",
    "Job",
    "Pool",
    "Result",
    "Retry",
    "Settings",
    "reference_version",
    "run_jobs",
]
