"""Turning the runner's results into a record and the files of the autograded folder."""

from collections.abc import Mapping
from itertools import takewhile

from grader.files import Files, digest
from grader.records.autograded import autograded_files
from grader.records.record import Record, StoredVerdict
from grader.running import CellResult, Result
from grader.submissions.steps import RebuiltCell
from grader.submissions.work import Work


def add_result(record: Record, work: Work, result: Result, set_aside: Mapping[str, str]) -> Files:
    """Add one notebook's marks to `record`, and return its autograded files."""
    outcomes = dict(zip(work.running, result.cells, strict=True))
    answers = {s.cell.exercise: s.source for s in work.steps if s.cell and s.role == "answer"}
    record.notes.extend(note for note in result.notes if note not in record.notes)
    for index, step in enumerate(work.steps):
        cell = step.cell
        if cell is None or cell.role == "provided":
            continue
        key = work.notebook.key(cell)
        if cell.role == "answer" and _is_blank(work.steps, index):
            record.blank.append(key)
        if cell.points is None:
            continue
        # A task has no answer cell, so its mark is for all that the student wrote.
        marked = answers.get(cell.exercise) or [s.source for s in work.steps if s.role == "added"]
        record.answers[key] = digest(marked, cell.points)[:16]
        if cell.role != "test":
            record.answers[f"{key} beside"] = digest(_beside(work.steps, index))[:16]
            record.scores[key] = 0.0 if key in record.blank else None
            continue
        if why := set_aside.get(key) or outcomes[step].unsupported:
            record.unjudged[key] = why
            outcomes[step] = CellResult()
        outcome = outcomes[step]
        record.scores[key] = outcome.score
        record.verdicts[key] = StoredVerdict(
            cell.grade_id, cell.exercise, outcome.findings, outcome.measures
        )
    files = autograded_files(work, outcomes)
    record.notebooks[work.notebook.name] = digest(files[f"{work.notebook.name}.ipynb"])
    return files


def _is_blank(steps: list[RebuiltCell], index: int) -> bool:
    """Whether an answer is as it was released, with no cell beside it that could be the answer."""
    step = steps[index]
    assert step.cell
    unchanged = step.saved is not None and step.source == step.cell.released
    return unchanged and not _beside(steps, index)


def _beside(steps: list[RebuiltCell], index: int) -> list[str]:
    """The texts of the cells that the student added just above and below this one."""
    sides = (reversed(steps[:index]), steps[index + 1 :])
    return [s.source for side in sides for s in takewhile(lambda s: s.role == "added", side)]
