"""What the instructor is told at the end of grading."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.records.ledger import CellMark
from grader.records.status import Standing


@dataclass(frozen=True)
class _Result:
    fresh: bool
    reason: str
    notes: list[str]
    awaiting: list[str]
    concerns: list[str]


@dataclass
class GradingSummary:
    lab: str
    entries: dict[str, _Result] = field(default_factory=dict)
    unsettled: list[str] = field(default_factory=list)

    def add(self, student: str, standing: Standing, fresh: bool) -> None:
        assert standing.record
        record, marks = standing.record, standing.marks.cells
        awaiting = [
            f"`{key.partition('/')[2]}`: {record.unjudged.get(key) or _why(mark)}"
            for key, mark in sorted(marks.items())
            if mark.awaiting and not record.reason
        ]
        self.entries[student] = _Result(
            fresh, record.reason, record.notes, awaiting, standing.concerns
        )

    @property
    def needs_instructor(self) -> bool:
        entries = self.entries.values()
        return bool(self.unsettled) or any(e.reason or e.awaiting or e.concerns for e in entries)

    def __str__(self) -> str:
        everyone = dict(sorted(self.entries.items()))
        graded = {student: entry for student, entry in everyone.items() if not entry.reason}
        fresh = sum(entry.fresh for entry in graded.values())
        repaired = sum(bool(entry.notes) for entry in graded.values())
        lines = [
            f"{self.lab}: {len(graded)} graded ({fresh} now, {len(graded) - fresh} unchanged), "
            f"{repaired} of them repaired or cut short; {len(everyone) - len(graded)} not graded.",
            *_section("Repaired or cut short", ((s, e.notes) for s, e in graded.items()), 8),
            *_section("Awaiting a manual mark", ((s, e.awaiting) for s, e in graded.items())),
            *_section("Graded, but needs you", ((s, e.concerns) for s, e in graded.items())),
            *_section("Not graded", ((s, [e.reason]) for s, e in everyone.items() if e.reason)),
        ]
        if self.unsettled:
            lines += ["", "In no student's folder:", *(f"  {line}" for line in self.unsettled)]
        return printable("\n".join(lines))


def printable(text: str) -> str:
    """Students name their files, and a terminal obeys control characters."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def _why(mark: CellMark) -> str:
    if mark.manual or mark.extra:
        return "Your mark was for an earlier answer or test."
    return "It is marked by hand."


def _section(title: str, messages: Iterable[tuple[str, list[str]]], most: int = 50) -> list[str]:
    """Each message once, under the students whom it concerns, up to `most` of them by name."""
    students = defaultdict(list)
    for student, texts in messages:
        for text in texts:
            students[text].append(student)
    shared = defaultdict(list)
    for text, group in students.items():
        shared[tuple(group)].append(text)
    lines = []
    for names, texts in shared.items():
        more = f" and {len(names) - most} more" if len(names) > most else ""
        lines.append(f"  {', '.join(names[:most])}{more}")
        lines += [textwrap.indent(text, "      ") for text in texts]
    return ["", f"{title}:", *lines] if lines else []
