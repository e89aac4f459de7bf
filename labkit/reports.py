"""What the student reads: HTML in Jupyter, and plain text elsewhere."""

import html
import re
import textwrap
from dataclasses import dataclass

from labkit.checking.assess import Outcome
from labkit.findings import NOT_WRITTEN, Finding

GREEN, ORANGE, GREY, BLUE = "#009e73", "#d55e00", "#999999", "#0072b2"
SIGNS = {True: "✓", False: "✗", None: "–"}
# nbgrader's Validate cuts off longer lines.
WIDTH = 82
MOST_PRINTED_LINES = 12

# Every colour is translucent, so that the theme's own text shows well on it, light or dark.
_PRE = (
    "margin:.3em 0 .4em 1.2em;padding:.4em .6em;background:#8888881a;color:inherit;"
    "font-size:.9em;line-height:1.4;white-space:pre-wrap"
)
_MARK = f"background:#e69f0055;color:inherit;border-bottom:2px solid {ORANGE}"
_CODE = "background:#88888826;color:inherit;padding:0 .25em"


@dataclass(frozen=True)
class Quote:
    """Text that keeps its own lines, such as code. The part `marked` stands out."""

    text: str
    marked: str = ""

    def plain(self) -> str:
        lines = self.text
        if self.marked and self.marked in self.text:
            lines += "\n" + " " * len(self._parts()[0]) + "^" * len(self.marked)
        return textwrap.indent(lines, " " * 6)

    def html(self) -> str:
        before, marked, after = map(html.escape, self._parts())
        marked = marked and f'<mark style="{_MARK}">{marked}</mark>'
        return f'<pre style="{_PRE}">{before}{marked}{after}</pre>'

    def _parts(self) -> tuple[str, str, str]:
        if not self.marked:
            return self.text, "", ""
        # A name such as `d` is marked where it stands alone, and not inside `log_det`.
        start = r"(?<![\w.])" if re.match(r"\w", self.marked) else ""
        end = r"(?!\w)" if re.search(r"\w$", self.marked) else ""
        if alone := re.search(start + re.escape(self.marked) + end, self.text):
            return self.text[: alone.start()], self.marked, self.text[alone.end() :]
        return self.text.partition(self.marked)


@dataclass(frozen=True, repr=False)
class Note:
    """A heading, and under it sentences with `code` in backticks, and quotes."""

    heading: str
    parts: tuple[str | Quote, ...] = ()
    colour: str = GREY

    def body(self) -> str:
        return "\n".join(
            part.plain() if isinstance(part, Quote) else _wrapped(part) for part in self._filled()
        )

    def __repr__(self) -> str:
        return f"{self.heading}\n{self.body()}".rstrip()

    def _repr_html_(self) -> str:
        parts = "".join(
            part.html()
            if isinstance(part, Quote)
            else f'<div style="margin-top:.3em">{_markup(part)}</div>'
            for part in self._filled()
        )
        style = (
            f"border-left:4px solid {self.colour};background:{self.colour}14;padding:.6em 1em;"
            "max-width:52em;line-height:1.5"
        )
        # The classes stop MathJax from reading a dollar sign in an error as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">'
            f"<b>{_markup(self.heading)}</b>{parts}</div>"
        )

    def _filled(self) -> list[str | Quote]:
        return [part for part in self.parts if not isinstance(part, Quote) or part.text]


