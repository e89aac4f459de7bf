"""Take an answer through its exercise's requirements. This runs beside the student's function."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, dataclass
from typing import Any

from labkit.checking.answer import Answer, Raised
from labkit.checking.sheet import Requirement, Sheet
from labkit.checking.verdict import Verdict, decide
from labkit.diagnosis import diagnose
from labkit.findings import Finding
from labkit.probes.notebook import exercises_reached, namespace_of
from labkit.probes.stand_ins import Ask

Diagnose = Callable[[Verdict, Requirement], list[Finding]]
# All the sheets of a lab, in the notebook's order.
Lab = Mapping[str, Sheet]

STALE = Finding(
    "same-draws",
    "Two calls give draws from the same noise. Do not set a seed, or make a generator from a fixed "
    "one, inside your function.",
)
UNEXPLAINED = Finding("unexplained", "Your function does not meet this, and I cannot tell why.")


@dataclass(frozen=True)
class Outcome:
    """How one requirement went. `met` is None if it waits for another, or for an earlier exercise.

    `printed` and `error` come from the first input on which the function fails.
    """

    title: str
    met: bool | None
    findings: tuple[Finding, ...] = ()
    speed_up: float | None = None
    printed: str = ""
    error: Raised | None = None


def outcomes(
    function: Any, sheet: Sheet, lab: Lab | None = None, explain: Diagnose = diagnose
) -> Iterator[tuple[str, Outcome]]:
    """The self-check, one requirement at a time."""
    earlier = itertools.takewhile(lambda item: item[0] != sheet.name, (lab or {}).items())
    return _outcomes(Answer(function, sheet), dict(earlier), explain)


def assess(
    function: Any, sheet: Sheet, lab: Lab | None = None, explain: Diagnose = diagnose
) -> dict[str, Outcome]:
    return dict(outcomes(function, sheet, lab, explain))


def feedback(
    function: Any, sheet: Sheet, stand_ins: dict[str, Any], ask: Ask | None
) -> dict[str, list[tuple[str, ...]]]:
    """The probe from which all of a hidden test's feedback comes: findings, by requirement."""
    findings: dict[str, list[tuple[str, ...]]] = {}
    for name, outcome in _outcomes(Answer(function, sheet, stand_ins, ask), {}, diagnose):
        waited_for = [found for need in sheet.requirements[name].needs for found in findings[need]]
        findings[name] = [astuple(finding) for finding in outcome.findings] or waited_for
    return findings


def _outcomes(answer: Answer, earlier: Lab, explain: Diagnose) -> Iterator[tuple[str, Outcome]]:
    @functools.cache
    def first_faulty(timed: bool) -> str | None:
        namespace = namespace_of(answer.function)
        reached = exercises_reached(answer.function, list(earlier))
        return next((n for n in reached if not _passes(namespace.get(n), earlier[n], timed)), None)

    met: set[str] = set()
    for name, requirement in answer.sheet.requirements.items():
        verdict = decide(answer, requirement) if met.issuperset(requirement.needs) else None
        if verdict is None:
            yield name, Outcome(requirement.title, None)
        elif not verdict.met and earlier and (faulty := first_faulty(verdict.race is not None)):
            yield name, Outcome(requirement.title, None, (_mend_first(faulty),))
        else:
            met |= {name} if verdict.met else set()
            yield name, _outcome(verdict, requirement, explain)


def _passes(function: Any, sheet: Sheet, timed: bool) -> bool:
    requirements = (r for r in sheet.requirements.values() if timed or not r.speed_up)
    return callable(function) and all(decide(Answer(function, sheet), r).met for r in requirements)


def _mend_first(name: str) -> Finding:
    message = (
        f"This uses your `{name}`, which does not pass yet, so I cannot tell whether it is right "
        f"itself. Mend `{name}` first, and then check this again."
    )
    return Finding("earlier-exercise", message)


def _outcome(verdict: Verdict, requirement: Requirement, explain: Diagnose) -> Outcome:
    speed_up = verdict.race.speed_up if verdict.race else None
    if verdict.met:
        return Outcome(requirement.title, True, speed_up=speed_up)
    findings = tuple(_findings(verdict, requirement, explain))
    failed = next((attempt for attempt in verdict.attempts if not attempt.right), None)
    printed, error = (failed.printed, failed.error) if failed else ("", None)
    return Outcome(requirement.title, False, findings, speed_up, printed, error)


def _findings(verdict: Verdict, requirement: Requirement, explain: Diagnose) -> list[Finding]:
    if banned := [name for attempt in verdict.attempts for name in attempt.banned]:
        message = f"You hand the job to `{banned[0]}`. Here the task is to compute it yourself."
        return [Finding("banned-call", message)]
    if verdict.stale:
        return [STALE]
    try:
        return explain(verdict, requirement) or [UNEXPLAINED]
    except Exception:
        # The verdict stands, whatever a strange answer does to the search for its cause.
        return [UNEXPLAINED]
