"""A submission made ready to run: its repaired notebooks and its working folder."""

import re
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import PurePosixPath

from grader.files import Files
from grader.labs import Lab, LabNotebook
from grader.running import Job, Retry
from grader.submissions.choose import NOTEBOOK_FILE, Chooser
from grader.submissions.folder import RECEIPTS, Folder
from grader.submissions.names import imported_packages
from grader.submissions.repair import repair
from grader.submissions.retries import retries
from grader.submissions.saved import SavedCell, get, get_text, read_cells
from grader.submissions.steps import RebuiltCell

_PASSES = re.compile(r"\b(\w+)`? passes\b")


@dataclass(frozen=True, eq=False)
class Work:
    """One repaired notebook."""

    notebook: LabNotebook
    steps: list[RebuiltCell]
    files: Files
    given_files: frozenset[str]
    all_cells: bool = False
    retries: list[Retry] = field(default_factory=list)

    @property
    def running(self) -> list[RebuiltCell]:
        return [step for step in self.steps if step.matters or (step.incidental and self.all_cells)]

    def job(self, key: str) -> Job:
        cells = [step.to_run() for step in self.running]
        return Job(key, cells, self.files, self.given_files, self.retries, self._passed_at_home())

    def _passed_at_home(self) -> frozenset[str]:
        outputs = (output for step in self.steps if step.saved for output in step.saved.outputs)
        texts = (get_text(get(output, "data", dict), "text/plain") for output in outputs)
        return frozenset(name for text in texts for name in _PASSES.findall(text))


def students_work(
    chooser: Chooser, folder: Folder, all_cells: bool
) -> tuple[list[Work], list[str]]:
    """Each of the lab's notebooks, and notes on what was repaired. May raise NotGradable."""
    lab = chooser.lab
    chosen, notes = chooser.choose(folder)
    work = []
    for notebook in lab.notebooks:
        found = chosen.get(notebook.name)
        cells = found.cells if found else _blank(notebook)
        steps, repairs = repair(notebook, cells)
        notes += repairs
        own = _own_files(lab, folder, PurePosixPath(found.path if found else "").parent)
        given = {k: v for k, v in lab.files.items() if not (k in lab.own_files and k in own)}
        work.append(
            Work(notebook, steps, own | given, frozenset(given), all_cells, retries(steps, cells))
        )
    return work, list(dict.fromkeys(folder.notes + notes))


def model_work(lab: Lab, notebook: LabNotebook) -> Work:
    """The model answer, as if a student had handed it in."""
    models = {cell.node.id: cell.model for cell in notebook.cells}
    cells = [replace(c, source=models.get(c.id) or c.source) for c in _blank(notebook)]
    steps, _ = repair(notebook, cells)
    return Work(notebook, steps, lab.files, frozenset(lab.files))


def _blank(notebook: LabNotebook) -> list[SavedCell]:
    return read_cells(notebook.name, notebook.released)


def _own_files(lab: Lab, folder: Folder, home: PurePosixPath) -> Files:
    """The student's files in and below their notebook's folder."""
    # Their copy of the course's package, or of a library that tests import, would come first.
    tests = (cell for notebook in lab.notebooks for cell in notebook.cells if cell.role == "test")
    imported = {package for cell in tests for package in imported_packages(cell.node["source"])}
    libraries = imported - {
        *lab.options.running.hidden_packages,
        *(PurePosixPath(n).stem for n in lab.files),
    }
    own = {}
    for name, content in folder.files.items():
        path = PurePosixPath(name)
        if path.is_relative_to(home) and name not in RECEIPTS and not NOTEBOOK_FILE.search(name):
            path = path.relative_to(home)
            module = path.parts[0].removesuffix(".py")
            shadows = module in libraries and (spec := find_spec(module)) and spec.origin
            if not (shadows or module in lab.options.running.student_packages):
                own[str(path)] = content
    # A file of theirs cannot stand where the lab has a folder, or the other way round.
    folders = {str(parent) for name in lab.files for parent in PurePosixPath(name).parents}
    return {
        name: content
        for name, content in own.items()
        if name not in folders and not any(str(p) in lab.files for p in PurePosixPath(name).parents)
    }
