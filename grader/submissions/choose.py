"""Telling which of a student's files is which of the lab's notebooks, by what is in them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from nbformat import NotebookNode

from grader.errors import UserError
from grader.files import Files
from grader.labs import Lab, LabNotebook
from grader.labs.notebook import role_of
from grader.submissions.folder import RECEIPTS, Folder
from grader.submissions.match import answer_names
from grader.submissions.names import defines
from grader.submissions.repair import unpacks
from grader.submissions.saved import NOTEBOOK_FILE, NotGradable, SavedCell, is_notebook, read_cells
from grader.submissions.unpacking import REFUSAL

_NOT_WORK = {*RECEIPTS, REFUSAL, "README.md", "requirements.txt", "pyproject.toml"}
# The share of a source notebook's features that makes a file plainly or plausibly a copy of it.
_PLAIN, _PLAUSIBLE = 0.7, 0.4

Features = set[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Candidate:
    path: str
    cells: list[SavedCell]

    @cached_property
    def features(self) -> Features:
        return _features((cell.source, cell.grade_id, cell.kind == "code") for cell in self.cells)

    @cached_property
    def texts(self) -> list[str]:
        return [cell.source.strip() for cell in self.cells if cell.source.strip()]


class Chooser:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    @cached_property
    def own(self) -> dict[tuple[str, str], Features]:
        return {(self.lab.name, n): _source_features(nb) for n, nb in self.lab.sources.items()}

    def choose(self, folder: Folder) -> tuple[dict[str, Candidate], list[str]]:
        """The file for each notebook that was handed in, and notes on how it was chosen."""
        found, unreadable, unknown, others = self._sort(folder.files)
        problems = unreadable + unknown + others
        chosen, notes = {}, list(problems)
        for notebook in self.lab.notebooks:
            file, candidates = f"{notebook.name}.ipynb", found.get(notebook.name, [])
            worked = [c for c in candidates if not _is_unanswered(c, notebook)]
            # The work may well be in the file that we could not use.
            if (unreadable and not worked) or (not candidates and (problems or folder.notes)):
                raise NotGradable(" ".join(problems + folder.notes))
            if not candidates:
                notes.append(f"`{file}` was not handed in, so its exercises count as blank.")
                continue
            worked = worked or [c for c in candidates if _own_cells(c, notebook)]
            best = chosen[notebook.name] = self._only_one(worked or candidates[:1], notebook)
            standalone = f"{self.lab.name}.ipynb", f"{self.lab.name}-{file}"
            if best.path not in (file, *standalone) or len(candidates) > 1:
                notes.append(f"`{best.path}` was graded as `{file}`.")
        if not chosen:
            raise NotGradable("There is no notebook (.ipynb file) of this lab in it.")
        rest = [path for path, content in folder.files.items() if not is_notebook(path, content)]
        self._refuse_if_elsewhere(chosen, unknown + folder.notes, rest)
        return chosen, notes

    def answered(self, files: Files) -> set[str]:
        """The answer cells that any notebook among `files` has filled in."""
        return {
            key
            for name, candidates in self._sort(files)[0].items()
            for notebook in self.lab.notebooks
            for candidate in (candidates if notebook.name == name else [])
            for key in _answered(candidate, notebook)
        }

    def _sort(
        self, files: Files
    ) -> tuple[dict[str, list[Candidate]], list[str], list[str], list[str]]:
        """This lab's notebooks, and sentences on the unreadable, the unknown and other labs'."""
        paths = [path for path, content in files.items() if is_notebook(path, content)]
        found: dict[str, list[Candidate]] = {}
        unreadable, unknown, others = [], [], []
        for path in [path for path in paths if "-checkpoint." not in path] or paths:
            try:
                candidate = Candidate(path, read_cells(path, files[path]))
                self._refuse_if_long(path, candidate.cells)
            except NotGradable as error:
                # What was once a notebook with cells may be later work than any that is whole.
                if b'"cell_type"' in files[path]:
                    raise
                unreadable.append(str(error))
                continue
            lab, name = self._origin(candidate)
            if lab == self.lab.name:
                found.setdefault(name, []).append(candidate)
            elif lab:
                others.append(f"`{path}` is a notebook of {lab}, not of {self.lab.name}.")
            else:
                unknown.append(f"`{path}` is not a notebook of {self.lab.name}.")
        return found, unreadable, unknown, others

    def _refuse_if_elsewhere(
        self, chosen: dict[str, Candidate], unused: list[str], rest: list[str]
    ) -> None:
        """A blank notebook earns 0 only if all that is beside it came with the lab."""
        lab = self.lab
        if lab.own_files or not all(
            _is_unanswered(chosen[nb.name], nb) and any(c.role == "answer" for c in nb.cells)
            for nb in lab.notebooks
            if nb.name in chosen
        ):
            return
        given = _NOT_WORK | {PurePosixPath(name).name for name in lab.files}
        given |= {*lab.options.running.student_packages}
        unused = unused + [
            f"`{path}` is not a notebook." for path in rest if given.isdisjoint(path.split("/"))
        ]
        if unused:
            blank = next(iter(chosen.values())).path
            raise NotGradable(
                f"`{blank}` has no answers in it, and they may be in a file that cannot be "
                f"graded: {' '.join(unused[:3])}"
            )

    def _refuse_if_long(self, path: str, cells: list[SavedCell]) -> None:
        options = self.lab.options
        code = (cell.source for cell in cells if cell.kind == "code" and not unpacks(cell))
        for what, count, limit in (
            ("cells", len(cells), options.notebook_cells),
            ("characters of code", sum(map(len, code)), options.code_characters),
        ):
            if count > limit:
                raise NotGradable(f"`{path}` has {count} {what}, and the limit is {limit}.")

    def _only_one(self, candidates: list[Candidate], notebook: LabNotebook) -> Candidate:
        source = self.own[self.lab.name, notebook.name]
        likeness = {c.path: len(c.features & source) for c in candidates}
        copies = [c for c in candidates if 2 * likeness[c.path] >= max(likeness.values())]
        first = copies[0]
        # A scratch notebook shares little with the lab, and answers nothing that the copy does not.
        if rivals := [
            c.path
            for c in candidates
            if c.texts != first.texts
            and (c in copies or _answered(c, notebook) - _answered(first, notebook))
        ]:
            listed = " and ".join(f"`{path}`" for path in (first.path, *rivals))
            raise NotGradable(f"{listed} each hold different work. Only one can be graded.")
        return first

    def _origin(self, candidate: Candidate) -> tuple[str, str]:
        """The lab and notebook that a file was begun from, or two empty strings."""
        sources = self.own
        if not any(len(candidate.features & f) > _PLAIN * len(f) for f in sources.values()):
            sources = self._whole_course
        stem = NOTEBOOK_FILE.sub("", PurePosixPath(candidate.path).name)
        origin = max(sources, key=lambda k: (len(candidate.features & sources[k]), k[1] == stem))
        shared = candidate.features & sources[origin]
        telling = any(kind == "defines" or origin[1] == stem for kind, _ in shared)
        return origin if telling or len(shared) > _PLAUSIBLE * len(sources[origin]) else ("", "")

    @cached_property
    def _whole_course(self) -> dict[tuple[str, str], Features]:
        sources = dict(self.own)
        for name in self.lab.course.labs():
            try:
                notebooks = Lab(self.lab.course, name).sources
            except UserError:
                continue  # A broken draft of another lab must not stop this one.
            sources |= {(name, n): _source_features(nb) for n, nb in notebooks.items()}
        return sources


def _source_features(notebook: NotebookNode) -> Features:
    return _features(
        (
            cell.source,
            cell.metadata.get("nbgrader", {}).get("grade_id", ""),
            cell.cell_type == "code" and role_of(cell) == "answer",
        )
        for cell in notebook.cells
    )


def _features(cells: Iterable[tuple[str, str, bool]]) -> Features:
    features = set()
    for source, grade_id, may_answer in cells:
        features |= {("text", source.strip()), ("id", grade_id)}
        if may_answer:
            features |= {("defines", name) for name in defines(source)}
    return {(kind, value) for kind, value in features if value}


def _own_cells(candidate: Candidate, notebook: LabNotebook) -> list[SavedCell]:
    released = {"", *(cell.released.strip() for cell in notebook.cells)}
    return [cell for cell in candidate.cells if cell.source.strip() not in released]


def _answered(candidate: Candidate, notebook: LabNotebook) -> set[str]:
    own = _features(
        (c.source, c.grade_id, c.kind == "code") for c in _own_cells(candidate, notebook)
    )
    return {
        notebook.key(cell)
        for cell in notebook.cells
        if cell.role == "answer"
        if ("id", cell.grade_id) in own or any(("defines", n) in own for n in answer_names(cell))
    }


def _is_unanswered(candidate: Candidate, notebook: LabNotebook) -> bool:
    """Whether it surely has no answers, which without labels means that every stub is there."""
    stubs = Counter(cell.released.strip() for cell in notebook.cells if cell.role == "answer")
    return not _answered(candidate, notebook) and stubs <= Counter(
        c.source.strip() for c in candidate.cells
    )
