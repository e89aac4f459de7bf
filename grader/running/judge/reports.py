"""What a test prints: lines that start with FEEDBACK, MEASURE and the like are kept."""

import math
import re
from contextlib import suppress
from dataclasses import replace

from grader.running.jobs import CellResult, Explanation
from grader.running.judge.outputs import storable

MAX_FINDINGS, MAX_LINE = 50, 2000
_FEEDBACK = re.compile(r"FEEDBACK(?: \[([^\]]*)\])?: (.*)")
_DETAIL = re.compile(r"(EXAMPLE|LINE|WHERE):(?: (.*))?")
_MEASURE = re.compile(r"MEASURE ([^:]+): (\S+)")


def read_report(printed: str, answer_lines: list[str], result: CellResult) -> None:
    findings = result.findings
    for line in storable(printed).split("\n"):
        line = line.strip()[:MAX_LINE]
        if match := _FEEDBACK.fullmatch(line):
            findings.append(Explanation(match[1] or "", match[2]))
        elif (match := _DETAIL.fullmatch(line)) and findings:
            last, text = findings[-1], match[2] or ""
            if match[1] == "EXAMPLE":
                example = f"{last.example}\n{text}" if last.example else text
                findings[-1] = replace(last, example=example)
            elif match[1] == "LINE":
                unique = text and answer_lines.count(text.strip()) == 1
                number = answer_lines.index(text.strip()) + 1 if unique else 0
                findings[-1] = replace(last, line=text, line_number=number)
            elif text in last.line:
                findings[-1] = replace(last, where=text)
        elif match := _MEASURE.fullmatch(line):
            with suppress(ValueError):
                if math.isfinite(value := float(match[2])):
                    result.measures[match[1]] = value
    del findings[MAX_FINDINGS:]
