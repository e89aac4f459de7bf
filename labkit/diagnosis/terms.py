"""Say which terms of a sum are wrong, missing or extra.

The clues hold what each term of a right answer adds to the result on a few public inputs. The
student's terms are measured in the same way: a term adds what doubling it adds.
"""

import ast
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from labkit.checking.answer import Attempt
from labkit.checking.sheet import Case, Sheet
from labkit.diagnosis.edit import Edit
from labkit.diagnosis.forms import in_form
from labkit.diagnosis.program import Program, called_name
from labkit.diagnosis.rewrites import operand_of
from labkit.diagnosis.sandbox import Sandbox
from labkit.findings import Array, Finding, listed
from labkit.rules import Values

TOLERANCE = 2e-5
MOST_ADDENDS = 10
_WEIGHTS = {
    0.0: "Your {part} lacks {term}.",
    -1.0: "In your {part}, {term} has the wrong sign.",
    2.0: "In your {part}, {term} is twice what it should be.",
    0.5: "In your {part}, {term} is half what it should be.",
}


@dataclass(frozen=True)
class Sum:
    """A part of the right result as a sum. `terms` has a row for each, over all the cases."""

    part: str
    form: str
    cases: tuple[Case, ...]
    names: tuple[str, ...]
    terms: Array

    def row(self, values: Sequence[Array]) -> Array:
        """One value of the part for each case, in the sum's form and laid out as its terms are."""
        return as_row(self.form, self.cases, values)


def as_row(form: str, cases: Sequence[Case], values: Sequence[Array]) -> Array:
    rows = [in_form(form, value).ravel() for value in values]
    if getattr(cases[0].rule, "any_constant", False):
        rows = [row - row[0] for row in rows]
    return np.concatenate(rows)


def known_sum(sheet: Sheet, requirement: str, part: str) -> Sum | None:
    clue = sheet.clues.get("terms", {}).get(requirement, {}).get(part)
    if not clue:
        return None
    cases = tuple(sheet.requirements[requirement].cases[number] for number in clue["cases"])
    return Sum(part, clue["form"], cases, tuple(clue["names"]), clue["terms"].astype(float))


def misweighted(right: Sum, attempts: Sequence[Attempt]) -> list[Finding]:
    """The terms whose weights are wrong, if that is all that is wrong. This needs no source."""
    readings = {id(attempt.case): attempt.reading for attempt in attempts}
    mine = _part_row(right.part, right.form, right.cases, [readings[id(c)] for c in right.cases])
    if mine is None:
        return []
    error, scale = mine - right.terms.sum(axis=0), np.abs(right.terms).max()
    if np.abs(error).max() <= TOLERANCE * scale:
        return []
    for count in range(1, min(len(right.terms), 3) + 1):
        fits = []
        for chosen in itertools.combinations(range(len(right.terms)), count):
            columns = right.terms[list(chosen)].T
            # Rounding to the weights that slips give makes an accidental fit unlikely.
            excess = (4 * np.linalg.lstsq(columns, error, rcond=None)[0]).round() / 4
            is_tested = len(np.unique(columns.round(5), axis=0)) > count
            if is_tested and np.abs(columns @ excess - error).max() <= TOLERANCE * scale:
                fits.append(dict(zip(chosen, 1 + excess, strict=True)))
        if fits:
            # Two explanations of the same numbers single out neither.
            weights = fits[0].items() if len(fits) == 1 else ()
            return [_weight_finding(right, right.names[k], weight) for k, weight in weights]
    return []


def _weight_finding(right: Sum, term: str, weight: float) -> Finding:
    message = _WEIGHTS.get(
        weight, f"In your {{part}}, {{term}} is {weight:g} times what it should be."
    )
    return Finding(
        "wrong-term" if weight else "term-missing", message.format(part=right.part, term=term)
    )


