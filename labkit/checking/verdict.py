"""Whether an answer meets a requirement. Marks rest on this module and on `speed` alone."""

from dataclasses import dataclass, field, replace

from labkit.checking import speed
from labkit.checking.answer import Answer, Attempt
from labkit.checking.sheet import Requirement


@dataclass(frozen=True)
class Verdict:
    met: bool
    # The answer as it was last tried: `helped` if it failed on its own.
    answer: Answer
    attempts: list[Attempt] = field(default_factory=list)
    race: speed.Race | None = None


def decide(answer: Answer, requirement: Requirement) -> Verdict:
    """Try the answer as it is; failing that, with right results for the earlier exercises."""
    verdict = _try(answer, requirement)
    if not verdict.met and answer.notebook_names().keys() & requirement.cases[0].earlier:
        return _try(replace(answer, helped=True), requirement)
    return verdict


def _try(answer: Answer, requirement: Requirement) -> Verdict:
    attempts = answer.attempt(requirement.cases)
    met = all(
        attempt.right and not attempt.banned and not (attempt.changed and requirement.keeps_inputs)
        for attempt in attempts
    )
    if met and requirement.speed_up:
        race = speed.race(answer, requirement)
        return Verdict(race.finding is None, answer, attempts, race)
    return Verdict(met, answer, attempts)
