"""What the instructor's own cells say: which tests are judged, and which names are whose."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

from grader.running.boundary.errors import Fault
from grader.running.cells import as_python, parse, split_imports
from grader.running.jobs import Cell
from grader.running.settings import Settings
from grader.running.student.originals import Protected
from grader.submissions.names import bound_by, imported_packages, names, reachable, statements

_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (*_IMPORTS, ast.FunctionDef, ast.ClassDef, ast.Assign)
_PATCH = re.compile("patch|setattr|delattr|builtins|__dict__|vars|freeze")
_ARITHMETIC = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator, ast.Load)


@dataclass(frozen=True)
class TestCell:
    python: str
    visible: str  # the part that the student has, and can run
    judged: bool
    answers: list[str]  # the names of the student's that it reads
    inherits: frozenset[str]  # the names that it takes from earlier judged tests

    @property
    def has_secrets(self) -> bool:
        return self.python != self.visible


class Outline:
    def __init__(self, cells: tuple[Cell, ...], settings: Settings) -> None:
        self.tests: dict[Cell, TestCell] = {}
        self.bound: set[str] = set()  # by the provided cells and the model answers
        self._hidden = set(settings.hidden_packages)
        self._bindings: dict[str, list[tuple[ast.stmt, Cell]]] = defaultdict(list)
        self._answers: set[str] = set()  # by the model answers alone
        self._judges: set[str] = set()  # names that judged tests have bound
        self._secret: set[str] = set()  # names that have their meaning only in the judge
        for cell in cells:
            if cell.test:
                self._add_test(cell, settings)
            if not (cell.test and self.tests[cell].judged):
                self._add_bindings(cell)
        self.protected = self._protected(cells)
        self.made_by_judge = self._made_by_judge()

    def unsafe_to_repeat(self, python: str) -> frozenset[int]:
        """Of a stopped test, later ones may need the definitions, but no half-made change."""
        return frozenset(
            number
            for number, statement in enumerate(parse(python))
            if not (isinstance(statement, _DEFINITIONS) and bound_by(statement))
            or bound_by(statement) & self.bound
        )

    def _add_test(self, cell: Cell, settings: Settings) -> None:
        python, visible = as_python(cell.source), as_python(_visible(cell.source, settings))
        try:
            parse(python)
        except SyntaxError as error:
            raise Fault(f"A test is not valid Python: {error}") from None
        found = names(python)
        answers = sorted(found.reads & self._answers)
        judged, inherits = self._uses_secrets(python), frozenset(self._judges)
        visible = "" if self._uses_secrets(visible) else visible
        self.tests[cell] = TestCell(python, visible, judged, answers, inherits)
        if judged:
            imported_again = found.imports & self._bindings.keys()
            self._secret |= found.binds - names(visible).binds - imported_again
            self._judges |= found.binds

    def _uses_secrets(self, python: str) -> bool:
        reads = names(python).reads_now | (names(python).reads_later - names(python).binds)
        return bool(imported_packages(python) & self._hidden or reads & self._secret)

    def _add_bindings(self, cell: Cell) -> None:
        for statement in statements(cell.source):
            for name in bound_by(statement):
                self._bindings[name].append((statement, cell))
                self._judges.discard(name)
                self._secret.discard(name)
            if isinstance(statement, _IMPORTS) and self._uses_secrets(ast.unparse(statement)):
                self._secret |= bound_by(statement)
        if not cell.test:
            self.bound |= names(cell.source).binds
            self._answers |= names(cell.model).binds

    def _protected(self, cells: tuple[Cell, ...]) -> Protected:
        plain = [c.source for c in cells if c.test and not self.tests[c].judged]
        relied_on = [*plain, *(c.source for c in cells if c.given)] if plain else []
        imported = {name for c in cells if not c.model for name in names(c.source).imports} - {"*"}
        patched, free_names = set(), set()
        patches = any(_PATCH.search(cell.source) for cell in cells if not cell.model)
        for cell in cells:
            for node in (node for each in statements(cell.source) for node in ast.walk(each)):
                match node:
                    case ast.Attribute(_, name, ast.Store() | ast.Del()) if cell.model:
                        patched.add(name)
                    case ast.Attribute(_, _, ast.Store() | ast.Del()):
                        patches = True
                    case ast.Global(declared):
                        free_names |= set(declared)
                    case ast.Name(name, ast.Store() | ast.Del()) if cell.test:
                        free_names.add(name)
            if not cell.given:
                free_names |= names(cell.source).binds - imported
        given = [ast.unparse(each) for c in cells if c.given for each in statements(c.source)]
        in_models = {name for cell in cells for name in names(cell.model).reads}
        return Protected(
            frozenset(package for text in relied_on for package in imported_packages(text)),
            frozenset(word for text in relied_on for word in re.findall(r"\w+", text)),
            frozenset(patched),
            frozenset(free_names),
            patches,
            frozenset(reachable(given, in_models)),
        )

    def _made_by_judge(self) -> list[ast.stmt]:
        """The imports, functions and constants of which judged tests have their own copies."""
        own = []
        for name, bindings in self._bindings.items():
            if name == "*" or all(isinstance(each, _IMPORTS) for each, _ in bindings):
                # What an answer imports by name may be the answer.
                own += [s for s, cell in bindings if isinstance(s, ast.Import) or not cell.model]
            elif len(bindings) == 1 and name not in self.protected.free_names:
                own += [each for each, cell in bindings if cell.given and _stands_alone(each)]
        texts = list(dict.fromkeys(map(ast.unparse, split_imports(own))))
        judged = [test.python for test in self.tests.values() if test.judged]
        read = {name for python in judged for name in names(python).reads}
        needed = reachable(texts, read) | {"*"}
        return [parse(text)[0] for text in texts if names(text).binds & needed]


def outline_of(cells: list[Cell], settings: Settings) -> Outline:
    """The same object for every submission of a lab."""
    own = [replace(c, source=c.model) if c.model else c for c in cells if not c.illustration]
    return _outline(tuple(cell for cell in own if cell.given or cell.test or cell.model), settings)


_outline = lru_cache(maxsize=32)(Outline)


def _visible(source: str, settings: Settings) -> str:
    begin, end = settings.hidden_markers
    visible, hiding = [], False
    for line in source.split("\n"):
        hiding = hiding or begin in line
        if not hiding:
            visible.append(line)
        hiding = hiding and end not in line
    return "\n".join(visible)


def _stands_alone(statement: ast.stmt) -> bool:
    """Whether a second copy of this definition behaves just like the first."""
    if isinstance(statement, ast.FunctionDef):
        return not any(isinstance(node, ast.Global) for node in ast.walk(statement))
    return isinstance(statement, ast.Assign) and all(
        isinstance(node, _ARITHMETIC) for node in ast.walk(statement.value)
    )
