"""One description of an exercise, from which its self-check and its hidden tests both come."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from labkit.checking.answer import Answer
from labkit.checking.sheet import Case, Requirement, Sheet, Signature, Terms
from labkit.findings import Finding
from labkit.rules import Distribution, Rule, Values
from lib.rubrics.kit import marking
from lib.rubrics.kit.specimens import Mistake, cell_source, define

PUBLIC_SEED, HIDDEN_SEED = 1, 271_828_182_845


@dataclass(frozen=True)
class Call:
    """One call of the student's function, with its arguments in order.

    By default the result must equal the reference's. `rule` asks for something else, and
    `expression` calls the function in another way, such as `Model(df).log_prob(x)`.
    `blame` is what a failure means, for inputs that are built to expose one weakness.
    `given` does for the methods of an earlier class what `Exercise.builds_on` does for a
    function: it maps `Class.method` to pairs of arguments and right result. Where a gradient
    must pass through, a third item holds the result's derivatives by the first argument.
    """

    inputs: dict[str, Any]
    rule: Rule | None = None
    expression: str = ""
    blame: Finding | None = None
    given: dict[str, list[tuple[Any, ...]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Marks:
    """A requirement: one test cell in the notebook. Its calls run from small to large.

    `parts` limits it to some of the returned values, and `needs` names requirements that must
    be met first. With `speed_up`, its one call is timed against a loop.
    """

    title: str
    calls: Callable[[Generator], Iterable[Call]]
    needs: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    speed_up: float = 0.0


@dataclass(frozen=True, eq=False)
class Exercise:
    name: str
    marks: dict[str, Marks]
    # Differently written right answers, as a student would write them.
    answers: tuple[Callable[..., Any], ...]
    mistakes: tuple[Mistake, ...]
    # The idea, the formula and the call. Students get these, so none is the whole answer.
    hints: tuple[str, str, str]
    # Takes a call's inputs, as numpy arrays. Not needed if every call has its own rule.
    reference: Callable[..., Any] | None = None
    returns: tuple[str, ...] = ("result",)
    tolerance: float = 1e-4
    tensors: bool = False
    # Modules (`scipy.stats`), functions (`numpy.cov`) or bare attribute names.
    banned: tuple[str, ...] = ()
    # The input that has one row for each entry of the result; needed for timing.
    rows: str = ""
    # Earlier exercises that an answer may call, with their arguments from this one's: a tuple,
    # or a list of tuples if there are several calls that an answer might make.
    builds_on: dict["Exercise", Callable[..., Any]] = field(default_factory=dict)
    terms: Callable[["Exercise"], Terms] | None = None

    def require(self, function: Any, requirement: str) -> None:
        """The hidden test: raise AssertionError, after printing feedback, unless it is met."""
        marking.require(function, requirement, self.hidden, lambda: self.public)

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
        terms = self.terms(self) if self.terms else None
        return replace(sheet, requirements=requirements, terms=terms)

    def sheet(self, seed: int) -> Sheet:
        # Changing an input costs the marks of one requirement only.
        guard = [name for name, marks in self.marks.items() if not marks.speed_up][-1]
        requirements = {}
        for name, marks in self.marks.items():
            rng = np.random.default_rng([seed, zlib.crc32(f"{self.name} {name}".encode())])
            cases = tuple(self.case(call, marks.parts) for call in marks.calls(rng))
            requirements[name] = Requirement(
                marks.title, cases, marks.needs, keeps_inputs=name == guard, speed_up=marks.speed_up
            )
        return Sheet(self.name, requirements, self.hints, self.tensors, self.banned, self.rows)

    def case(self, call: Call, parts: tuple[str, ...] = ()) -> Case:
        arguments = call.inputs.values()
        given = dict(call.given)
        for earlier, arguments_for in self.builds_on.items():
            theirs = arguments_for(*arguments)
            calls = theirs if isinstance(theirs, list) else [theirs]
            given[earlier.name] = [(each, earlier._right_result(*each)) for each in calls]
        return Case(
            call.inputs,
            call.rule or self._values(self._right_result(*arguments), parts),
            call.expression or f"{self.name}({', '.join(call.inputs)})",
            call.blame,
            given,
        )

    def source(self, specimen: Callable[..., Any] | Mistake, *more: Mistake) -> str:
        """The answer cell of a right answer, or of one or more mistakes."""
        if isinstance(specimen, Mistake):
            return cell_source(specimen.base or self.answers[0], self.name, specimen, *more)
        return cell_source(specimen, self.name)

    def _right_result(self, *arguments: Any) -> Any:
        assert self.reference, f"{self.name} needs a reference, or a rule for every call"
        return self.reference(*arguments)

    def _values(self, result: Any, parts: tuple[str, ...]) -> Values:
        results = result if len(self.returns) > 1 else [result]
        arrays = (np.asarray(item, dtype=float) for item in results)
        return Values(dict(zip(self.returns, arrays, strict=True)), self.tolerance, judged=parts)

    def _signatures(self, sheet: Sheet, requirement: Requirement) -> Iterator[Signature]:
        if requirement.speed_up:
            return
        # Samples are too alike, and too slow to draw, to tell pairs of mistakes apart.
        singly = isinstance(requirement.cases[0].rule, Distribution)
        for mistakes, function in self._wrong_functions:
            if singly and len(mistakes) > 1:
                break
            attempts = Answer(function, replace(sheet, banned=())).attempt(requirement.cases)
            if any(attempt.wrong_parts and not attempt.case.blame for attempt in attempts):
                findings = tuple(Finding(mistake.code, mistake.message) for mistake in mistakes)
                readings = tuple(None if a.case.blame else a.reading for a in attempts)
                yield Signature(findings, readings)

    @cached_property
    def _wrong_functions(self) -> list[tuple[tuple[Mistake, ...], Any]]:
        """Each mistake that has a message, and then each pair that can be made together."""
        named = [mistake for mistake in self.mistakes if mistake.message]
        sources: list[tuple[tuple[Mistake, ...], str]] = [((m,), self.source(m)) for m in named]
        for pair in itertools.combinations(named, 2):
            if pair[0].base is pair[1].base and pair[0].edits and pair[1].edits:
                # Two edits of the same text cannot both be made.
                with suppress(ValueError):
                    sources.append((pair, self.source(*pair)))
        return [(mistakes, define(source, self.name)) for mistakes, source in sources]
