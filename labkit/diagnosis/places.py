"""Turn what a search found into findings that point at the student's code."""

import ast
from dataclasses import replace

from labkit.diagnosis.edit import Edit
from labkit.diagnosis.goal import Mend
from labkit.diagnosis.program import Program
from labkit.diagnosis.search import Found
from labkit.findings import Finding, listed

MOST_SUSPECTS = 2


def of_mends(program: Program, mends: list[Mend]) -> list[Finding]:
    """A finding for each edit of the likeliest mend. One as likely on another line is mentioned."""
    edits = sorted(mends[0].edits, key=lambda edit: _position(edit.node))
    findings = [of_edit(program, edit) for edit in edits]
    if len(edits) == 1:
        near = {program.statement_of(node) for node in _with_definition(program, edits[0].node)}
        rivals = (mend.edits[0].node for mend in mends)
        elsewhere = [
            node
            for node in rivals
            if near.isdisjoint(map(program.statement_of, _with_definition(program, node)))
        ]
        if elsewhere:
            also = f"Or else the slip is in {program.quote(elsewhere[0])}, to the same effect."
            return [replace(findings[0], message=f"{findings[0].message} {also}")]
    return findings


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
    if len(sources) == 1 and isinstance(statement := program.parent[sources[0]], ast.Assign):
        return [node, *sources] if isinstance(statement.targets[0], ast.Name) else [node]
    return [node]


def of_transplant(program: Program, found: Found) -> Finding | None:
    """Point at the expression, unless much unchecked code feeds it."""
    if found.transplant is None:
        return None
    finding = of_edit(program, found.transplant)
    if found.transplant.code == "term-missing":
        return finding
    suspects = _unchecked_variables(program, found.transplant.node, found.right)
    if len(suspects) > MOST_SUSPECTS:
        return None
    if suspects:
        names = listed([f"`{name}`" for name in suspects], "or")
        return replace(finding, message=f"{finding.message} The slip is there or in {names}.")
    return finding


def _unchecked_variables(program: Program, node: ast.AST, right: set[ast.AST]) -> list[str]:
    """The variables that a node is computed from, back as far as values that are known as right."""
    names: dict[str, None] = {}
    pending = [node]
    for current in pending:
        if isinstance(current, ast.Name) and current.id not in names:
            sources = [s for s in program.sources(current) if not _is_sound(program, s, right)]
            names |= {current.id: None} if sources else {}
            pending += sources
        pending += [inner for inner in ast.iter_child_nodes(current) if inner not in right]
    return list(names)


def _is_sound(program: Program, node: ast.AST, right: set[ast.AST]) -> bool:
    is_looped_over = isinstance(program.parent[node], ast.For | ast.comprehension)
    is_size = getattr(node, "attr", "") == "shape"
    return node in right or is_looped_over or is_size


def _position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
