"""Recognise the mistakes that a rubric lists, by their numbers."""

from collections.abc import Sequence

from labkit.checking.answer import Attempt
from labkit.checking.sheet import Signature


def known_mistakes(
    attempts: Sequence[Attempt], signatures: Sequence[Signature]
) -> list[tuple[Signature, set[str]]]:
    """The mistakes whose numbers the answer reproduces, each with the parts that it explains."""
    found: list[tuple[Signature, set[str]]] = []
    matches = [(s, parts) for s in signatures if (parts := _reproduced_parts(attempts, s))]
    for signature, parts in sorted(matches, key=lambda m: (len(m[0].findings), -len(m[1]))):
        if all(parts.isdisjoint(explained) for _, explained in found):
            found.append((signature, parts))
    return found


def _reproduced_parts(attempts: Sequence[Attempt], signature: Signature) -> set[str]:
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
