"""Find the smallest edit, or pair of edits, that makes a wrong answer right."""

import ast
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from labkit.checking.sheet import Case
from labkit.diagnosis import pairs
from labkit.diagnosis.adjustments import combinations
from labkit.diagnosis.candidates import LIKELY, in_order, penalties, single_edits
from labkit.diagnosis.edit import Edit
from labkit.diagnosis.goal import Goal, Mend
from labkit.diagnosis.program import called_name
from labkit.diagnosis.sandbox import Run
from labkit.diagnosis.steps import Steps, trace
from labkit.diagnosis.transplants import smallest_transplant

# Single edits are tried up to this cost, then up to LIKELY, and then all the rest.
COMMON = 2.1
ODD_INPUT = 2.95
# In expressions.
SMALL_REGION = 14
# After a first mend, dearer ones within this margin are sought too, for a little more work.
MARGIN, RIVAL_WORK = 0.6, 30_000
# What a mend gains for each further step of a right answer that it brings about.
STEP_BONUS = 0.25
# Only a mend this cheap is believed if it changes a value that a right answer has too.
PLAINEST = 2.0
FIRST_EDITS = 3
_RESCALING = {"factor", "off-by-one", "number", "power", "inverse", "not-zero", "complement"}


@dataclass
class Found:
    """What a search came to. The mends are equally good or worse, from the first on."""

    mends: list[Mend] = field(default_factory=list)
    # The smallest expression that a right answer's value can stand in for.
    transplant: Edit | None = None
    # The expressions whose values are those of a right answer.
    right: set[ast.AST] = field(default_factory=set)


