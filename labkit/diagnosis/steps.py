"""The values that an answer's expressions take, set beside those of the right answers.

The right answers' values are in the sheet's clues, as numbers on a few public inputs.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from labkit.checking.sheet import Case, Sheet
from labkit.diagnosis.edit import Edit
from labkit.diagnosis.sandbox import Run, Sandbox
from labkit.findings import Array

MOST_ENTRIES, MOST_TURNS = 120, 12
TOLERANCE = 2e-5


@dataclass
class Trace:
    """A run, with the value of each small numeric expression on each of its first turns."""

    run: Run
    turns: dict[ast.AST, list[Array]] = field(default_factory=dict)

    @cached_property
    def values(self) -> dict[ast.AST, Array]:
        """One array for each expression. The turns of a loop are stacked, if they differ."""
        values = {}
        for node, (first, *later) in self.turns.items():
            if any(value.shape != first.shape for value in later) or len(later) >= MOST_TURNS:
                continue
            is_steady = all((value == first).all() for value in later)
            values[node] = first if is_steady else np.stack([first, *later])
        return values


def trace(sandbox: Sandbox, case: Case, edits: Sequence[Edit] = ()) -> Trace:
    turns: dict[ast.AST, list[Array]] = {}

    def record(node: ast.AST, value: Any) -> None:
        if len(turns.get(node, ())) <= MOST_TURNS and (array := small_array(value)) is not None:
            turns.setdefault(node, []).append(array)

    return Trace(sandbox.run(case, edits, record), turns)


def small_array(value: Any) -> Array | None:
    """A copy of a real number, array or tensor with few entries."""
    if hasattr(value, "detach") and hasattr(value, "numel"):
        if value.numel() > MOST_ENTRIES or value.is_complex():
            return None
        value = value.detach().numpy()
    if type(value) in (int, float) or isinstance(value, np.ndarray | np.generic):
        array = np.array(value)
        if 0 < array.size <= MOST_ENTRIES and array.dtype.kind in "iuf":
            return array.astype(float)
    return None


def fingerprint(value: Array) -> list[float]:
    """Numbers that two arrays share if they are equal, but for the order of their axes."""
    flat = value.ravel()
    weighted = np.abs(flat + 0.37) @ _weights(value.shape)
    return [flat.size, float(np.sqrt(flat @ flat)), float(weighted)]


@lru_cache(maxsize=256)
def _weights(shape: tuple[int, ...]) -> Array:
    return np.ravel(1 + np.sqrt(np.indices(shape).sum(axis=0)))


@dataclass(frozen=True)
class Step:
    """One expression of a right answer. `values` has its value on each case, by the case's id."""

    name: str
    values: dict[int, Array]
    # Whether right answers add it to something, or take it away.
    is_added: bool = False


@dataclass(frozen=True)
class Steps:
    """The steps that are known for a requirement, on some of its cases."""

    cases: tuple[Case, ...] = ()
    steps: tuple[Step, ...] = ()

    def matches(self, cases: Sequence[Case], traces: Sequence[Trace]) -> dict[ast.AST, int]:
        """The expressions that have a step's value in all the traces, with that step's number."""
        if not (self.steps and traces):
            return {}
        nodes = [node for node in traces[0].values if all(node in t.values for t in traces)]
        equal = np.ones((len(nodes), len(self.steps)), dtype=bool)
        for case, one in zip(cases, traces, strict=True) if nodes else ():
            mine = np.array([fingerprint(one.values[node]) for node in nodes])
            theirs = self._fingerprints[id(case)]
            equal &= (np.abs(mine[:, None] - theirs) <= TOLERANCE * theirs + 1e-9).all(axis=2)
        return {
            node: int(row.argmax()) for node, row in zip(nodes, equal, strict=True) if row.any()
        }

    @cached_property
    def _fingerprints(self) -> dict[int, Array]:
        return {
            id(case): np.array([fingerprint(step.values[id(case)]) for step in self.steps])
            for case in self.cases
        }


def known_steps(sheet: Sheet, requirement: str) -> Steps:
    """Read what `pack_steps` wrote."""
    clue = sheet.clues.get("steps", {}).get(requirement)
    if not clue:
        return Steps()
    cases = tuple(sheet.requirements[requirement].cases[number] for number in clue["cases"])
    columns = [
        _split(numbers, shapes)
        for numbers, shapes in zip(clue["numbers"], clue["shapes"], strict=True)
    ]
    steps = (
        Step(name, dict(zip(map(id, cases), values, strict=True)), number in clue["added"])
        for number, (name, *values) in enumerate(zip(clue["names"], *columns, strict=True))
    )
    return Steps(cases, tuple(steps))


def pack_steps(steps: Steps, all_cases: Sequence[Case]) -> dict[str, Any]:
    """The steps as plain data, in single precision."""
    columns = [[step.values[id(case)] for step in steps.steps] for case in steps.cases]
    return {
        "cases": [list(map(id, all_cases)).index(id(case)) for case in steps.cases],
        "names": [step.name for step in steps.steps],
        "added": [number for number, step in enumerate(steps.steps) if step.is_added],
        "shapes": [[list(value.shape) for value in column] for column in columns],
        "numbers": [
            np.concatenate([value.ravel() for value in column]).round(12).astype(np.float32)
            for column in columns
        ],
    }


def _split(numbers: Array, shapes: list[list[int]]) -> list[Array]:
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])
    pieces = np.split(numbers.astype(float), ends[:-1])
    return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
