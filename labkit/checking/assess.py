"""Take an answer through its exercise's requirements."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from labkit.checking.answer import Answer
from labkit.checking.diagnosis import diagnose
from labkit.checking.sheet import Requirement, Sheet
from labkit.checking.verdict import Verdict, decide
from labkit.findings import Finding


@dataclass(frozen=True)
class Outcome:
    """How one requirement went. `met` is None if it waits for another."""

    title: str
    met: bool | None
    findings: tuple[Finding, ...] = ()
    speed_up: float | None = None


def assess(function: Any, sheet: Sheet) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    for name, requirement in sheet.requirements.items():
        if all(outcomes[need].met for need in requirement.needs):
            outcomes[name] = assess_one(function, sheet, requirement)
        else:
            outcomes[name] = Outcome(requirement.title, None)
    return outcomes


def assess_one(function: Any, sheet: Sheet, requirement: Requirement) -> Outcome:
    verdict = decide(Answer(function, sheet), requirement)
    findings: Iterable[Finding] = ()
    if not verdict.met:
        findings = diagnose(verdict, requirement)
    elif verdict.answer.helped:
        findings = _inherited(verdict, requirement)
    speed_up = verdict.race.speed_up if verdict.race else None
    return Outcome(requirement.title, verdict.met, tuple(findings), speed_up)


def _inherited(verdict: Verdict, requirement: Requirement) -> list[Finding]:
    """What goes wrong in an answer that is right but for the earlier exercise that it calls."""
    alone = replace(verdict.answer, helped=False)
    symptoms = diagnose(Verdict(False, alone, alone.attempt(requirement.cases)), requirement)
    # A case's blame presumes that ordinary inputs come out right, and here they may not.
    blames = [case.blame.code for case in requirement.cases if case.blame]
    telling = (s for s in symptoms if s.code not in ("not-implemented", "mismatch", *blames))
    names = " or ".join(f"`{name}`" for name in requirement.cases[0].earlier)
    message = (
        f"This function inherits a fault from your {names}. Mend it there; it costs no marks here."
    )
    return [Finding("earlier-exercise", message), *telling]
