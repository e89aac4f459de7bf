"""A student's function, whether it lives in this process or behind the grader's boundary."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from labkit import probes
from labkit.checking.sheet import Case, Sheet
from labkit.findings import NOT_WRITTEN, Finding, show
from labkit.rules import Reading, Unreadable, Values

SHAPE_ERROR = re.compile("broadcast|mismatch|aligned|shape|dimension|with a sequence|must match")
MERELY_NAMES_A_SHAPE = re.compile("^AttributeError|^ValueError: Expected parameter")
OTHER_NAMES = {"mu": "mean", "cov": "sigma", "sigma": "cov", "data": "x"}


@dataclass(frozen=True)
class Attempt:
    """What happened on one case: a reading, or the problem that prevented one."""

    case: Case
    reading: Reading | None
    problem: Finding | None
    wrong_parts: list[str]
    changed: list[str]
    banned: list[str]

    @property
    def right(self) -> bool:
        return self.reading is not None and not self.wrong_parts

    def example(self, part: str = "") -> str:
        """The input, with the student's result beside the right one."""
        inputs = ", ".join(f"{name} = {show(value)}" for name, value in self.case.inputs.items())
        text = f"{self.case.call} with {inputs}"
        if self.reading is None or self.right:
            return text
        return f"{text}: {self.case.rule.contrast(part or self.wrong_parts[0], self.reading)}"


@dataclass(frozen=True)
class Answer:
    function: Any
    sheet: Sheet
    # Whether earlier exercises are replaced by their right results.
    helped: bool = False
    # Notebook variables, with their kinds, to replace by what the student must have meant.
    rebound: tuple[tuple[str, str], ...] = ()

    def beside(self, probe: Callable[..., Any], *arguments: Any) -> Any:
        """Run a probe in the process that holds the function."""
        if remote := getattr(self.function, "_run_beside", None):
            return remote(probe, *arguments)
        return probe(self.function, *arguments)

    def notebook_names(self) -> dict[str, str]:
        return dict(self.beside(probes.notebook_names))

    def trial(self, case: Case) -> probes.Trial:
        meant = {name: _meant(name, kind, case) for name, kind in self.rebound}
        return {
            "name": self.sheet.name,
            "call": case.call,
            "inputs": case.inputs,
            "tensors": self.sheet.tensors,
            "names": {name: value for name, value in meant.items() if value is not None},
            "given": case.given if self.helped else {},
            "banned": list(self.sheet.banned),
        }

    def attempt(self, cases: Sequence[Case]) -> list[Attempt]:
        observations = self.beside(probes.observe, [self.trial(case) for case in cases])
        return [attempt_from(case, seen) for case, seen in zip(cases, observations, strict=True)]

    def with_rows(self, case: Case, rows: Any) -> Case:
        """The case cut down, or built up, to the given rows."""
        assert isinstance(case.rule, Values)
        expected = {name: value[rows] for name, value in case.rule.expected.items()}
        inputs = case.inputs | {self.sheet.rows: case.inputs[self.sheet.rows][rows]}
        return replace(case, inputs=inputs, rule=replace(case.rule, expected=expected))


def attempt_from(case: Case, seen: dict[str, Any]) -> Attempt:
    """Judge one of `probes.observe`'s observations."""
    reading, problem, wrong = None, None, []
    if "error" in seen:
        problem = _error_finding(seen["error"], seen["line"])
    else:
        try:
            with np.errstate(all="ignore"):
                reading = case.rule.read(seen["output"])
                wrong = case.rule.wrong_parts(reading)
        except Unreadable as unreadable:
            problem = unreadable.finding
    return Attempt(case, reading, problem, wrong, seen.get("changed", []), seen.get("banned", []))


def _error_finding(error: str, line: str) -> Finding:
    if error.startswith("NotImplementedError") and (not line or "NotImplementedError" in line):
        return NOT_WRITTEN
    place = f" at `{line}`" if line else ""
    message = f"Your code stops{place} with {' '.join(error.split()).rstrip('.: ')}."
    if SHAPE_ERROR.search(error) and not MERELY_NAMES_A_SHAPE.search(error):
        message += " Write down the shape of each array there; `*` is elementwise, `@` is not."
    return Finding("raises", message)


def _meant(name: str, kind: str, case: Case) -> Any:
    """The input or size that a notebook variable stands for, going by its name; or None."""
    inputs = {key.lower(): value for key, value in case.inputs.items()}
    if kind == "missing" and name not in case.inputs and name.lower() not in ("n", "d"):
        return None
    name = name.lower()
    for key in (name, OTHER_NAMES.get(name)):
        if key in inputs:
            return inputs[key]
    arrays = [value for value in inputs.values() if getattr(value, "ndim", 0)]
    if arrays and (kind == "count" or name in ("n", "d")):
        counts_rows = name.startswith("n") and not re.search("dim|feat|col", name)
        return arrays[0].shape[0 if counts_rows else -1]
    return None
