"""Try an exercise on its own right answers and known mistakes, before students meet it."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from labkit.checking.assess import assess
from labkit.checking.sheet import Sheet
from lib.rubrics.kit.exercise import Exercise
from lib.rubrics.kit.specimens import RUBRICS


def audit(exercise: Exercise, public: Sheet) -> None:
    """Raise ValueError unless each answer and each mistake gets the verdict that it should."""
    for answer in exercise.answers:
        function = exercise.function(answer)
        said = _said(function, public) + [f"It fails {n!r}." for n in exercise.unmet(function)]
        if said:
            raise ValueError(f"the right answer {answer.__name__} does not pass. {said[0]}")

    known = {mistake.message for mistake in exercise.mistakes}
    for mistake in exercise.mistakes:
        function = exercise.function(mistake)
        if not exercise.unmet(function):
            raise ValueError(
                f"the mistake {mistake.name} loses no marks. Add an input that shows it."
            )
        said = _said(function, public)
        if not said or known.intersection(said) != {mistake.message} - {""}:
            instead = f"It is told: {' '.join(said)}" if said else "It passes the self-check."
            raise ValueError(f"the mistake {mistake.name} does not get its own message. {instead}")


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


def _said(function: Any, public: Sheet) -> list[str]:
    outcomes = assess(function, public).values()
    return [finding.message for outcome in outcomes for finding in outcome.findings]
