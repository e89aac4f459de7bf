"""Gather the findings about a requirement that an answer does not meet."""

import ast
import contextlib
from collections.abc import Iterator

import numpy as np

from labkit.checking import speed
from labkit.checking.answer import Answer, Attempt
from labkit.checking.sheet import Requirement
from labkit.checking.verdict import Verdict
from labkit.diagnosis import laws, watching
from labkit.diagnosis.dossier import dossier_of
from labkit.diagnosis.examples import example
from labkit.diagnosis.inquiry import Inquiry
from labkit.diagnosis.program import Program
from labkit.diagnosis.sandbox import Sandbox
from labkit.diagnosis.variables import without_notebook_variables
from labkit.findings import Finding, listed


def diagnose(verdict: Verdict, requirement: Requirement) -> list[Finding]:
    """This runs in the process that holds the student's function, on a public sheet."""
    if verdict.race and verdict.race.finding:
        return [verdict.race.finding]
    answer, attempts = verdict.answer, verdict.attempts
    for attempt in attempts:
        if attempt.problem and attempt.problem.code == "not-implemented":
            return [attempt.problem]
    failed = next((attempt for attempt in attempts if not attempt.right), None)
    borrowed: list[str] = []
    if failed:
        answer, attempts, borrowed = without_notebook_variables(answer, attempts)
    findings = []
    dossier = dossier_of(verdict.answer)
    with _sandbox(dossier.program, answer, attempts) as sandbox, np.errstate(all="ignore"):
        if failed and borrowed:
            findings.append(_notebook_variables(sandbox, borrowed, example(answer.sheet, failed)))
        findings += Inquiry(answer, requirement, attempts, sandbox, dossier).findings()
        if changer := next((attempt for attempt in attempts if attempt.changed), None):
            findings.append(_changed_input(sandbox, changer, example(answer.sheet, changer)))
    # The timing waits for a right answer, but waste can be pointed out at once.
    timed = [other for other in answer.sheet.requirements.values() if other.speed_up]
    if timed and not requirement.needs:
        waste = speed.wasted_effort(answer, timed[0].cases[0])
        if waste is speed.LOOP or (waste and all(found.code != "shape" for found in findings)):
            findings.append(waste)
    return findings


@contextlib.contextmanager
def _sandbox(
    program: Program | None, answer: Answer, attempts: list[Attempt]
) -> Iterator[Sandbox | None]:
    """A sandbox whose copy of the code behaves as the function did, if there is one."""
    telling = next((attempt for attempt in attempts if not attempt.right), attempts[0])
    for dtype in (np.float64, np.float32)[: 1 + answer.sheet.tensors] if program else ():
        assert program
        sandbox = Sandbox(program, answer, dtype)
        with sandbox.surroundings():
            case = laws.with_fewer_draws(telling.case, laws.VERY_FEW_DRAWS)
            run = sandbox.run(case)
            same_error = (
                type(run.error).__name__ == telling.error.type if telling.error else not run.error
            )
            if same_error and (case is not telling.case or bool(run.wrong) != telling.right):
                yield sandbox
                return
    yield None


def _notebook_variables(sandbox: Sandbox | None, names: list[str], shown: str) -> Finding:
    message = (
        f"You read {listed([f'`{name}`' for name in names])} from the notebook, not from your "
        "arguments, so other data give a wrong result. Take every array and size from those."
    )
    finding = Finding("uses-global", message, shown)
    for node in sandbox.program.expressions if sandbox else ():
        if sandbox and isinstance(node, ast.Name) and node.id in names:
            return sandbox.program.pointing(finding, node)
    return finding


def _changed_input(sandbox: Sandbox | None, attempt: Attempt, shown: str) -> Finding:
    name = attempt.changed[0]
    message = (
        f"You change the caller's `{name}`, by writing into the array that you were given. Make a "
        "new array instead."
    )
    finding = Finding("mutates-input", message, shown)
    if sandbox and (node := watching.where_input_is_changed(sandbox, attempt.case, name)):
        return sandbox.program.pointing(finding, node)
    return finding
