"""Find the smallest edit, or pair of edits, that makes a wrong answer right."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from labkit.checking.sheet import Case
from labkit.diagnosis import pairs
from labkit.diagnosis.adjustments import combinations
from labkit.diagnosis.candidates import in_order, penalties, single_edits
from labkit.diagnosis.edit import Edit
from labkit.diagnosis.goal import Goal, Mend
from labkit.diagnosis.sandbox import Run
from labkit.diagnosis.steps import Steps, trace
from labkit.diagnosis.transplants import smallest_transplant

# Edits up to this cost are tried before anything else.
LIKELY = 3.3
# After a first mend, dearer ones within this margin are sought too, for a little more work.
MARGIN, RIVAL_WORK = 0.75, 60_000
# What a mend gains for each further step of a right answer that it brings about.
STEP_BONUS = 0.25
FIRST_EDITS = 3


@dataclass
class Found:
    """What a search came to. The mends are equally good or worse, from the first on."""

    mends: list[Mend] = field(default_factory=list)
    # The smallest expression that a right answer's value can stand in for.
    transplant: Edit | None = None
    # The expressions whose values are those of a right answer.
    right: set[ast.AST] = field(default_factory=set)


class Search:
    def __init__(self, goal: Goal, steps: Steps, budget: float) -> None:
        self.goal, self.steps, self.sandbox = goal, steps, goal.sandbox
        self.program, self.budget, self.start = goal.sandbox.program, budget, goal.sandbox.work
        self.tried: dict[Edit, Run] = {}
        self.partial: list[Mend] = []

    def quick(self) -> Found:
        """Try the likely single edits only."""
        self.right = self._matches(())
        self.edits = self._edits(self.goal.before(self.goal.first_case))
        likely = in_order(self.edits, penalties(self.program, self.right))
        mends = self._try((), [pair for pair in likely if pair[0] <= LIKELY], 0.45)
        return Found(mends, right=set(self.right))

    def thorough(self) -> Found:
        found = self.quick()
        if found.mends:
            return found
        found.transplant = smallest_transplant(self.goal, self.steps, self.right, self._until(0.2))
        region = self.program.upstream(found.transplant.node) if found.transplant else ()
        scene = self.goal.before(self.goal.first_case).scene
        rest = [edit for edit in self.edits if edit not in self.tried]
        rest += combinations(self.program, scene)
        ranked = in_order(rest, penalties(self.program, self.right, region))
        found.mends = (
            self._second_edits(self._partial_edits(), 0.3)
            or self._cancelling_pairs()
            or self._try((), ranked, 0.35)
            or self._cancelling_pairs()
            or self._second_edits(self._promising_edits(), 0.35)
            or self._telling_partials()
        )
        return found

    def _until(self, share: float) -> float:
        """The count of work at which a stage with this share of the budget ends."""
        return min(self.sandbox.work + share * self.budget, self.start + self.budget)

    def _edits(self, run: Run) -> list[Edit]:
        edits = single_edits(self.program, run, self.sandbox.answer.sheet.tensors)
        self.sandbox.work += 12 * len(edits)
        return edits

    def _matches(self, edits: Sequence[Edit], cases: int = 2) -> dict[ast.AST, int]:
        few = (self.goal.cheapened(case) for case in self.steps.cases[:cases])
        traces = [trace(self.sandbox, case, edits) for case in few]
        return self.steps.matches(self.steps.cases[:cases], traces)

    def _steps_reached(self, edits: Sequence[Edit], cases: int = 2) -> int:
        return len(set(self._matches(edits, cases).values()))

    def _try(
        self,
        first: tuple[Edit, ...],
        ranked: Iterable[tuple[float, Edit]],
        share: float,
        on: Case | None = None,
    ) -> list[Mend]:
        """The whole mends among the edits, each made after `first`. `on` is a case to pass."""
        mends: list[tuple[float, Mend]] = []
        end = self._until(share)
        for cost, edit in ranked:
            if self.sandbox.work > end or (mends and cost > mends[0][0] + MARGIN):
                break
            edits = (*first, edit)
            if not pairs.can_combine(edits) or (on and self.goal.run(on, edits).wrong):
                continue
            run = self.goal.run(self.goal.first_case, edits)
            if not first:
                self.tried[edit] = run
            mend = self.goal.judge(edits, run)
            if mend and not mend.unmended:
                end = self.sandbox.work + RIVAL_WORK if not mends else end
                mends.append((cost, mend))
            elif mend and not first:
                self.partial.append(mend)
        return self._best(mends)

    def _best(self, mends: list[tuple[float, Mend]]) -> list[Mend]:
        """The mends that the evidence cannot tell apart, the likeliest first."""
        fewest = min((mend.failing_elsewhere for _, mend in mends), default=0)
        mends = [pair for pair in mends if pair[1].failing_elsewhere == fewest][:8]
        if len(mends) > 1:
            reached = [self._steps_reached(mend.edits) for _, mend in mends]
            mends = [
                (cost + STEP_BONUS * min(max(reached) - count, 3), mend)
                for (cost, mend), count in zip(mends, reached, strict=True)
            ]
            mends.sort(key=lambda pair: pair[0])
        return [mend for cost, mend in mends if cost <= mends[0][0] + 0.35]

    def _cancelling_pairs(self) -> list[Mend]:
        before = self.goal.before(self.goal.first_case)
        for edits in pairs.cancelling(before, self.tried):
            mend = self.goal.judge(edits, self.goal.run(self.goal.first_case, edits))
            if mend and not mend.unmended:
                return [mend]
        return []

    def _partial_edits(self) -> list[tuple[Edit, Case]]:
        likeliest = sorted(self.partial, key=lambda mend: (len(mend.unmended), mend.cost))[:2]
        return [(mend.edits[0], self.goal.cheapened(mend.unmended[0])) for mend in likeliest]

    def _promising_edits(self) -> list[tuple[Edit, Case]]:
        """The edits that bring about more of a right answer's steps, or a result of right shape."""
        case, end = self.goal.first_case, self._until(0.12)
        was_unusable = not pairs.has_right_shape(self.goal.before(case))
        reached = self._steps_reached((), 1)
        gains = []
        for edit, run in self.tried.items():
            if self.sandbox.work < end and pairs.has_right_shape(run):
                gain = self._steps_reached([edit], 1) - reached + was_unusable
                gains += [(edit.cost - gain, edit)] if gain > 0 else []
        gains.sort(key=lambda pair: pair[0])
        return [(edit, case) for _, edit in gains[:FIRST_EDITS]]

    def _second_edits(self, firsts: list[tuple[Edit, Case]], share: float) -> list[Mend]:
        for first, case in firsts:
            if self.sandbox.work > self.start + self.budget:
                break
            edits = self._edits(self.goal.run(case, [first]))
            ranked = in_order(edits, penalties(self.program, self._matches([first])))
            on = None if case is self.goal.first_case else case
            if mends := self._try((first,), ranked, share / min(len(firsts), 2), on):
                return mends[:1]
        return []

    def _telling_partials(self) -> list[Mend]:
        """A likely edit that mends a part of the result on every input, though not the rest."""
        own = set(map(id, self.goal.cases))
        telling = [
            (mend.cost, replace(mend, failing_elsewhere=len(mend.unmended)))
            for mend in self.partial
            if mend.cost <= 2.5
            if own.issuperset(map(id, mend.unmended))
            or getattr(self.goal.witness.rule, "any_constant", False)
        ]
        return self._best(telling)
