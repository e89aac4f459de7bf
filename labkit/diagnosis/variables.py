"""Find the notebook's variables that a function reads in place of its arguments."""

from dataclasses import replace

from labkit.checking.answer import Answer, Attempt


def without_notebook_variables(
    answer: Answer, attempts: list[Attempt]
) -> tuple[Answer, list[Attempt], list[str]]:
    """Give such variables the values that were meant, to see the slips behind them.

    The names returned are those whose values made a difference.
    """
    cases = [attempt.case for attempt in attempts]
    kinds = answer.notebook_names().items()
    suspects = sorted((name, kind) for name, kind in kinds if kind in ("count", "data"))
    rebound = replace(answer, rebound=tuple(suspects))
    meant = rebound.trial(cases[0])["names"]
    if not meant:
        return answer, attempts, []
    retried, culprits = rebound.attempt(cases), []
    for name in meant:
        others = tuple(suspect for suspect in suspects if suspect[0] != name)
        if not all(map(_same_outcome, replace(answer, rebound=others).attempt(cases), retried)):
            culprits.append(name)
    # What was meant is a guess from the name, and a guess that does harm was wrong.
    if not culprits or _score(retried) < _score(attempts):
        return answer, attempts, []
    return rebound, retried, culprits


def _score(attempts: list[Attempt]) -> int:
    return sum(attempt.right + (attempt.reading is not None) for attempt in attempts)


def _same_outcome(first: Attempt, second: Attempt) -> bool:
    if first.reading is None or second.reading is None:
        return first.problem == second.problem
    rule = first.case.rule
    return all(rule.alike(value, second.reading[part]) for part, value in first.reading.items())
