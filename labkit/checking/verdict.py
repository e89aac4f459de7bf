"""Whether an answer meets a requirement. Marks rest on this module and on `speed` alone."""

from dataclasses import dataclass, field, replace

from labkit.checking import speed
from labkit.checking.answer import Answer, Attempt
from labkit.checking.sheet import Requirement


@dataclass(frozen=True)
class Verdict:
    met: bool
    # The answer as it was last tried.
    answer: Answer
    attempts: list[Attempt] = field(default_factory=list)
    race: speed.Race | None = None


def decide(answer: Answer, requirement: Requirement, help_first: bool = False) -> Verdict:
    """Try the answer as it is, and with right results for the earlier exercises that it calls.

    Either way earns the marks. Helping first never waits on an earlier exercise that hangs;
    helping last shows whether the help was needed.
    """
    versions = [answer]
    if (earlier := requirement.cases[0].earlier) and answer.notebook_names().keys() & earlier:
        versions.insert(0 if help_first else 1, replace(answer, helped=True))
    for version in versions:
        if (verdict := _try(version, requirement)).met:
            break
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
