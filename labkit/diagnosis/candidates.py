"""All the edits worth trying on an answer, the likeliest first."""

import ast
from collections.abc import Collection, Iterable, Iterator

from labkit.diagnosis.adjustments import adjustments, combinations
from labkit.diagnosis.calls import call_edits, spelling_edits
from labkit.diagnosis.edit import Edit
from labkit.diagnosis.pairs import has_right_shape
from labkit.diagnosis.program import Program
from labkit.diagnosis.rewrites import rewrites
from labkit.diagnosis.sandbox import Run
from labkit.diagnosis.statements import statement_edits
from labkit.rules import Values

# Dearer edits are not even listed until these have failed.
LIKELY = 3.3
# A helper in another cell may have come with the lab, and is suspected of no rarer slip than this.
PLAIN_SLIP = 1.8
# What is added to an edit's cost for the place where it is made.
INSIDE_RIGHT_STEP, AT_RIGHT_STEP, OTHER_CELL, OUTSIDE_REGION = 1.2, 0.3, 1.5, 1.0
AWAY_FROM_CRASH, BYSTANDER, NEVER_RAN, REPEATED = 0.3, 3.0, 100.0, 0.9


def single_edits(program: Program, run: Run, tensors: bool) -> list[Edit]:
    """The edits of code that ran, and each of the likely ones made wherever its text recurs."""
    edits = [
        *rewrites(program, run.scene, has_right_shape(run)),
        *call_edits(program, run.scene),
        *statement_edits(program),
    ]
    edits += [*spelling_edits(program, run.error), *adjustments(program, run.scene, tensors)]
    edits += combinations(program, run.scene, (0, LIKELY))
    edits = [e for e in edits if e.cost <= PLAIN_SLIP or program.is_in_answer_cell(e.node)]
    return edits + list(_repeated(program, edits))


def _repeated(program: Program, edits: list[Edit]) -> Iterator[Edit]:
    by_target: dict[ast.AST, list[Edit]] = {}
    for edit in edits:
        by_target.setdefault(next(iter(edit.rewritten or edit.adjusted)), []).append(edit)
    by_text: dict[str, list[list[Edit]]] = {}
    for target, made in by_target.items():
        if not isinstance(target, ast.stmt):
            by_text.setdefault(program.text(target), []).append(made)
    for places in by_text.values():
        alike: dict[tuple[str, int], list[Edit]] = {}
        for made in places if len(places) > 1 else ():
            seen: dict[str, int] = {}
            for edit in made:
                seen[edit.message] = seen.get(edit.message, 0) + 1
                alike.setdefault((edit.message, seen[edit.message]), []).append(edit)
        for first, *rest in alike.values():
            if rest and first.cost < 2.7:
                yield Edit(
                    first.node,
                    first.code,
                    f"{first.message} The same slip comes again further on.",
                    first.cost + REPEATED,
                    {k: v for edit in [first, *rest] for k, v in edit.rewritten.items()},
                    {k: v for edit in [first, *rest] for k, v in edit.adjusted.items()},
                )


def penalties(
    program: Program, run: Run, right: Collection[ast.AST], region: Collection[ast.AST] = ()
) -> dict[ast.AST, float]:
    """How much less likely a slip is at each node. Those in `right` have right values."""
    computed = {node for node in right if isinstance(node, ast.Call | ast.BinOp)}
    computed -= set(ast.walk(run.stopped_at)) if run.stopped_at else set()
    ran = {program.statement_of(node) for node in [*run.scene.latest, run.stopped_at] if node}
    crashed = program.statement_of(run.stopped_at) if run.stopped_at else None
    bystanders = _behind_right_parts(program, run)
    extra: dict[ast.AST, float] = {}
    for node in program.home:
        cost = 0.0 if program.is_in_answer_cell(node) else OTHER_CELL
        if not computed.isdisjoint(program.ancestors(node)):
            cost += INSIDE_RIGHT_STEP
        elif node in computed:
            cost += AT_RIGHT_STEP
        if isinstance(node, ast.expr):
            statement = program.statement_of(node)
            cost += OUTSIDE_REGION if region and node not in region else 0
            cost += AWAY_FROM_CRASH if crashed and statement is not crashed else 0
            cost += BYSTANDER if node in bystanders else 0
            cost += 0 if statement in ran else NEVER_RAN
        extra[node] = cost
    return extra


def _behind_right_parts(program: Program, run: Run) -> set[ast.AST]:
    """Of a returned tuple, the expressions that feed only the parts that are not in question."""
    results = program.returned(program.answer.tree)
    if not (run.reading and len(results) == 1 and isinstance(results[0], ast.Tuple)):
        return set()
    items = results[0].elts
    if not isinstance(run.scene.case.rule, Values) or len(items) != len(run.reading):
        return set()
    feeding = dict(zip(run.reading, map(program.upstream, items), strict=True))
    return set().union(*feeding.values()).difference(*(feeding[part] for part in run.wrong))


def in_order(edits: Iterable[Edit], extra: dict[ast.AST, float]) -> list[tuple[float, Edit]]:
    """Each edit with its cost at its place, the cheapest first."""
    ranked = [
        (edit.cost + min(extra[node] for node in [*edit.rewritten, *edit.adjusted]), edit)
        for edit in edits
    ]
    return sorted((pair for pair in ranked if pair[0] < NEVER_RAN), key=lambda pair: pair[0])
