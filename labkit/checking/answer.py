"""A student's function, whether it lives in this process or behind the grader's boundary."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from labkit.checking.sheet import Case, Sheet
from labkit.findings import NOT_WRITTEN, Finding
from labkit.probes.calls import Trial, observe
from labkit.probes.interface import probed
from labkit.probes.notebook import notebook_names
from labkit.probes.stand_ins import Ask
from labkit.rules import Reading, Unreadable, Values

OTHER_NAMES = {"mu": "mean", "cov": "sigma", "sigma": "cov", "data": "x"}


@dataclass(frozen=True)
class Raised:
    """An exception, with the student's own frames as (function, line number, line)."""

    type: str
    text: str
    frames: list[tuple[str, int, str]]

    @property
    def line(self) -> str:
        return self.frames[-1][2] if self.frames else ""


@dataclass(frozen=True)
class Attempt:
    """What happened on one case: a reading, or the problem that prevented one."""

    case: Case
    reading: Reading | None
    problem: Finding | None
    wrong_parts: list[str]
    changed: list[str]
    banned: list[str]
    printed: str = ""
    error: Raised | None = None
    output: Any = None

    @property
    def right(self) -> bool:
        return self.reading is not None and not self.wrong_parts


@dataclass(frozen=True, eq=False)
class Answer:
    function: Any
    sheet: Sheet
    # The earlier exercises that a right version answers for, and the way to reach it.
    stand_ins: dict[str, dict[str, Any]] = field(default_factory=dict)
    ask: Ask | None = None
    # Notebook variables, with their kinds, to replace by what the student must have meant.
    rebound: tuple[tuple[str, str], ...] = ()

    @property
    def helped(self) -> bool:
        return bool(self.stand_ins)

    def run_probe(self, probe: Callable[..., Any], *arguments: Any) -> Any:
        return probed(self.function).run_probe(probe, *arguments)

    def notebook_names(self) -> dict[str, str]:
        return dict(self.run_probe(notebook_names))

    def trial(self, case: Case) -> Trial:
        meant = {name: _meant(name, kind, case) for name, kind in self.rebound}
        return {
            "name": self.sheet.name,
            "call": case.call,
            "inputs": case.inputs,
            "tensors": self.sheet.tensors,
            "names": {name: value for name, value in meant.items() if value is not None},
            "stand_ins": self.stand_ins,
            "ask": self.ask,
            "banned": list(self.sheet.banned),
        }

    def attempt(self, cases: Sequence[Case]) -> list[Attempt]:
        observations = self.run_probe(observe, [self.trial(case) for case in cases])
        return [attempt_from(case, seen) for case, seen in zip(cases, observations, strict=True)]

    def with_rows(self, case: Case, rows: Any) -> Case:
        """The case cut down, or built up, to the given rows."""
        assert isinstance(case.rule, Values)
        expected = {name: value[rows] for name, value in case.rule.expected.items()}
        inputs = case.inputs | {self.sheet.rows: case.inputs[self.sheet.rows][rows]}
        return replace(case, inputs=inputs, rule=replace(case.rule, expected=expected))


def attempt_from(case: Case, seen: dict[str, Any]) -> Attempt:
    """Judge one of `observe`'s observations."""
    reading, problem, wrong = None, None, []
    error = Raised(**seen["error"]) if "error" in seen else None
    if error:
        problem = _error_finding(error)
    else:
        try:
            with np.errstate(all="ignore"):
                reading = case.rule.read(seen["output"])
                wrong = case.rule.wrong_parts(reading)
        except Unreadable as unreadable:
            problem = unreadable.finding
    changed, banned = seen.get("changed", []), seen.get("banned", [])
    printed, output = seen.get("printed", ""), seen.get("output")
    return Attempt(case, reading, problem, wrong, changed, banned, printed, error, output)


def _error_finding(error: Raised) -> Finding:
    line = error.line
    if error.type == "NotImplementedError" and (not line or "NotImplementedError" in line):
        owner, _, method = error.frames[-1][0].partition(".") if error.frames else ("", "", "")
        if method.isidentifier():
            message = NOT_WRITTEN.message.replace("Not", f"`{owner}.{method}` is not", 1)
            return replace(NOT_WRITTEN, message=message)
        return NOT_WRITTEN
    place = f" at `{line}`" if line else ""
    what = " ".join(f"{error.type}: {error.text}".split()).rstrip(".: ")
    return Finding("raises", f"Your code stops{place} with {what}.")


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
