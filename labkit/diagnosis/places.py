"""Turn what a search found into findings that point at the student's code."""

import ast
from dataclasses import replace

from labkit.diagnosis.edit import Edit
from labkit.diagnosis.program import LONGEST_QUOTE, Program, called_name
from labkit.diagnosis.search import Found
from labkit.diagnosis.transplants import WRONG_VALUE
from labkit.findings import Finding, listed

MOST_SUSPECTS = 3
VARIABLE_OR_PARTNER = (
    "Either {} is the wrong variable to use here, or a value that it is combined with is wrong."
)
_ARITHMETIC = {"off-by-one", "wrong-value", "product-missing", "number"}


def of_mends(program: Program, found: Found) -> list[Finding]:
    """A finding for each edit of the likeliest mend. One as likely on another line is mentioned."""
    edits = sorted(found.mends[0].edits, key=lambda edit: _position(edit.node))
    if len(edits) > 1 and (whole := _holding_both(program, *edits)):
        message = WRONG_VALUE.format(program.quote(whole))
        return [program.pointing(Finding("wrong-step", message), whole)]
    findings = [of_edit(program, edit) for edit in edits]
    if len(edits) == 1:
        near = {program.statement_of(node) for node in _with_definition(program, edits[0].node)}
        for rival in (m.edits[0].node for m in found.mends if m.edits[0].code == edits[0].code):
            statements = map(program.statement_of, _with_definition(program, rival))
            if near.isdisjoint(statements) and rival not in found.right:
                also = f"Or else the slip is in {program.quote(rival)}, to the same effect."
                return [replace(findings[0], message=f"{findings[0].message} {also}")]
        if found.mends[0].is_roundabout and edits[0].code == "wrong-variable":
            return [of_edit(program, replace(edits[0], message=VARIABLE_OR_PARTNER))]
    return findings


def _holding_both(program: Program, first: Edit, second: Edit) -> ast.AST | None:
    """If two edits merely build the right formula from a wrong one, the node that holds it."""
    targets = [next(iter(edit.rewritten or edit.adjusted)) for edit in (first, second)]
    for outer, inner in (targets, targets[::-1]):
        is_nested = outer is inner or outer in program.ancestors(inner)
        # To normalise early and drop a later divisor is to divide by something else there.
        if {first.code, second.code} == {"normalise", "extra"}:
            is_nested = inner in program.upstream(outer)
        is_contrived = _ARITHMETIC & {first.code, second.code} or first.cost + second.cost > 4.5
        if is_nested and isinstance(outer, ast.expr) and is_contrived:
            return outer
    return None


def of_edit(program: Program, edit: Edit) -> Finding:
    """A variable is quoted with its definition, where a change of its value could be made too."""
    quoted, *definition = map(program.quote, _with_definition(program, edit.node))
    if definition and edit.adjusted and edit.message.startswith("{} "):
        quoted = f"{quoted}, which is {definition[0]},"
    message = edit.message.replace("{}", quoted, 1)
    return program.pointing(Finding(edit.code, message), edit.node)


def _with_definition(program: Program, node: ast.AST) -> list[ast.AST]:
    """The node, and for a variable that one plain assignment defines, that expression too."""
    sources = program.sources(node) if isinstance(node, ast.Name) else []
    parameters = {n.arg for n in ast.walk(program.function_of(node)) if isinstance(n, ast.arg)}
    if getattr(node, "id", "") in parameters:
        return [node]
    if len(sources) == 1 and isinstance(statement := program.statement_of(sources[0]), ast.Assign):
        is_whole = statement.value is sources[0]
        is_item = sources[0] in getattr(statement.value, "elts", ())
        if is_item or (is_whole and isinstance(statement.targets[0], ast.Name)):
            return [node, *sources]
    return [node]


