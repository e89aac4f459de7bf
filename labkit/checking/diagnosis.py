"""Name what is wrong with an answer that failed. A wrong name is worse than none."""

from dataclasses import replace

import numpy as np

from labkit.checking import speed, terms
from labkit.checking.answer import Answer, Attempt
from labkit.checking.sheet import Requirement, Signature
from labkit.checking.verdict import Verdict
from labkit.findings import Finding


def diagnose(verdict: Verdict, requirement: Requirement) -> list[Finding]:
    if verdict.race and verdict.race.finding:
        return [verdict.race.finding]
    answer, attempts = verdict.answer, verdict.attempts
    if (problem := attempts[0].problem) and problem.code == "not-implemented":
        return [problem]
    if banned := [name for attempt in attempts for name in attempt.banned]:
        message = f"You hand the job to `{banned[0]}`. Here the task is to compute it yourself."
        return [Finding("banned-call", message)]

    findings: list[Finding] = []
    if not all(attempt.right for attempt in attempts):
        answer, attempts, findings = _without_globals(answer, attempts)
        with np.errstate(all="ignore"):
            findings += _wrong_values(answer, attempts, requirement)
    if changer := next((attempt for attempt in attempts if attempt.changed), None):
        message = (
            f"You change the caller's `{changer.changed[0]}`. An operator such as `-=` writes "
            "into the array that it is given; make a new array instead."
        )
        findings.append(Finding("mutates-input", message, changer.example()))
    if not requirement.needs:
        # The timing waits for a right answer, but waste can be pointed out at once.
        timed = [other for other in answer.sheet.requirements.values() if other.speed_up]
        waste = speed.wasted_effort(answer, timed[0].cases[0]) if timed else None
        if waste is speed.LOOP or (waste and all(found.code != "shape" for found in findings)):
            findings.append(waste)
    return findings


def _without_globals(
    answer: Answer, attempts: list[Attempt]
) -> tuple[Answer, list[Attempt], list[Finding]]:
    """Give notebook variables the values that were meant, to see the mistakes behind them."""
    cases = [attempt.case for attempt in attempts]
    first_failure = next(attempt for attempt in attempts if not attempt.right)
    culprits = []
    suspects = sorted(item for item in answer.notebook_names().items() if item[1] != "other")
    mended = replace(answer, rebound=tuple(suspects))
    mended_attempts = mended.attempt(cases) if suspects else attempts
    for name, kind in suspects:
        if name in mended.trial(cases[0])["names"]:
            others = tuple(item for item in suspects if item[0] != name)
            without = replace(answer, rebound=others).attempt(cases)
            if not all(map(_same_outcome, without, mended_attempts)):
                culprits.append(name)
        elif kind == "data":
            culprits.append(name)
    if not culprits:
        return mended, mended_attempts, []
    message = (
        f"You read {' and '.join(f'`{name}`' for name in culprits)} from the notebook, not from "
        "your arguments, so other data give a wrong result. Take every array and size from the "
        "arguments."
    )
    return mended, mended_attempts, [Finding("uses-global", message, first_failure.example())]


def _same_outcome(first: Attempt, second: Attempt) -> bool:
    if first.reading is None or second.reading is None:
        return first.problem == second.problem
    rule = first.case.rule
    return all(rule.alike(value, second.reading[part]) for part, value in first.reading.items())


def _wrong_values(
    answer: Answer, attempts: list[Attempt], requirement: Requirement
) -> list[Finding]:
    failed = [attempt for attempt in attempts if not attempt.right]
    findings, explained = _known_mistakes(attempts, requirement.signatures)
    # A mistake matches only if it stops on the same cases, so it explains those errors too.
    compared = all(a.reading or not a.case.blame for a in failed)
    if findings and compared and all(explained >= set(a.wrong_parts) for a in failed):
        return findings

    blamed = [attempt for attempt in failed if attempt.case.blame]
    findings += _once_each(
        [replace(a.case.blame, example=a.example()) for a in blamed if a.case.blame]
    )
    failed = [attempt for attempt in failed if not attempt.case.blame]
    stopped = [replace(a.problem, example=a.example()) for a in failed if a.problem]
    findings += stopped[:1]
    unexplained = [
        (part, replace(a.case.rule.explain(part, a.reading), example=a.example(part)))
        for a in failed
        if a.reading
        for part in a.wrong_parts
        if part not in explained
    ]
    by_term = terms.diagnose(answer) if failed and not requirement.needs and not explained else []
    for part in dict.fromkeys(part for part, _ in unexplained):
        options = [finding for other, finding in unexplained if other == part]
        finding = next((option for option in options if option.code == "shape"), options[0])
        if finding.code == "shape" or not by_term:
            findings.append(finding)
    return findings + by_term


def _known_mistakes(
    attempts: list[Attempt], signatures: tuple[Signature, ...]
) -> tuple[list[Finding], set[str]]:
    """The known mistakes whose numbers the answer reproduces, and the parts that they explain."""
    findings: list[Finding] = []
    explained: set[str] = set()
    matches = [(parts, s) for s in signatures if (parts := _reproduced_parts(attempts, s))]
    for parts, signature in sorted(matches, key=lambda m: (len(m[1].findings), -len(m[0]))):
        if parts.isdisjoint(explained):
            explained |= parts
            shown = next(a for a in attempts if parts.intersection(a.wrong_parts))
            example = shown.example(next(part for part in shown.wrong_parts if part in parts))
            findings += [replace(finding, example=example) for finding in signature.findings]
    return findings, explained


def _reproduced_parts(attempts: list[Attempt], signature: Signature) -> set[str]:
    """The parts that the mistake gets wrong, if the answer has its values there on every case."""
    pairs = [p for p in zip(attempts, signature.readings, strict=True) if not p[0].case.blame]
    parts = {part for a, theirs in pairs if theirs for part in a.case.rule.wrong_parts(theirs)}
    for attempt, theirs in pairs:
        mine, rule = attempt.reading, attempt.case.rule
        if mine is None or theirs is None:
            if mine is not theirs:
                return set()
        elif not all(rule.alike(mine[part], theirs[part]) for part in parts):
            return set()
    return parts if any(parts.intersection(a.wrong_parts) for a in attempts) else set()


def _once_each(findings: list[Finding]) -> list[Finding]:
    """The first finding with each message: cases run from small to large."""
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.message, finding)
    return list(first.values())
