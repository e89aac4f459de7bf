"""What one check has learnt about an answer so far. One slip often fails several requirements."""

import functools
from dataclasses import dataclass, field

from labkit.checking.answer import Answer, Attempt
from labkit.diagnosis.edit import Edit
from labkit.diagnosis.program import Program, find_program
from labkit.findings import Finding

# For a whole check, in the sandbox's units of work; and for one requirement, at most and at least.
BUDGET, LARGEST_SHARE, SMALLEST_SHARE = 1_100_000, 800_000, 200_000


@dataclass(frozen=True)
class Entry:
    """The findings about one requirement, with the edits behind them if there are any."""

    findings: list[Finding]
    edits: tuple[Edit, ...]
    failure: Attempt


@dataclass
class Dossier:
    program: Program | None
    entries: list[Entry] = field(default_factory=list)
    spent: float = 0.0

    @property
    def allowance(self) -> float:
        return min(max(BUDGET - self.spent, SMALLEST_SHARE), LARGEST_SHARE)


@functools.lru_cache(maxsize=1)
def dossier_of(answer: Answer) -> Dossier:
    """Each check makes a new `Answer`, so nothing carries over from one check to the next."""
    earlier = [*answer.sheet.clues.get("earlier", ()), *answer.stand_ins]
    return Dossier(find_program(answer.function, answer.sheet.name, earlier))
