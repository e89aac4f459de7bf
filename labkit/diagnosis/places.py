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
        statement = program.statement_of(edits[0].node)
        rivals = (mend.edits[0].node for mend in mends)
        elsewhere = [node for node in rivals if program.statement_of(node) is not statement]
        if elsewhere:
            also = f"Or else the slip is in {program.quote(elsewhere[0])}, which comes to the same."
            return [replace(findings[0], message=f"{findings[0].message} {also}")]
    return findings


def of_edit(program: Program, edit: Edit) -> Finding:
    message = edit.message.replace("{}", program.quote(edit.node), 1)
    return program.pointing(Finding(edit.code, message), edit.node)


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
            sources = [source for source in program.sources(current) if source not in right]
            names |= {current.id: None} if sources else {}
            pending += sources
        pending += [inner for inner in ast.iter_child_nodes(current) if inner not in right]
    return list(names)


def _position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
