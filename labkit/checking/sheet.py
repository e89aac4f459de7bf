"""An exercise as numbers: inputs, right results, and what the known mistakes give instead."""

from dataclasses import dataclass, field
from typing import Any

from labkit.findings import Finding
from labkit.rules import Reading, Rule


@dataclass(frozen=True)
class Case:
    """One call of the student's function, and the rule that its output must meet."""

    inputs: dict[str, Any]
    rule: Rule
    call: str
    # What a failure means, for a case that is built to expose one weakness.
    blame: Finding | None = None


@dataclass(frozen=True)
class Signature:
    """A known mistake's reading on each of a requirement's cases; None where it has none."""

    findings: tuple[Finding, ...]
    readings: tuple[Reading | None, ...]


@dataclass(frozen=True)
class Requirement:
    """Something that carries marks. It is tried only when those that it `needs` are met."""

    title: str
    cases: tuple[Case, ...]
    needs: tuple[str, ...] = ()
    signatures: tuple[Signature, ...] = ()
    keeps_inputs: bool = False
    # If positive, the case is timed and must beat a Python loop by this factor.
    speed_up: float = 0.0


@dataclass(frozen=True)
class Sheet:
    """All that is needed to check one exercise. It holds no code that solves it."""

    name: str
    requirements: dict[str, Requirement]
    hints: tuple[str, ...]
    tensors: bool = False
    banned: tuple[str, ...] = ()
    # The input whose rows are handled independently, each giving one entry of the result.
    rows: str = ""
    # Plain data for the diagnosis, on the public sheet alone.
    clues: dict[str, Any] = field(default_factory=dict)
