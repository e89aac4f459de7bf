"""One description of an exercise, from which its self-check and its hidden tests both come."""

import copy
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
from numpy.random import Generator

from labkit.checking.answer import Answer
from labkit.checking.sheet import Case, Requirement, Sheet, Signature
from labkit.findings import Finding
from labkit.rules import Rule, Satisfies, Values
from lib.rubrics.kit import marking
from lib.rubrics.kit.clues import clues
from lib.rubrics.kit.specimens import RUBRICS, Mistake, cell_source, define, free_names

PUBLIC_SEED, HIDDEN_SEED = 1, 271_828_182_845


@dataclass(frozen=True)
class Call:
    """One call of the student's function, with its arguments in order.

    By default the result must equal the reference's. `rule` asks for something else, and
    `expression` calls the function in another way, such as `Model(df).log_prob(x)`.
    `blame` is what a failure means, for inputs that are built to expose one weakness.
    """

    inputs: dict[str, Any]
    rule: Rule | None = None
    expression: str = ""
    blame: Finding | None = None
    # Accepted and not needed: any call of an earlier exercise is allowed for.
    given: Any = None


# Makes the calls from a random generator. A plain dict of arguments will do for a call.
Calls = Callable[[Generator], Iterable[Call | dict[str, Any]]]


@dataclass(frozen=True)
class Marks:
    """A requirement: one test cell in the notebook. Its calls run from small to large.

    `parts` limits it to some of the returned values, and `needs` names requirements that must
    be met first. With `speed_up`, its one call is timed against a loop.
    """

    title: str
    calls: Calls
    needs: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    speed_up: float = 0.0


