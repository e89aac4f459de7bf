"""Run a submission in a confined process, and judge it from a trusted one."""

from grader.running.jobs import Cell, CellResult, Finding, Job, Result
from grader.running.packages import reference_version
from grader.running.settings import Settings

__all__ = ["Cell", "CellResult", "Finding", "Job", "Result", "Settings", "reference_version"]
