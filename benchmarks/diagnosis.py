"""Score the self-check on synthetic wrong answers whose faulty text is recorded.

    python -m benchmarks.diagnosis tests/labkit/diagnosis/slips --dump findings.md

The folder has a file for each lab, with objects that hold `id`, `lab`, `exercise`, `source`,
`faulty` (the faulty texts) and `slip` (what is wrong). `as_good` may list other texts where the
slip shows, such as the use of a wrongly defined variable. The table sorts the answers by machine.
Whether a finding is true takes a reader, so the dump sets each beside its recorded slip.
"""

import argparse
import contextlib
import functools
import json
import linecache
import statistics
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nbformat
from threadpoolctl import threadpool_limits

from labkit.checking.assess import assess
from labkit.checking.sheet import Sheet
from labkit.findings import Finding
from lib import rubrics

SOURCE = Path(__file__).parents[1] / "source"

# Findings that report a symptom, unless they point at something.
SYMPTOMS = {
    *("mismatch", "raises", "shape", "unexplained", "distribution", "condition"),
    *("axes", "tilt", "centre", "outline"),
}
SORTS = {
    "placed": "a finding points at recorded faulty text",
    "named": "a finding names a mistake or a term, and points at nothing",
    "elsewhere": "the findings point at other text only; they may be true or false",
    "vague": "only a symptom is reported",
    "passed": "the answer is not caught",
}


@dataclass(frozen=True)
class Result:
    slip: dict[str, Any]
    findings: list[Finding]
    seconds: float

    @property
    def sort(self) -> str:
        if not self.findings:
            return "passed"
        if any(points_at_fault(finding, self.slip) for finding in self.findings):
            return "placed"
        listed = {m.message for e in rubrics.exercises(self.slip["lab"]) for m in e.mistakes}
        unplaced = [found for found in self.findings if not found.where]
        if any(found.message in listed or found.code not in SYMPTOMS for found in unplaced):
            return "named"
        return "elsewhere" if any(finding.where for finding in self.findings) else "vague"


def points_at_fault(finding: Finding, slip: dict[str, Any]) -> bool:
    """Whether the marked text overlaps a faulty one."""
    source, line, where = (
        " ".join(t.split()) for t in (slip["source"], finding.line, finding.where)
    )
    if not where or line not in source:
        return False
    texts = [*slip["faulty"], *slip.get("as_good", ())]
    faulty = [span for text in texts for span in _spans(" ".join(text.split()), source)]
    marked = [(at + a, at + b) for at, _ in _spans(line, source) for a, b in _spans(where, line)]
    return any(a < d and c < b for a, b in marked for c, d in faulty)


def _spans(part: str, text: str) -> list[tuple[int, int]]:
    return [(at, at + len(part)) for at in range(len(text)) if text.startswith(part, at)]


def check(slip: dict[str, Any], listed: bool = True) -> Result:
    """Run the answer below the lab's own cells, right earlier answers included, and check it."""
    lab, name = slip["lab"], slip["exercise"]
    notebook: dict[str, Any] = {"__name__": "__main__"}
    with contextlib.chdir(SOURCE / lab):
        for number, cell in enumerate([*_cells_above(lab, name), slip["source"]]):
            filename = f"<{slip['id']} cell {number}>"
            linecache.cache[filename] = len(cell), None, cell.splitlines(keepends=True), filename
            exec(compile(cell, filename, "exec"), notebook)
    sheets = _sheets(lab, listed)
    start = time.process_time()
    outcomes = assess(notebook[name], sheets[name], sheets)
    seconds = time.process_time() - start
    findings = {found.message: found for each in outcomes.values() for found in each.findings}
    return Result(slip, list(findings.values()), seconds)


@functools.cache
def _cells_above(lab: str, name: str) -> list[str]:
    [path] = (SOURCE / lab).glob("*.ipynb")
    cells = []
    for cell in nbformat.read(path, as_version=4).cells:
        grading = cell.metadata.get("nbgrader", {})
        if grading.get("grade_id") == name:
            break
        is_needed = "illustration" not in cell.metadata.get("tags", ()) and not grading.get("grade")
        if cell.cell_type == "code" and is_needed:
            cells.append(cell.source.replace("plots.use_style()", ""))
    return cells


@functools.cache
def _sheets(lab: str, listed: bool) -> dict[str, Sheet]:
    sheets = {exercise.name: exercise.public for exercise in rubrics.exercises(lab)}
    return sheets if listed else {name: _unlisted(sheet) for name, sheet in sheets.items()}


def _unlisted(sheet: Sheet) -> Sheet:
    requirements = {name: replace(r, signatures=()) for name, r in sheet.requirements.items()}
    return replace(sheet, requirements=requirements)


def table(results: list[Result]) -> str:
    rows = [f"{'':6} answers {' '.join(f'{sort:>9}' for sort in SORTS)}  located  mean s  worst s"]
    for lab in [*sorted({result.slip["lab"] for result in results}), "all"]:
        chosen = [result for result in results if lab in (result.slip["lab"], "all")]
        counts, seconds = Counter(r.sort for r in chosen), [r.seconds for r in chosen]
        rate = (counts["placed"] + counts["named"]) / len(chosen)
        rows.append(
            f"{lab:6} {len(chosen):7} {' '.join(f'{counts[sort]:9}' for sort in SORTS)} "
            f"{rate:8.0%} {statistics.mean(seconds):7.2f} {max(seconds):8.2f}"
        )
    return "\n".join(rows)


def dumped(result: Result) -> str:
    slip = result.slip
    lines = [f"### {slip['id']}: {result.sort}, {result.seconds:.2f} s", ""]
    lines += ["```python", slip["source"].strip(), "```", f"Slip: {slip['slip']} {slip['faulty']}"]
    lines += [f"- [{f.code}] {f.message} WHERE: {f.where or '-'}" for f in result.findings]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dump", type=Path, help="write every finding beside its recorded slip")
    parser.add_argument("--only", default="", help="only the answers with this in their id")
    parser.add_argument("--listed", choices=("with", "without"), help="one run in place of both")
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.json"))
    slips = [slip for file in files for slip in json.loads(file.read_bytes())]
    slips = [slip for slip in slips if arguments.only in slip["id"]]
    sections = []
    for listed in [arguments.listed] if arguments.listed else ["with", "without"]:
        with threadpool_limits(1):
            results = [check(slip, listed == "with") for slip in slips]
        heading = f"{listed.capitalize()} the listed mistakes"
        print(heading, table(results), "", sep="\n")
        sections += [f"## {heading}", *map(dumped, results)]
    print(*(f"{sort}: {meaning}" for sort, meaning in SORTS.items()), sep="\n")
    print("located: placed or named. Times are CPU seconds for a whole check.")
    if arguments.dump:
        arguments.dump.write_text("\n\n".join(sections) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
