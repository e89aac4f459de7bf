"""What the student reads: HTML in Jupyter, and plain text elsewhere."""

import html
import re
import textwrap
from dataclasses import dataclass

from labkit.checking.assess import Outcome
from labkit.findings import NOT_WRITTEN, Finding

GREEN, ORANGE, GREY, BLUE = "#009e73", "#d55e00", "#999999", "#0072b2"
SIGNS = {True: "✓", False: "✗", None: "–"}


@dataclass(frozen=True, repr=False)
class Note:
    """A heading and some lines, each with an optional detail in small print."""

    heading: str
    lines: tuple[tuple[str, str], ...] = ()
    colour: str = GREY

    def __repr__(self) -> str:
        text = [self.heading]
        for line, detail in self.lines:
            text += textwrap.wrap(line, 98, initial_indent="  ", subsequent_indent="  ")
            text += textwrap.wrap(detail, 98, initial_indent=" " * 6, subsequent_indent=" " * 6)
        return "\n".join(text)

    def _repr_html_(self) -> str:
        small = '<div style="margin:.2em 0 .4em 1.5em;font:.85em monospace;opacity:.85">{}</div>'
        lines = "".join(
            f'<div style="margin-top:.3em">{_markup(line)}</div>'
            + (small.format(html.escape(detail)) if detail else "")
            for line, detail in self.lines
        )
        style = f"border-left:4px solid {self.colour};background:{self.colour}14;padding:.6em 1em"
        # The classes stop MathJax from reading a dollar sign in an error as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style};max-width:52em">'
            f"<b>{_markup(self.heading)}</b>{lines}</div>"
        )


@dataclass(frozen=True, repr=False)
class Report:
    """The result of `check`."""

    name: str
    outcomes: dict[str, Outcome]

    @property
    def findings(self) -> list[Finding]:
        found = [finding for outcome in self.outcomes.values() for finding in outcome.findings]
        first = {finding.message: finding for finding in reversed(found)}
        return [finding for finding in dict.fromkeys(found) if first[finding.message] == finding]

    @property
    def passed(self) -> bool:
        return all(outcome.met and not outcome.findings for outcome in self.outcomes.values())

    @property
    def written(self) -> bool:
        begun = any(outcome.met for outcome in self.outcomes.values())
        return begun or self.findings != [NOT_WRITTEN]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return repr(self._note())

    def _repr_html_(self) -> str:
        return self._note()._repr_html_()

    def _note(self) -> Note:
        if not self.written:
            advice = (
                "Put your code in place of `raise NotImplementedError()`. "
                f"If you are stuck, run `labkit.hint({self.name})`."
            )
            return Note(f"`{self.name}` is not written yet.", ((advice, ""),))
        lines, unsaid = [], self.findings
        for outcome in self.outcomes.values():
            lines.append((f"{SIGNS[outcome.met]} {outcome.title}{_remark(outcome)}", ""))
            new = [finding for finding in outcome.findings if finding in unsaid]
            # Findings that share an example show it once, under the last of them.
            last = {finding.example: finding for finding in new}
            lines += [(f"→ {f.message}", f.example if last[f.example] is f else "") for f in new]
            unsaid = [finding for finding in unsaid if finding not in outcome.findings]
        if self.passed:
            return Note(f"`{self.name}` passes.", tuple(lines), GREEN)
        return Note(f"`{self.name}` is not there yet.", tuple(lines), ORANGE)


def summary(reports: dict[str, Report | None]) -> Note:
    """One line for each exercise. None stands for one that is not defined."""
    lines = []
    for name, report in reports.items():
        if report is None:
            lines.append((f"– `{name}` is not defined. Run its cell.", ""))
        elif not report.written:
            lines.append((f"– `{name}` is not written yet.", ""))
        elif report.passed:
            lines.append((f"✓ `{name}` passes.", ""))
        else:
            lines.append((f"✗ `{name}`: {' '.join(f.message for f in report.findings)}", ""))
    left = sum(not report for report in reports.values())
    if left:
        return Note(f"Still to do: {left} of {len(reports)} exercises.", tuple(lines))
    return Note("Everything passes. Save the notebook and hand it in.", tuple(lines), GREEN)


def _remark(outcome: Outcome) -> str:
    if outcome.met is None:
        return " (checked once the above is mended)"
    if outcome.met and outcome.speed_up:
        return f" ({outcome.speed_up:.0f} times as fast)"
    return ""


def _markup(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", html.escape(text))
