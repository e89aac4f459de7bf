"""Write the self-check's numbers beside a lab's notebook, for the exercises that it tests."""

import dataclasses
import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from labkit.checking import storage
from labkit.checking.sheet import Sheet
from lib.rubrics.kit.audit import audit, blaming
from lib.rubrics.kit.exercise import Exercise

_TEST = re.compile(
    r"""^[^#\n]*?(\w+)\.require\(\s*[\w.]+\s*(?:,\s*(?:requirement=)?["'](.+?)["'])?""",
    re.MULTILINE,
)


def publish(exercises: dict[str, Exercise], folder: Path) -> None:
    """`exercises` are the rubric's, by the names that its tests use. Raises ValueError."""
    sheets, last_number = {}, 0
    for name, requirements in tested(folder).items():
        if name not in exercises:
            raise ValueError(f"{folder.name} has a test of {name}, but its rubric has no {name}.")
        with blaming(exercise := exercises[name]):
            if 0 < exercise.number < last_number:
                raise ValueError(f"the notebook has it after number {last_number}. Mend `number`.")
            last_number = max(last_number, exercise.number)
            audit(exercise, _as_students_load_it(exercise.public))
            sheets[exercise.name] = _cut_down(exercise.public, requirements)
    with suppress(FileNotFoundError, ValueError):
        if _same(storage.load(folder), sheets):
            return
    storage.save(sheets, folder)


def tested(folder: Path) -> dict[str, list[str]]:
    """The exercises that the lab's test cells call, in order, each with its requirements."""
    found: dict[str, list[str]] = {}
    for notebook in sorted(folder.glob("[!.]*.ipynb")):
        for cell in json.loads(notebook.read_bytes())["cells"]:
            if cell["metadata"].get("nbgrader", {}).get("grade") and cell["cell_type"] == "code":
                for name, requirement in _TEST.findall("".join(cell["source"])):
                    found.setdefault(name, []).append(requirement or "right")
    return found


def _as_students_load_it(sheet: Sheet) -> Sheet:
    with tempfile.TemporaryDirectory() as scratch:
        storage.save({sheet.name: sheet}, Path(scratch))
        return storage.load(Path(scratch))[sheet.name]


def _cut_down(sheet: Sheet, names: list[str]) -> Sheet:
    """The sheet with just these requirements, and those that they need."""
    if unknown := set(names) - sheet.requirements.keys():
        known = ", ".join(map(repr, sheet.requirements))
        raise ValueError(f"the notebook tests {min(unknown)!r}, but the rubric has only {known}.")
    wanted = set(names)
    for name, requirement in reversed(sheet.requirements.items()):
        wanted.update(requirement.needs if name in wanted else ())
    kept = {name: each for name, each in sheet.requirements.items() if name in wanted}
    return dataclasses.replace(sheet, requirements=kept)


def _same(old: Any, new: Any) -> bool:
    """Equal, but for the last digits, which differ from one processor to the next."""
    if dataclasses.is_dataclass(new):
        return type(old) is type(new) and _same(vars(old), vars(new))
    if isinstance(new, dict):
        return _same(list(old.items()), list(new.items())) if isinstance(old, dict) else False
    if isinstance(new, list | tuple):
        return type(old) is type(new) and len(old) == len(new) and all(map(_same, old, new))
    if isinstance(new, np.ndarray | float) and isinstance(old, np.ndarray | float):
        alike = np.shape(old) == np.shape(new)
        return alike and np.allclose(old, new, rtol=1e-7, atol=1e-9, equal_nan=True)
    return not isinstance(old, np.ndarray) and not isinstance(new, np.ndarray) and old == new
