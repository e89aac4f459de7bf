"""What the diagnosis needs to know about the right answers: their steps and terms, as numbers."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from labkit.checking.answer import Answer
from labkit.checking.sheet import Case, Requirement, Sheet
from labkit.diagnosis import laws
from labkit.diagnosis.adjustments import is_part_of
from labkit.diagnosis.forms import FORMS
from labkit.diagnosis.goal import is_small
from labkit.diagnosis.program import Program, find_program
from labkit.diagnosis.sandbox import Sandbox
from labkit.diagnosis.steps import Step, Steps, fingerprint, pack_steps, trace
from labkit.diagnosis.terms import contributions
from labkit.findings import Array, listed
from labkit.rules import Values
from lib.rubrics.kit.specimens import RUBRICS

if TYPE_CHECKING:
    from lib.rubrics.kit.exercise import Exercise

STEP_CASES, TERM_CASES = 2, 4
# For one requirement's steps. Clues travel in the standalone notebook, so they are kept small.
MOST_NUMBERS = 900


def clues(exercise: "Exercise", sheet: Sheet) -> dict[str, Any]:
    """Plain data for `Sheet.clues`. It holds numbers and names, and none of the answers' code."""
    earlier = [other.name for other in exercise.earlier]
    found: dict[str, Any] = {"earlier": earlier, "steps": {}, "terms": {}}
    sandboxes = list(_sandboxes(exercise, sheet))
    if not sandboxes:
        return found
    found["needed"] = _needed([sandbox.program for sandbox in sandboxes])
    names = _names(exercise, sandboxes[0].program)
    with sandboxes[0].surroundings():
        for name, requirement in sheet.requirements.items():
            if cases := _telling_cases(requirement):
                steps = _steps(sandboxes, cases[:STEP_CASES], names)
                if steps.steps:
                    found["steps"][name] = pack_steps(steps, requirement.cases)
                found["terms"][name] = dict(_terms(sandboxes[0], requirement, cases, names))
    return found


def _sandboxes(exercise: "Exercise", sheet: Sheet) -> Iterator[Sandbox]:
    """The right answers; or else the reference, if it is a `def` of the rubric's own."""
    reference = exercise.reference
    is_own = getattr(reference, "__module__", "").startswith(RUBRICS)
    is_answer = (
        is_own and not exercise.tensors and getattr(reference, "__name__", "").isidentifier()
    )
    for answer in exercise.answers or ([reference] if reference and is_answer else []):
        function = exercise.function(answer)
        if program := find_program(function, exercise.name):
            yield Sandbox(program, Answer(function, sheet))


def _needed(programs: list[Program]) -> list[int]:
    """The places of the arguments whose values all the answers use."""
    used = []
    for program in programs:
        tree = program.answer.tree
        parameters = tree.args.args if isinstance(tree, ast.FunctionDef) else []
        used.append({n for n, each in enumerate(parameters) if each.arg in program.names_used})
    return sorted(set.intersection(*used))


def _names(exercise: "Exercise", program: Program) -> dict[ast.AST, str]:
    """The expressions of the first answer that the rubric gives names to."""
    names: dict[ast.AST, str] = {}
    for name, text in exercise.steps.items():
        wanted = ast.unparse(ast.parse(text))
        nodes = [node for node in program.expressions if ast.unparse(node) == wanted]
        if not nodes:
            raise ValueError(f"{exercise.name}: the step {text!r} is not in its first answer.")
        names |= dict.fromkeys(nodes, name)
    return names


def _telling_cases(requirement: Requirement) -> list[Case]:
    """Small ordinary cases, first those with no axis of length 1, which hides many slips."""

    def is_edge(case: Case) -> bool:
        return any(1 in getattr(value, "shape", ()) for value in case.inputs.values())

    cases = [case for case in requirement.cases if is_small(case) and not case.blame]
    return [] if requirement.speed_up else sorted(cases, key=is_edge)[:TERM_CASES]


