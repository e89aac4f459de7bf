"""Whether an answer meets a requirement. Marks rest on this module and on `speed` alone."""

from dataclasses import dataclass, field

import numpy as np

from labkit.checking import speed
from labkit.checking.answer import Answer, Attempt
from labkit.checking.sheet import Case, Requirement, Sheet
from labkit.rules import Distribution


@dataclass(frozen=True)
class Verdict:
    met: bool
    answer: Answer
    attempts: list[Attempt] = field(default_factory=list)
    race: speed.Race | None = None
    # The case on which a sampler that is otherwise right gave the same draws twice.
    stale: Case | None = None


def decide(answer: Answer, requirement: Requirement) -> Verdict:
    repeated = _case_to_repeat(answer.sheet, requirement)
    count = len(requirement.cases)
    # Both repeats follow other calls, so a seed shows wherever in the function it is set.
    tried = answer.attempt([*requirement.cases, *([repeated] * 2 if repeated else [])])
    attempts, repeats = tried[:count], tried[count:]
    met = all(
        attempt.right and not attempt.banned and not (attempt.changed and requirement.keeps_inputs)
        for attempt in attempts
    )
    if met and repeats and _share_noise(*repeats):
        return Verdict(False, answer, attempts, stale=repeated)
    if met and requirement.speed_up:
        race = speed.race(answer, requirement)
        return Verdict(race.finding is None, answer, attempts, race)
    return Verdict(met, answer, attempts)


def _case_to_repeat(sheet: Sheet, requirement: Requirement) -> Case | None:
    """Stale draws cost the last requirement that draws any, and no other."""
    drawing = [other for other in sheet.requirements.values() if _draws(other)]
    if not drawing or drawing[-1] is not requirement:
        return None
    return max(_draws(requirement), key=lambda case: bool(getattr(case.rule, "statistics", ())))


def _draws(requirement: Requirement) -> list[Case]:
    return [c for c in requirement.cases if isinstance(c.rule, Distribution) and not c.rule.seeded]


def _share_noise(first: Attempt, second: Attempt) -> bool:
    rule = first.case.rule
    assert isinstance(rule, Distribution)
    if first.reading is None or second.reading is None:
        return False
    with np.errstate(all="ignore"):
        return rule.repeats(first.output, second.output)