def of_transplant(program: Program, found: Found) -> Finding | None:
    """Point at the expression, unless much unchecked code feeds it."""
    if found.transplant is None:
        return None
    edit = found.transplant
    if edit.code == "term-missing":
        return of_edit(program, edit)
    if isinstance(edit.node, ast.Name) and (formula := _formula_round(program, edit.node)):
        edit = replace(edit, node=formula, message=WRONG_VALUE)
    finding = of_edit(program, edit)
    if isinstance(edit.node, ast.Name) and len(sources := program.sources(edit.node)) > 1:
        # A total that a loop builds up: show the line that adds to it.
        finding = program.pointing(finding, max(sources, key=_position))
    return _with_suspects(program, finding, found.transplant.node, found.right)


def behind_part(program: Program, finding: Finding, wrong: int, right: list[int]) -> Finding:
    """Point at the code that feeds one item of a returned tuple, and none of the right items."""
    results = program.returned(program.answer.tree)
    items = getattr(results[0], "elts", []) if len(results) == 1 else []
    if len(items) != len(right) + 1:
        return finding
    sound = set().union(*(program.upstream(items[place]) for place in right))
    node = items[wrong]
    node = node.args[0] if called_name(node) == "stack" and node.args else node
    node = (program.sources(node) or [node])[-1] if isinstance(node, ast.Name) else node
    if node in sound:
        return finding
    message = f"{finding.message} {WRONG_VALUE.format(program.quote(node))}"
    placed = program.pointing(replace(finding, message=message), node)
    return _with_suspects(program, placed, node, sound) or finding


def _with_suspects(
    program: Program, finding: Finding, node: ast.AST, right: set[ast.AST]
) -> Finding | None:
    suspects = [
        name for name in _unchecked_variables(program, node, right) if name != program.text(node)
    ]
    if len(suspects) > MOST_SUSPECTS:
        return None
    if suspects:
        names = listed([f"`{name}`" for name in suspects], "or")
        return replace(finding, message=f"{finding.message} The slip is there or in {names}.")
    return finding


def _formula_round(program: Program, name: ast.AST) -> ast.AST | None:
    """Another value for one variable can make up for a slip anywhere in the formula round it."""
    formula = None
    for above in program.ancestors(name):
        is_arithmetic = isinstance(above, ast.BinOp) or called_name(above) in ("inv", "inverse")
        if not is_arithmetic or (formula and len(program.text(above)) > LONGEST_QUOTE):
            break
        formula = above
    return formula


def _unchecked_variables(program: Program, node: ast.AST, right: set[ast.AST]) -> list[str]:
    """The variables that a node is computed from, back as far as values that are known as right."""
    names: dict[str, None] = {}
    followed: set[str] = set()
    pending = [node]
    for current in pending:
        if isinstance(current, ast.Name) and current.id not in followed:
            sources = [s for s in program.sources(current) if not _is_sound(program, s, right)]
            followed.add(current.id)
            is_named = not all(_is_looped_over(program, source) for source in sources)
            names |= {current.id: None} if is_named else {}
            pending += sources
        pending += [inner for inner in ast.iter_child_nodes(current) if inner not in right]
    return list(names)


def right_variables(program: Program, found: Found) -> str:
    """A sentence on the variables whose values a right answer computes too, if there are any."""
    assignments = (node for node in program.statements if isinstance(node, ast.Assign))
    names = [
        program.quote(node.targets[0])
        for node in assignments
        if node.value in found.right and program.is_in_answer_cell(node)
        if isinstance(node.value, ast.Call | ast.BinOp)
    ]
    return f" A right answer has the same {listed(list(dict.fromkeys(names)))}." if names else ""


def _is_looped_over(program: Program, node: ast.AST) -> bool:
    return isinstance(program.parent[node], ast.For | ast.comprehension)


def _is_sound(program: Program, node: ast.AST, right: set[ast.AST]) -> bool:
    is_size = getattr(node, "attr", "") == "shape" or called_name(node) in ("len", "empty", "zeros")
    return node in right or is_size or not program.is_in_answer_cell(node)


def _position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