def unmatched(right: Sum, sandbox: Sandbox) -> Finding | None:
    """Pair the student's terms off with the right ones, and point at what is left over."""
    program = sandbox.program
    mine = contributions(sandbox, right.part, right.form, right.cases)
    theirs = dict(enumerate(right.terms))
    count, tolerance = len(mine), TOLERANCE * np.abs(right.terms).max()
    sizes = sorted(itertools.product(range(1, 5), range(1, 4)), key=sum)
    for own_size, their_size in sizes:
        for own in itertools.combinations(list(mine), own_size):
            for other in itertools.combinations(list(theirs), their_size):
                if all(node in mine for node in own) and all(k in theirs for k in other):
                    gap = sum(mine[node] for node in own) - sum(theirs[k] for k in other)
                    if np.abs(gap).max() <= tolerance:
                        mine = {node: row for node, row in mine.items() if node not in own}
                        theirs = {k: row for k, row in theirs.items() if k not in other}
    if len(mine) == count or len(mine) > 3 or not (mine or theirs):
        return None
    places = [_definition_of(program, node) for node in mine]
    quoted = listed([program.quote(node) for node in mine])
    names = listed([right.names[k] for k in theirs])
    if not mine:
        return Finding("term-missing", f"Your {right.part} lacks {names}. The rest is right.")
    if not theirs:
        finding = Finding("extra", f"Your {right.part} is right but for {quoted}, which is extra.")
    else:
        verb = "does not come to" if len(mine) == 1 else "do not add up to"
        finding = Finding("wrong-term", f"{quoted} {verb} {names}. Your other terms are right.")
    return program.pointing(finding, places[0]) if len(places) == 1 else finding


def contributions(
    sandbox: Sandbox, part: str, form: str, cases: Sequence[Case]
) -> dict[ast.AST, Array]:
    """What each term of the code adds to a part. Empty unless together they make up all of it."""

    def row(edits: Sequence[Edit]) -> Array | None:
        return _part_row(part, form, cases, [sandbox.run(case, edits).reading for case in cases])

    nodes, whole = addends(sandbox.program), row(())
    if whole is None or len(nodes) > MOST_ADDENDS:
        return {}
    tolerance = TOLERANCE * np.abs(whole).max()
    found = {}
    for node in nodes:
        doubled = row([Edit(node, "", "", 0, adjusted={node: lambda value, _: 2 * value})])
        if doubled is not None and np.abs(doubled - whole).max() > tolerance:
            found[node] = doubled - whole
    return found if np.abs(sum(found.values()) - whole).max() <= 10 * tolerance else {}


def addends(program: Program) -> list[ast.AST]:
    """The expressions that are added up, through variables and helpers, to give the result."""
    seen: set[ast.AST] = set()

    def expanded(node: ast.AST) -> Iterator[ast.AST]:
        if node in seen:
            return
        seen.add(node)
        inner = _summed(program, node)
        found = [leaf for item in inner for leaf in expanded(item)]
        is_sum = len(inner) > 1 or len(found) != 1 or isinstance(node, ast.Tuple)
        yield from found if inner and is_sum else [node]

    tree = program.answer.tree
    functions = [
        tree,
        *(node for node in vars(tree).get("body", ()) if isinstance(tree, ast.ClassDef)),
    ]
    results = [node for function in functions for node in program.returned(function)]
    return [leaf for node in results for leaf in expanded(node) if leaf in program.expressions]


def _summed(program: Program, node: Any) -> list[Any]:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return [left, right]
        case ast.BinOp(left, ast.Mult() | ast.Div(), right) if _is_literal(right):
            return [left]
        case ast.BinOp(left, ast.Mult(), right) if _is_literal(left):
            return [right]
        case ast.UnaryOp(ast.USub(), inner) | ast.ListComp(inner):
            return [inner]
        case ast.Tuple(items):
            return items
        case ast.Name():
            return program.sources(node)
        case ast.Call(ast.Name() as helper) if program.sources(helper):
            return program.sources(helper)
        case ast.Call() if called_name(node) in ("inv", "inverse", "array", "float", "item"):
            return [operand_of(node)] if operand_of(node) else []
    return []


def _is_literal(node: ast.AST) -> bool:
    return not any(isinstance(inner, ast.Name) for inner in ast.walk(node))


def _definition_of(program: Program, node: ast.AST) -> ast.AST:
    """For a variable, or a multiple of one, the expression that it names."""
    while isinstance(node, ast.BinOp | ast.UnaryOp) and len(inner := _summed(program, node)) == 1:
        node = inner[0]
    sources = program.sources(node) if isinstance(node, ast.Name) else []
    return sources[0] if len(sources) == 1 else node


def _part_row(part: str, form: str, cases: Sequence[Case], readings: list[Any]) -> Array | None:
    for case, reading in zip(cases, readings, strict=True):
        rule = case.rule
        assert isinstance(rule, Values)
        if reading is None or reading[part].shape != rule.expected[part].shape:
            return None
    row = as_row(form, cases, [reading[part] for reading in readings])
    return row if np.isfinite(row).all() else None
