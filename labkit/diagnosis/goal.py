"""What an edit has to do before it counts as marking a slip."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labkit.checking.sheet import Case
from labkit.diagnosis import laws
from labkit.diagnosis.edit import Edit
from labkit.diagnosis.sandbox import EVERYTHING, Run, Sandbox
from labkit.probes.setting import seeded
from labkit.rules import Distribution, Satisfies

LARGEST_SMALL_INPUT = 400


@dataclass(frozen=True)
class Mend:
    """Edits that put some part of the result right on a requirement's cases, and spoil nothing."""

    edits: tuple[Edit, ...]
    # The goal's cases that still fail, and how many other cases of the sheet do.
    unmended: tuple[Case, ...]
    failing_elsewhere: int
    # Whether it changes a value that a right answer has too, and so may work by an identity.
    is_roundabout: bool = False

    @property
    def cost(self) -> float:
        return sum(edit.cost for edit in self.edits)


class Goal:
    """`cases` must come right, and the first of them fails. So must the sheet's others like them.

    An easy requirement can be met by accident, as when a prior is dropped where priors are equal.
    """

    def __init__(self, sandbox: Sandbox, cases: Sequence[Case]) -> None:
        self.sandbox, self.witness, self._given = sandbox, cases[0], set(map(id, cases))
        self.is_slow = self._draws_in_a_loop()
        self.cases = [self._affordable(case) for case in cases]
        self.witness = self.cases[0]
        self._before: dict[int, Run] = {}
        self._draws = laws.VERY_FEW_DRAWS if self.is_slow else laws.FEW_DRAWS
        self._cheapened: dict[int, Case] = {}
        self._originals: dict[int, tuple[Case, Case]] = {}
        self._rehearsal = self._cheap_stand_in()

    def before(self, case: Case) -> Run:
        if id(case) not in self._before:
            self._before[id(case)] = self.run(case, ())
        return self._before[id(case)]

    def run(self, case: Case, edits: Sequence[Edit]) -> Run:
        if not isinstance(case.rule, Distribution):
            return self.sandbox.run(case, edits)
        # With the same noise each time, an edit that changes nothing cannot pass by luck.
        with seeded(self.sandbox.answer.sheet.tensors):
            run = self.sandbox.run(case, edits)
        self.sandbox.work += laws.JUDGING_WORK if run.reading else 0
        if run.reading and not laws.fits_closely(run.reading):
            run.wrong = frozenset(run.reading)
        return run

    def cheapened(self, case: Case) -> Case:
        """The case itself, or for a sampler the same with fewer draws."""
        if id(case) not in self._cheapened:
            few = self._cheapened[id(case)] = laws.with_fewer_draws(case, self._draws)
            self._originals[id(few)] = few, case
        return self._cheapened[id(case)]

    def original(self, case: Case) -> Case:
        """The sheet's own case, from which this one may have been cheapened."""
        return self._originals.get(id(case), (case, case))[1]

    @property
    def first_case(self) -> Case:
        """The case that every edit is tried on. It is small, so no edit can fill the memory."""
        return self._rehearsal or self.witness

    @property
    def is_coarse(self) -> bool:
        """Whether a far-fetched edit can pass by luck, as on labels or on loose conditions."""
        rules = [case.rule for case in self.cases]
        if isinstance(self.witness.rule, Satisfies):
            return True
        values = [v for rule in rules for v in getattr(rule, "expected", {}).values()]
        return bool(values) and all((value == value.round()).all() for value in values)

    def judge(self, edits: Sequence[Edit], first: Run) -> Mend | None:
        """Go on from the run on `first_case`, for as long as the edits look like a mend."""
        if self._rehearsal:
            if first.wrong:
                return None
            first = self.run(self.witness, edits)
        mended = self.before(self.witness).wrong - first.wrong
        if not mended or (first.wrong and not first.wrong < self.before(self.witness).wrong):
            return None
        unmended, elsewhere = [self.witness] if first.wrong else [], 0
        for case in [*self.cases[1:], *self._others]:
            wrong, was_wrong = self.run(case, edits).wrong, self.before(case).wrong
            is_own = any(case is own for own in self.cases)
            recurs = bool(wrong & mended or (wrong and EVERYTHING in (wrong, mended)))
            if (is_own and recurs) or not (wrong <= was_wrong or was_wrong == EVERYTHING):
                return None
            if (is_own and wrong) or (recurs and self._is_like_witness(case)):
                unmended.append(case)
            else:
                elsewhere += bool(wrong)
        return Mend(tuple(edits), tuple(unmended), elsewhere)

    @cached_property
    def _others(self) -> list[Case]:
        requirements = self.sandbox.answer.sheet.requirements.values()
        cases = [case for r in requirements if not r.speed_up for case in r.cases]
        return [self._affordable(c) for c in cases if id(c) not in self._given and is_small(c)]

    def _is_like_witness(self, case: Case) -> bool:
        def kind(of: Case) -> object:
            shapes = [getattr(value, "shape", ()) for value in of.inputs.values()]
            return of.call, [len(shape) for shape in shapes], of.blame

        is_edge = any(1 in getattr(value, "shape", ()) for value in case.inputs.values())
        return kind(case) == kind(self.witness) and not is_edge

    def _draws_in_a_loop(self) -> bool:
        few, start = laws.with_fewer_draws(self.witness, laws.VERY_FEW_DRAWS), self.sandbox.work
        if few is not self.witness:
            self.sandbox.run(few)
        return self.sandbox.work - start > laws.SLOW_SAMPLER

    def _affordable(self, case: Case) -> Case:
        return laws.with_fewer_draws(case, laws.ENOUGH_DRAWS) if self.is_slow else case

    def _cheap_stand_in(self) -> Case | None:
        """For a large witness, a small case that a mend must pass too."""
        if isinstance(self.witness.rule, Distribution):
            few = self.cheapened(self.witness)
            return None if few is self.witness else few
        if is_small(self.witness):
            return None
        return next((case for case in self._others if not self.before(case).wrong), None)


def is_small(case: Case) -> bool:
    arrays = (value for value in case.inputs.values() if isinstance(value, np.ndarray))
    return sum(array.size for array in arrays) <= LARGEST_SMALL_INPUT