@dataclass(frozen=True, eq=False)
class Exercise:
    """An exercise. A name, a `reference` and `inputs` are enough; see docs/rubrics.md."""

    name: str
    marks: dict[str, Marks] = field(default_factory=dict)
    # Differently written right answers, as a student would write them.
    answers: tuple[Callable[..., Any], ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    # From the gentlest to the strongest. Students get these, so none is the whole answer.
    hints: tuple[str, ...] = ()
    # Takes a call's inputs, as numpy arrays. Not needed if every call has its own rule.
    reference: Callable[..., Any] | None = None
    returns: tuple[str, ...] = ("result",)
    tolerance: float = 1e-4
    tensors: bool = False
    # Modules (`scipy.stats`), functions (`numpy.cov`), or bare names in any library.
    banned: tuple[str, ...] = ()
    # The input that has one row for each entry of the result; needed for timing.
    rows: str = ""
    # Accepted and not needed, like `Call.given`.
    builds_on: Any = None
    # Short for a first requirement called "right", with these calls.
    inputs: Calls | None = None
    # Its place in the notebook. An exercise with a higher number never counts as an earlier one.
    number: int = 0
    # For the diagnosis: what to call some pieces of the first right answer, with their text.
    steps: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.inputs:
            marks = {"right": Marks("right values", self.inputs)} | self.marks
            object.__setattr__(self, "marks", marks)
        for name in ("answers", "mistakes", "hints", "returns", "banned"):
            # `("one")` without its comma is no tuple.
            if not isinstance(value := getattr(self, name), tuple | list):
                object.__setattr__(self, name, (value,))
        if not self.marks:
            raise ValueError(f"{self.name} needs `inputs` or `marks`.")
        above: set[str] = set()
        for name, requirement in self.marks.items():
            if unknown := set(requirement.needs) - above:
                raise ValueError(f"{self.name}: {name!r} needs {min(unknown)!r}, not listed above.")
            if requirement.speed_up and not self.rows:
                raise ValueError(f"{self.name}: {name!r} is timed, so the exercise needs `rows`.")
            above.add(name)

    @property
    def earlier(self) -> list["Exercise"]:
        """The exercises of its lab whose faults cost this one nothing."""
        for name, module in list(sys.modules.items()):
            is_lab = name.startswith(RUBRICS) and "." not in name.removeprefix(RUBRICS)
            if is_lab and self in (lab := exercises_of(module)):
                if not hasattr(module, "__path__"):
                    return lab[: lab.index(self)]
                last = self.number or sys.maxsize
                return [other for other in lab if other is not self and other.number <= last]
        return []

    def require(self, function: Any, requirement: str = "right") -> None:
        """The hidden test: raise AssertionError, after printing feedback, unless it is met."""
        marking.require(self, function, requirement)

    def unmet(self, function: Any) -> list[str]:
        """The requirements whose hidden tests the function fails, with no feedback."""
        return [name for name in self.marks if not marking.judge(self, function, name).met]

    @cached_property
    def hidden(self) -> Sheet:
        return self.sheet(HIDDEN_SEED)

    @cached_property
    def public(self) -> Sheet:
        """The self-check's sheet: other inputs, and the numbers that tell mistakes apart."""
        sheet = self.sheet(PUBLIC_SEED)
        requirements = {
            name: replace(requirement, signatures=tuple(self._signatures(sheet, requirement)))
            for name, requirement in sheet.requirements.items()
        }
        return replace(sheet, requirements=requirements, clues=clues(self, sheet))

    def sheet(self, seed: int) -> Sheet:
        # Changing an input costs the marks of one requirement only.
        guard = next((name for name in reversed(self.marks) if not self.marks[name].speed_up), None)
        requirements = {}
        for name, marks in self.marks.items():
            rng = np.random.default_rng([seed, zlib.crc32(f"{self.name} {name}".encode())])
            cases = tuple(self.case(call, marks.parts) for call in marks.calls(rng))
            if not cases:
                raise ValueError(f"{self.name}: {name!r} makes no calls.")
            requirements[name] = Requirement(
                marks.title, cases, marks.needs, keeps_inputs=name == guard, speed_up=marks.speed_up
            )
        hints = tuple(self.hints)
        return Sheet(self.name, requirements, hints, self.tensors, self.banned, self.rows)

    def case(self, call: Call | dict[str, Any], parts: tuple[str, ...] = ()) -> Case:
        call = Call(call) if isinstance(call, dict) else call
        arguments = call.inputs.values()
        rule = call.rule or self._values(self._right_result(*arguments), parts)
        if isinstance(rule, Satisfies):
            rule = replace(rule, constants=call.inputs | rule.constants)
        return Case(
            call.inputs,
            rule,
            call.expression or f"{self.name}({', '.join(call.inputs)})",
            call.blame,
        )

    def source(self, specimen: Callable[..., Any] | Mistake, *more: Mistake) -> str:
        """The answer cell of a right answer, or of one or more mistakes."""
        earlier = [exercise.name for exercise in self.earlier]
        if not isinstance(specimen, Mistake):
            return cell_source(specimen, self.name, exercises=earlier)
        base = specimen.base or self._first_answer
        return cell_source(base, self.name, specimen, *more, exercises=earlier)

    def function(self, specimen: Callable[..., Any] | Mistake, *more: Mistake) -> Any:
        """What that cell defines, below right answers to the earlier exercises that it calls."""
        return define(self._below_earlier(self.source(specimen, *more)), self.name)

    @cached_property
    def right_versions(self) -> list[Any]:
        """The right answers as functions or classes, to stand in for a student's faulty one."""
        return [self.function(answer) for answer in self.answers]

    def _below_earlier(self, source: str) -> str:
        called = [other for other in self.earlier if other.name in free_names(source)]
        cells = [other._below_earlier(other.source(other._first_answer)) for other in called]
        return "\n".join([*cells, source])

    @property
    def _first_answer(self) -> Callable[..., Any]:
        if self.answers:
            return self.answers[0]
        if self.reference and not self.tensors:
            return self.reference
        raise ValueError(f"{self.name} needs a right answer in `answers`.")

    def _right_result(self, *arguments: Any) -> Any:
        if self.reference is None:
            raise ValueError(f"{self.name} needs a reference, or a rule for every call.")
        # A copy, in case the reference works in place.
        return self.reference(*copy.deepcopy(arguments))

    def _values(self, result: Any, parts: tuple[str, ...]) -> Values:
        names = self.returns
        if isinstance(result, tuple) and len(names) == 1 < len(result):
            names = tuple(f"result[{index}]" for index in range(len(result)))
        results = result if len(names) > 1 else [result]
        if len(results) != len(names):
            raise ValueError(f"`returns` has {len(names)} names for {len(results)} values.")
        arrays = (np.asarray(item, dtype=float) for item in results)
        return Values(dict(zip(names, arrays, strict=True)), self.tolerance, judged=parts)

    def _signatures(self, sheet: Sheet, requirement: Requirement) -> Iterator[Signature]:
        if requirement.speed_up:
            return
        for mistake, function in self._wrong_functions:
            attempts = Answer(function, replace(sheet, banned=())).attempt(requirement.cases)
            if any(attempt.wrong_parts and not attempt.case.blame for attempt in attempts):
                readings = tuple(None if a.case.blame else a.reading for a in attempts)
                yield Signature((Finding(mistake.code, mistake.message),), readings)

    @cached_property
    def _wrong_functions(self) -> list[tuple[Mistake, Any]]:
        return [(mistake, self.function(mistake)) for mistake in self.mistakes if mistake.message]


def exercises_of(lab: ModuleType) -> list[Exercise]:
    """The exercises of a lab's rubric, which is a package or a single module, in their order."""
    return list(dict.fromkeys(v for v in vars(lab).values() if isinstance(v, Exercise)))