@dataclass(frozen=True, repr=False)
class Report:
    """The result of `check`. An `obstacle` is the reason that nothing could be checked."""

    name: str
    outcomes: dict[str, Outcome]
    obstacle: Finding | None = None

    @property
    def findings(self) -> list[Finding]:
        first: dict[tuple[str, str], Finding] = {}
        for outcome in self.outcomes.values():
            for finding in outcome.findings:
                first.setdefault((finding.message, finding.where), finding)
        return [self.obstacle] if self.obstacle else list(first.values())

    @property
    def passed(self) -> bool:
        return not self.findings and all(outcome.met for outcome in self.outcomes.values())

    @property
    def written(self) -> bool:
        begun = any(outcome.met for outcome in self.outcomes.values())
        return begun or [finding.message for finding in self.findings] != [NOT_WRITTEN.message]

    @property
    def failed(self) -> bool:
        """Whether it is known to be wrong. One that was stopped, say, may not be."""
        return any(outcome.met is False for outcome in self.outcomes.values())

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return repr(self._note())

    def _repr_html_(self) -> str:
        return self._note()._repr_html_()

    def _note(self) -> Note:
        if self.obstacle:
            return Note(self.obstacle.message)
        if not self.written:
            advice = (
                "Put your code in place of `raise NotImplementedError()`. "
                f"If you are stuck, run `labkit.hint({self.name})`."
            )
            return Note(f"`{self.name}` is not written yet.", (advice,))
        parts: list[str | Quote] = []
        unsaid = self.findings
        for outcome in self.outcomes.values():
            parts.append(f"{SIGNS[outcome.met]} {outcome.title}{_remark(outcome)}")
            if new := [finding for finding in outcome.findings if finding in unsaid]:
                parts += _explained(new, outcome.printed)
            elif outcome.findings:
                parts.append("→ The reason is the same as above.")
            unsaid = [finding for finding in unsaid if finding not in new]
        if self.passed:
            return Note(f"`{self.name}` passes.", tuple(parts), GREEN)
        if self.failed:
            return Note(f"`{self.name}` is not there yet.", tuple(parts), ORANGE)
        return Note(f"`{self.name}` could not be checked to the end.", tuple(parts))


def summary(reports: dict[str, Report | None]) -> Note:
    """A line or two for each exercise. None stands for one that is not defined."""
    parts: list[str | Quote] = []
    stopped_at: set[str] = set()
    for name, report in reports.items():
        if report is None:
            parts.append(f"– `{name}` is not defined. Run its cell.")
        elif not report.written:
            parts.append(f"– `{name}` is not written yet.")
        elif report.passed:
            parts.append(f"✓ `{name}` passes.")
        elif (first := report.findings[0]).code == "stopped" and first.line in stopped_at:
            parts.append(f"– `{name}` was stopped at the same place.")
        else:
            parts += _in_short(report)
            stopped_at |= {first.line} if first.code == "stopped" and first.line else set()
    if left := sum(not report for report in reports.values()):
        return Note(f"Still to do: {left} of {len(reports)} exercises.", tuple(parts))
    return Note("Everything passes. Save the notebook and hand it in.", tuple(parts), GREEN)


def _in_short(report: Report) -> list[str | Quote]:
    parts: list[str | Quote] = []
    name = f"`{report.name}`"
    for finding in report.findings:
        named = (
            finding.message if finding.message.startswith(name) else f"{name}: {finding.message}"
        )
        line = f"→ {finding.message}" if parts else f"{'✗' if report.failed else '–'} {named}"
        parts += [line, Quote(finding.line, finding.where)]
    return parts


def _explained(findings: list[Finding], printed: str) -> list[str | Quote]:
    parts: list[str | Quote] = []
    # Findings that share an example show it once, under the last of them.
    last = {finding.example: finding for finding in findings}
    for finding in findings:
        parts += [f"→ {finding.message}", Quote(finding.line, finding.where)]
        if finding.example and last[finding.example] is finding:
            parts += ["To see it for yourself, paste this into a new cell:", Quote(finding.example)]
    if lines := printed.rstrip().splitlines():
        shown = lines[:MOST_PRINTED_LINES] + ["…"] * (len(lines) > MOST_PRINTED_LINES)
        parts += ["On the first input that failed, your code printed:", Quote("\n".join(shown))]
    return parts


def _remark(outcome: Outcome) -> str:
    if outcome.met is None and not outcome.findings:
        return " (waits for the above)"
    if outcome.met and outcome.speed_up:
        return f" ({outcome.speed_up:.0f} times as fast)"
    return ""


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="  ", subsequent_indent="    ")


def _markup(text: str) -> str:
    return re.sub("`([^`]+)`", rf'<code style="{_CODE}">\1</code>', html.escape(text))