def _steps(sandboxes: list[Sandbox], cases: list[Case], names: dict[ast.AST, str]) -> Steps:
    """Each distinct value that the answers compute, the same on every run."""
    steps: dict[bytes, Step] = {}
    numbers = 0
    for sandbox in sandboxes:
        for node, values in _steady_values(sandbox, cases):
            key = np.array([fingerprint(v) for v in values], np.float32).round(4).tobytes()
            is_added = is_part_of(sandbox.program, node, ast.Add, ast.Sub)
            if key not in steps:
                size = sum(value.size for value in values)
                if numbers + size > MOST_NUMBERS:
                    continue
                numbers += size
                steps[key] = Step("", dict(zip(map(id, cases), values, strict=True)))
            known = steps[key]
            name = known.name or names.get(node, "")
            steps[key] = replace(known, name=name, is_added=known.is_added or is_added)
    return Steps(tuple(cases), tuple(steps.values()))


def _steady_values(sandbox: Sandbox, cases: list[Case]) -> Iterator[tuple[ast.AST, list[Array]]]:
    few = [laws.with_fewer_draws(case, laws.FEW_DRAWS) for case in cases]
    traces = [trace(sandbox, case).values for case in few]
    again = trace(sandbox, few[0]).values
    for node in sandbox.program.expressions:
        if isinstance(node, ast.Constant) or not all(node in each for each in [*traces, again]):
            continue
        values = [each[node] for each in traces]
        if np.array_equal(values[0], again[node]) and all(np.isfinite(v).all() for v in values):
            yield node, values


def _terms(
    sandbox: Sandbox, requirement: Requirement, cases: list[Case], names: dict[ast.AST, str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """For each part that the first answer computes as a sum, its terms."""
    rule = cases[0].rule
    cases = [case for case in cases if case.call == cases[0].call]
    if not all(isinstance(case.rule, Values) for case in cases) or not isinstance(rule, Values):
        return
    for part in rule.judged or rule.expected:
        for form in FORMS[:2]:
            terms = contributions(sandbox, part, form, cases)
            if len(terms) > 1:
                labels = _labels(sandbox, part, form, cases[0], list(terms), names)
                rows: dict[str, Array] = {}
                for label, row in zip(labels, terms.values(), strict=True):
                    rows[label] = rows.get(label, 0) + row
                places = list(map(id, requirement.cases))
                yield (
                    part,
                    {
                        "form": form,
                        "cases": [places.index(id(case)) for case in cases],
                        "names": list(rows),
                        "terms": np.array(list(rows.values())).round(12).astype(np.float32),
                    },
                )
                break


def _labels(
    sandbox: Sandbox,
    part: str,
    form: str,
    case: Case,
    nodes: list[ast.AST],
    names: dict[ast.AST, str],
) -> list[str]:
    """A term has the name of a named step in it, or else is known by the inputs that move it."""
    labels = [_name_within(sandbox.program, node, names) for node in nodes]
    if all(labels):
        return labels
    before = trace(sandbox, case).values
    moved_by: dict[ast.AST, list[str]] = {node: [] for node in nodes}
    for name, value in case.inputs.items():
        nudged = replace(case, inputs=case.inputs | {name: _nudged(value)})
        after = trace(sandbox, nudged).values
        for node in nodes:
            if not np.array_equal(before.get(node, 0), after.get(node, 0)):
                moved_by[node].append(f"`{name}`")
    return [
        label
        or (f"the term in {listed(moved_by[node])}" if moved_by[node] else "the constant term")
        for label, node in zip(labels, nodes, strict=True)
    ]


def _name_within(program: Program, node: ast.AST, names: dict[ast.AST, str]) -> str:
    nearest = [node, *program.ancestors(node), *ast.walk(node)]
    return next((names[each] for each in nearest if each in names), "")


def _nudged(value: Any) -> Any:
    """A little larger, which keeps a covariance valid. Integers are sizes or indices, and stay."""
    if isinstance(value, tuple):
        return tuple(map(_nudged, value))
    return value * 1.01 if np.asarray(value).dtype.kind == "f" else value
