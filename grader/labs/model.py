"""Grading the model answer, to find the tests that no student should be marked by."""

from dataclasses import dataclass, field
from pathlib import Path

from grader.files import holds, write_whole
from grader.labs.lab import Lab
from grader.running import CellResult, Pool
from grader.submissions.work import model_work


@dataclass(frozen=True)
class ModelCheck:
    """Both parts may quote hidden tests, so they are for the instructor alone."""

    set_aside: dict[str, str] = field(default_factory=dict)  # why, for each test's key
    fault: str = ""  # why nothing can be graded


def check_model(lab: Lab, pool: Pool) -> ModelCheck:
    # Where students hand in files of their own, source/ has only the starters.
    if lab.own_files or holds(_stamp(lab), lab.version.encode()):
        return ModelCheck()
    work = {notebook.name: model_work(lab, notebook) for notebook in lab.notebooks}
    set_aside = {}
    for result in pool.run(each.job(name) for name, each in work.items()):
        if result.fault:
            return ModelCheck(fault=f"The model answer cannot be graded: {result.fault}")
        model = work[result.key]
        for step, outcome in zip(model.running, result.cells, strict=True):
            if step.cell and step.role == "test" and outcome.score != step.cell.points:
                set_aside[model.notebook.key(step.cell)] = _why(outcome, step.cell.points or 0)
    # Only a pass is remembered: a failure may come from the machine, and may have been mended.
    if not set_aside:
        write_whole(_stamp(lab), lab.version.encode())
    return ModelCheck(set_aside)


def _stamp(lab: Lab) -> Path:
    return lab.course.cache / f"{lab.name}.checked"


def _why(outcome: CellResult, points: float) -> str:
    if outcome.unsupported:
        return outcome.unsupported
    details = [finding.message for finding in outcome.findings] + outcome.notes
    details += [o["ename"] for o in outcome.outputs if o["output_type"] == "error"]
    return " ".join([f"The model answer scores {outcome.score:g} of {points:g}.", *details])
