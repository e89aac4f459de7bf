"""Compile the student's code with its edits made, and with each expression inside a hook.

`x + f(y)` becomes `_see_(3, _see_(0, x) + _see_(2, _call_(f, _see_(1, y))))`. The numbers are
places in `Program.watched`.
"""

import ast
from types import CodeType
from typing import Any

from labkit.diagnosis.program import Definition, Program

SEE, CALL = "_see_", "_call_"


class Compiler:
    """What an edit leaves alone is hooked once, and then shared."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.numbers = {node: n for n, node in enumerate(program.watched)}
        self._made: dict[ast.AST, ast.AST] = {}
        self._unedited = {each: self._compile(each, {}) for each in program.definitions.values()}

    def code(self, rewritten: dict[ast.AST, ast.AST]) -> list[CodeType]:
        """The code of each definition, in an order in which they can run."""
        edited = {self.program.home[node] for node in rewritten}
        return [
            self._compile(definition, rewritten) if definition in edited else code
            for definition, code in self._unedited.items()
        ]

    def _compile(self, definition: Definition, rewritten: dict[ast.AST, ast.AST]) -> CodeType:
        stale = {above for node in rewritten for above in [node, *self.program.ancestors(node)]}

        def remade(node: Any, place: Any) -> Any:
            if isinstance(node, list):
                return [remade(item, place) for item in node]
            if not isinstance(node, ast.AST) or not (node._fields or node in rewritten):
                return node
            if node in self._made and node not in stale:
                return self._made[node]
            new, place = rewritten.get(node, node), node if hasattr(node, "lineno") else place
            made = type(new)(**{name: remade(part, place) for name, part in ast.iter_fields(new)})
            made = self._hooked(node, ast.copy_location(made, place))
            if not rewritten:
                self._made[node] = made
            return made

        module = ast.Module([remade(definition.tree, definition.tree)], [])
        return compile(module, definition.filename, "exec")

    def _hooked(self, node: ast.AST, made: Any) -> Any:
        def placed(new: Any) -> Any:
            return ast.copy_location(new, made)

        is_new = node not in self.program.home
        if isinstance(made, ast.Call) and (node in self.numbers or is_new):
            made.func, made.args = placed(ast.Name(CALL, ast.Load())), [made.func, *made.args]
        if node not in self.numbers:
            return made
        number = placed(ast.Constant(self.numbers[node]))
        return placed(ast.Call(placed(ast.Name(SEE, ast.Load())), [number, made], []))