class Search:
    """The stages run from the cheapest on, and each may use a share of the budget."""

    def __init__(self, goal: Goal, steps: Steps, budget: float, hunch: ast.AST | None) -> None:
        """The edits inside `hunch` are tried sooner."""
        self.goal, self.steps, self.sandbox = goal, steps, goal.sandbox
        self.program, self.budget, self.start = goal.sandbox.program, budget, goal.sandbox.work
        self.tried: dict[Edit, Run] = {}
        self.partial: list[Mend] = []
        self.hunch = set(ast.walk(hunch)) if hunch else set()
        # What feeds the one expression that is known to be enough to change, if there is one.
        self.region: set[ast.AST] = set()
        self.before = goal.before(goal.first_case)
        self.right = self._matches(())
        self.edits = self._edits(self.before)

    def quick(self) -> Found:
        """Try the commonest single edits only."""
        share = 0.85 if self.goal.is_slow or self.goal.is_coarse else 0.3
        return Found(self._singles(COMMON, share), right=set(self.right))

    def likely(self) -> Found:
        """Try single edits, but no far-fetched ones, which on one odd input may pass by luck."""
        found = self.quick()
        found.mends = found.mends or self._singles(ODD_INPUT, 0.2)
        return found

    def thorough(self, is_omission: bool = False) -> Found:
        """`is_omission` says that a term is known to be missing, so no pair is sought."""
        found = self.quick()
        if found.mends or self.goal.is_slow:
            return found
        found.transplant = smallest_transplant(self.goal, self.steps, self.right, self._until(0.2))
        if found.transplant:
            self.region = self.program.upstream(found.transplant.node)
        if is_omission or self.goal.is_coarse:
            return found
        found.mends = (
            self._singles(LIKELY, 0.25)
            or self._second_edits(self._partial_edits(), 0.25)
            or self._cancelling_pairs()
        )
        if not found.mends:
            self.edits += combinations(self.program, self.before.scene, (LIKELY, math.inf))
            # With a small expression to point at already, only an edit inside it would say more.
            is_placed = 0 < len(self.region - set(self.right)) <= SMALL_REGION
            found.mends = (
                self._singles(math.inf, 0.1 if is_placed else 0.25)
                or self._cancelling_pairs()
                or self._second_edits(self._promising_edits(), 0.1 if is_placed else 0.4)
                or self._telling_partials()
            )
        return found

    def _singles(self, dearest: float, share: float) -> list[Mend]:
        untried = [edit for edit in self.edits if edit not in self.tried]
        ranked = in_order(
            untried, penalties(self.program, self.before, self.right, self.region or self.hunch)
        )
        return self._try((), ranked, share, dearest=dearest)

    def _until(self, share: float) -> float:
        """The count of work at which a stage with this share of the budget ends."""
        return min(self.sandbox.work + share * self.budget, self.start + self.budget)

    def _edits(self, run: Run) -> list[Edit]:
        edits = single_edits(self.program, run, self.sandbox.answer.sheet.tensors)
        self.sandbox.work += 20 * len(edits)
        if self.goal.is_coarse:
            return [edit for edit in edits if edit.code not in _RESCALING]
        return edits

    def _matches(self, edits: Sequence[Edit], cases: int = 2) -> dict[ast.AST, int]:
        few = (self.goal.cheapened(case) for case in self.steps.cases[:cases])
        traces = [trace(self.sandbox, case, edits) for case in few]
        return self.steps.matches(self.steps.cases[:cases], traces)

    def _steps_reached(self, edits: Sequence[Edit], cases: int = 2) -> int:
        return len(set(self._matches(edits, cases).values()))

    def _strays(self, edits: Sequence[Edit]) -> bool:
        """Whether a pair of edits reaches outside the one expression that needs changing."""
        places = [edit.node for edit in edits if isinstance(edit.node, ast.expr)]
        return len(edits) > 1 and bool(self.region) and not self.region.issuperset(places)

    def _cuts_a_step(self, edit: Edit) -> bool:
        """Whether an edit takes out a right step, the shift in an `exp`, or a call that stops."""
        if edit.code != "extra":
            return False
        return edit.node is self.before.stopped_at or any(
            node in self.right
            or (isinstance(node.op, ast.Sub) and called_name(self.program.parent[node]) == "exp")
            for node in edit.rewritten
            if isinstance(node, ast.BinOp)
        )

    def _regroups_right_steps(self, edit: Edit) -> bool:
        return edit.code == "brackets" and self._steps_reached([edit]) < self._steps_reached(())

    def _spoils_a_step(self, edits: Sequence[Edit]) -> bool:
        """Whether edits turn a right array into one that no right answer has, further on.

        Such a mend is likelier an identity of algebra than the student's slip undone.
        """
        edited = {node for edit in edits for node in [*edit.rewritten, *edit.adjusted]}
        inside = {inner for node in edited for inner in ast.walk(node)}
        arrays = {
            node
            for node, number in self.right.items()
            if node not in inside and next(iter(self.steps.steps[number].values.values())).size > 1
        }
        if not any(edited & self.program.upstream(node) for node in arrays):
            return False
        return not arrays.issubset(self._matches(edits))

    def _try(
        self,
        first: tuple[Edit, ...],
        ranked: Iterable[tuple[float, Edit]],
        share: float,
        on: Case | None = None,
        dearest: float = math.inf,
    ) -> list[Mend]:
        """The whole mends among the edits, each made after `first`. `on` is a case to pass."""
        mends: list[tuple[float, Mend]] = []
        end = self._until(share)
        for cost, edit in ranked:
            if self.sandbox.work > end or cost > dearest:
                break
            edits = (*first, edit)
            if not pairs.can_combine(edits) or (on and self.goal.run(on, edits).wrong):
                continue
            run = self.goal.run(self.goal.first_case, edits)
            if not first:
                self.tried[edit] = run
            mend = self.goal.judge(edits, run)
            if mend and not mend.unmended and not self._strays(edits):
                is_roundabout = self._spoils_a_step(edits)
                # Undoing a right step may give a worse formula that is right on easy inputs.
                is_worse = mend.failing_elsewhere and (
                    self._cuts_a_step(edit) or self._regroups_right_steps(edit)
                )
                if not (is_worse or (is_roundabout and mend.cost > PLAINEST)):
                    cost += MARGIN * is_roundabout
                    # A mend that leaves other cases failing may have a better rival further on.
                    patience = 2.5 if mend.failing_elsewhere else 1
                    limits = cost + patience * MARGIN, self.sandbox.work + patience * RIVAL_WORK
                    dearest, end = (
                        (min(dearest, limits[0]), min(end, limits[1])) if mends else limits
                    )
                    mends.append((cost, replace(mend, is_roundabout=is_roundabout)))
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
        for edits in pairs.cancelling(self.before, self.tried):
            mend = self.goal.judge(edits, self.goal.run(self.goal.first_case, edits))
            is_whole = mend and not mend.unmended
            if mend and is_whole and not (self._strays(edits) or self._spoils_a_step(edits)):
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
            run = trace(self.sandbox, case, [first]).run
            edits = self._edits(run)
            ranked = in_order(edits, penalties(self.program, run, self._matches([first])))
            on = None if case is self.goal.first_case else case
            if mends := self._try((first,), ranked, share / min(len(firsts), 2), on, LIKELY):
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
            if not self._spoils_a_step(mend.edits)
        ]
        return self._best(sorted(telling, key=lambda pair: pair[0]))
