"""The hidden test. The verdict comes from hidden inputs; the feedback only from public ones."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from labkit.checking.answer import Answer
from labkit.checking.assess import assess_one
from labkit.checking.sheet import Sheet
from labkit.checking.verdict import decide
from labkit.findings import Finding

DECIMAL = re.compile(r"\d+\.\d+(?![^`]*` with )")
ONLY_PUBLIC = Finding(
    "mismatch",
    "Your function is right on the self-check's inputs, but not on others of the same kind.",
)


def require(function: Any, name: str, hidden: Sheet, public: Callable[[], Sheet]) -> None:
    requirement = hidden.requirements[name]
    answer = Answer(function, hidden)
    if unmet := _first_unmet(answer, requirement.needs):
        print(f"FEEDBACK: These marks need “{unmet}” first.")
        raise AssertionError(f"{hidden.name}: needs “{unmet}” first")

    verdict = decide(answer, requirement, help_first=True)
    if verdict.race and verdict.race.speed_up:
        print(f"MEASURE speed-up: {verdict.race.speed_up:.1f}")
    if verdict.met:
        return
    if verdict.race and verdict.race.finding:
        _tell([verdict.race.finding])
    else:
        outcome = assess_one(function, public(), public().requirements[name])
        _tell([ONLY_PUBLIC] if outcome.met else outcome.findings)
    raise AssertionError(f"{hidden.name}: “{requirement.title}” is not met")


def _first_unmet(answer: Answer, names: Iterable[str]) -> str | None:
    for name in names:
        requirement = answer.sheet.requirements[name]
        if unmet := _first_unmet(answer, requirement.needs):
            return unmet
        if not decide(answer, requirement, help_first=True).met:
            return requirement.title
    return None


def _tell(findings: Iterable[Finding]) -> None:
    for finding in findings:
        message = finding.message
        if finding.code == "raises":
            # The student's error could quote hidden inputs that the function kept.
            message = DECIMAL.sub("…", message)
        # Nor may their text start a line of its own.
        print(f"FEEDBACK [{finding.code}]:", *message.split())
        if finding.example:
            print("EXAMPLE:", *finding.example.split())
