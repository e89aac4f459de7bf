"""A submission made ready to run: its repaired notebooks and its working folder."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from grader.files import Files
from grader.labs import Lab, LabNotebook
from grader.running import Cell, Job
from grader.submissions.choose import NOTEBOOK_FILE, Chooser
from grader.submissions.folder import RECEIPTS, Folder
from grader.submissions.repair import repair
from grader.submissions.saved import SavedCell, read_cells
from grader.submissions.steps import Step


@dataclass(frozen=True, eq=False)
class Work:
    """One repaired notebook."""

    notebook: LabNotebook
    steps: list[Step]
    files: Files
    given_files: frozenset[str]
    all_cells: bool = False

    @property
    def running(self) -> list[Step]:
        return [step for step in self.steps if step.matters or (step.incidental and self.all_cells)]

    def job(self, key: str) -> Job:
        return Job(key, [_cell(step) for step in self.running], self.files, self.given_files)


def students_work(
    chooser: Chooser, folder: Folder, all_cells: bool
) -> tuple[list[Work], list[str]]:
    """Each of the lab's notebooks, and notes on what was repaired. May raise NotGradable."""
    lab = chooser.lab
    chosen, notes = chooser.choose(folder)
    work = []
    for notebook in lab.notebooks:
        found = chosen.get(notebook.name)
        steps, repairs = repair(notebook, found.cells if found else _blank(notebook))
        notes += repairs
        own = _own_files(lab, folder, PurePosixPath(found.path if found else "").parent)
        given = {k: v for k, v in lab.files.items() if not (k in lab.own_files and k in own)}
        work.append(Work(notebook, steps, own | given, frozenset(given), all_cells))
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
    own = {}
    for name, content in folder.files.items():
        path = PurePosixPath(name)
        if path.is_relative_to(home) and name not in RECEIPTS and not NOTEBOOK_FILE.search(name):
            path = path.relative_to(home)
            # Their copy of the course's package may be old or altered, and would come first.
            if path.parts[0].removesuffix(".py") not in lab.options.running.student_packages:
                own[str(path)] = content
    # A file of theirs cannot stand where the lab has a folder, or the other way round.
    folders = {str(parent) for name in lab.files for parent in PurePosixPath(name).parents}
    return {
        name: content
        for name, content in own.items()
        if name not in folders and not any(str(p) in lab.files for p in PurePosixPath(name).parents)
    }


def _cell(step: Step) -> Cell:
    if step.cell is None:
        return Cell(step.source, test=False)
    return Cell(
        step.source,
        test=step.role == "test",
        points=step.cell.points or 0,
        given=step.given,
        model=step.cell.model,
        illustration=step.incidental,
    )
