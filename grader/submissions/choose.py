"""Telling which of a student's files is which of the lab's notebooks, by what is in them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from nbformat import NotebookNode

from grader.errors import UserError
from grader.labs import Lab, LabNotebook
from grader.labs.notebook import role_of
from grader.submissions.folder import Folder
from grader.submissions.names import defines
from grader.submissions.saved import NotGradable, SavedCell, read_cells

# Browsers add the second ending when they save a notebook.
NOTEBOOK_FILE = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)
# The share of a source notebook's features that makes a file plainly or plausibly a copy of it.
_PLAIN, _PLAUSIBLE = 0.7, 0.4

Features = set[tuple[str, str]]


@dataclass(frozen=True)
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
        self.own = {(lab.name, name): _source_features(nb) for name, nb in lab.sources.items()}

    def choose(self, folder: Folder) -> tuple[dict[str, Candidate], list[str]]:
        """The file for each notebook that was handed in, and notes on how it was chosen."""
        paths = [path for path in folder.files if NOTEBOOK_FILE.search(path)]
        paths = [path for path in paths if "-checkpoint." not in path] or paths
        found: dict[str, list[Candidate]] = {}
        problems, unreadable = [], False
        for path in paths:
            try:
                cells = read_cells(path, folder.files[path])
                self._refuse_if_long(path, cells)
            except NotGradable as error:
                problems.append(str(error))
                unreadable = True
                continue
            candidate = Candidate(path, cells)
            lab, name = self._origin(candidate)
            if lab == self.lab.name:
                found.setdefault(name, []).append(candidate)
            elif lab:
                problems.append(f"`{path}` is a notebook of {lab}, not of {self.lab.name}.")
            else:
                problems.append(f"`{path}` is not a notebook of {self.lab.name}.")

        chosen, notes = {}, list(problems)
        for notebook in self.lab.notebooks:
            file, candidates = f"{notebook.name}.ipynb", found.get(notebook.name, [])
            worked = [c for c in candidates if not _is_blank(c, notebook)]
            # The work may well be in the file that we could not use.
            if (unreadable and not worked) or (not candidates and (problems or folder.notes)):
                raise NotGradable(" ".join(problems + folder.notes))
            if not candidates:
                notes.append(f"`{file}` was not handed in, so its exercises count as blank.")
                continue
            best = chosen[notebook.name] = self._only_one(worked or candidates[:1], notebook)
            if best.path != file or len(candidates) > 1:
                notes.append(f"`{best.path}` was graded as `{file}`.")
        if not chosen:
            raise NotGradable("There is no notebook (.ipynb file) of this lab in it.")
        return chosen, notes

    def _refuse_if_long(self, path: str, cells: list[SavedCell]) -> None:
        options, code = self.lab.options, (cell.source for cell in cells if cell.kind == "code")
        for what, count, limit in (
            ("cells", len(cells), options.notebook_cells),
            ("characters of code", sum(map(len, code)), options.code_characters),
        ):
            if count > limit:
                raise NotGradable(f"`{path}` has {count} {what}, and the limit is {limit}.")

    def _only_one(self, candidates: list[Candidate], notebook: LabNotebook) -> Candidate:
        source = self.own[self.lab.name, notebook.name]
        likeness = {c.path: len(c.features & source) for c in candidates}
        # A scratch notebook shares an answer with the lab, but little else.
        first, *others = [c for c in candidates if 2 * likeness[c.path] >= max(likeness.values())]
        if rivals := [c.path for c in others if c.texts != first.texts]:
            listed = " and ".join(f"`{path}`" for path in (first.path, *rivals))
            raise NotGradable(f"{listed} each hold different work. Only one can be graded.")
        return first

    def _origin(self, candidate: Candidate) -> tuple[str, str]:
        """The lab and notebook that a file was begun from, or two empty strings."""
        sources = self.own
        if not any(len(candidate.features & f) > _PLAIN * len(f) for f in sources.values()):
            sources = self._whole_course
        origin = max(sources, key=lambda key: len(candidate.features & sources[key]))
        shared = candidate.features & sources[origin]
        has_answer = any(kind == "defines" for kind, _ in shared)
        return origin if has_answer or len(shared) > _PLAUSIBLE * len(sources[origin]) else ("", "")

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


def _is_blank(candidate: Candidate, notebook: LabNotebook) -> bool:
    return set(candidate.texts) <= {cell.released.strip() for cell in notebook.cells}
