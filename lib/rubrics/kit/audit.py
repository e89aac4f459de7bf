"""Try an exercise on its own right answers and known mistakes, before students meet it."""

import contextlib
import sys
from collections.abc import Iterator

from labkit.checking.assess import assess
from labkit.checking.sheet import Requirement, Sheet
from labkit.checking.verdict import Verdict
from labkit.diagnosis.known import known_mistakes
from labkit.findings import Finding
from lib.rubrics.kit.exercise import Exercise
from lib.rubrics.kit.specimens import RUBRICS


def audit(exercise: Exercise, public: Sheet) -> None:
    """Raise ValueError unless each answer and each mistake gets the verdict that it should."""
    for answer in exercise.answers:
        function = exercise.function(answer)
        outcomes = assess(function, public).values()
        said = [finding.message for outcome in outcomes for finding in outcome.findings]
        if said := said + [f"It fails {name!r}." for name in exercise.unmet(function)]:
            raise ValueError(f"the right answer {answer.__name__} does not pass. {said[0]}")

    listed = {mistake.message for mistake in exercise.mistakes}
    for mistake in exercise.mistakes:
        function, name = exercise.function(mistake), f"the mistake {mistake.name}"
        outcomes = assess(function, public, explain=_listed_findings).values()
        if all(outcome.met for outcome in outcomes) or not exercise.unmet(function):
            raise ValueError(f"{name} loses no marks. Add an input that shows it.")
        told = listed & {finding.message for outcome in outcomes for finding in outcome.findings}
        if mistake.message and told != {mistake.message}:
            why = (
                f"It is told: {' '.join(sorted(told))}" if told else "It gives no numbers to match."
            )
            raise ValueError(f"{name} does not get its own message. {why}")


@contextlib.contextmanager
def blaming(exercise: Exercise) -> Iterator[None]:
    """Put the exercise's file in front of any error."""
    try:
        yield
    except Exception as error:
        files = [
            str(module.__file__)
            for name, module in list(sys.modules.items())
            if name.startswith(RUBRICS) and any(v is exercise for v in vars(module).values())
        ]
        named = [file for file in files if file.endswith(f"{exercise.name}.py")]
        file = next(iter(named or files), "The rubric")
        reason = error if type(error) is ValueError else f"{type(error).__name__}: {error}"
        raise ValueError(f"{file}, {exercise.name}: {reason}") from error


def _listed_findings(verdict: Verdict, requirement: Requirement) -> list[Finding]:
    """The diagnosis without its search for unlisted slips, which takes most of its time."""
    matches = known_mistakes(verdict.attempts, requirement.signatures)
    return [finding for signature, _ in matches for finding in signature.findings]
