"""Make nbgrader's Validate say what `check_all` says.

Validate runs the notebook and looks at its test cells. A released test cell holds only a comment,
so it would always pass, but it fails if anything goes to standard error while it runs.
"""

import contextlib
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labkit.notebook.folder import Unusable, sheets_of
from labkit.notebook.selfcheck import report_in
from labkit.probes.notebook import Namespace
from labkit.reports import Report, summary


class Validation:
    def __init__(self, notebook: Namespace) -> None:
        self._notebook = notebook
        # Test cells can have the same text, so one is known by how often that text has run.
        self._runs: Counter[str] = Counter()
        self._tests = [list(_tests_in(path)) for path in sorted(Path.cwd().glob("*.ipynb"))]
        self._reports: dict[str, Report | None] = {}

    def after_cell(self, result: Any) -> None:
        source = result.info.raw_cell.strip()
        self._runs[source] += 1
        candidates = []
        for tests in self._tests:
            alike = [(exercise, name) for text, exercise, name in tests if text == source]
            candidates += alike[self._runs[source] - 1 : self._runs[source]]
        if not candidates:
            self._reports.clear()
        elif complaint := self._complaint(candidates):
            print(complaint, file=sys.stderr, flush=True)

    def _complaint(self, candidates: list[tuple[str, str]]) -> str:
        try:
            sheets = sheets_of(self._notebook)
        except Unusable as advice:
            return str(advice)
        exercise, name = next((test for test in candidates if test[0] in sheets), ("", ""))
        if not exercise:
            return ""
        if exercise not in self._reports:
            self._reports[exercise] = report_in(self._notebook, exercise, sheets)
        report = self._reports[exercise]
        # A test cell that is not named after a requirement stands for the whole exercise.
        outcome = (
            report.outcomes.get(name.removeprefix(f"{exercise}-")) if report is not None else None
        )
        if outcome.met if outcome else report:
            return ""
        return summary({exercise: report}).body()


def _tests_in(path: Path) -> Iterator[tuple[str, str, str]]:
    """For each test cell: its text, the id of the answer cell above it, and its own id."""
    exercise = ""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        for cell in json.loads(path.read_bytes())["cells"]:
            about = cell["metadata"].get("nbgrader", {})
            if about.get("solution") and cell["cell_type"] == "code":
                exercise = about["grade_id"]
            elif about.get("grade") and cell["cell_type"] == "code":
                yield "".join(cell["source"]).strip(), exercise, about["grade_id"]
