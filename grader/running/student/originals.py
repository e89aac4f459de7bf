"""The instructor's names and the libraries' functions, kept as they were before the student's code
could replace them. A test then runs with the originals.
"""

import ast
import builtins
import inspect
import sys
from collections.abc import Set
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

from grader.submissions.names import bound_by

_BUILTINS = vars(builtins)
_UNCHANGING = (ModuleType, int, float, complex, str, bytes, tuple)
_ALIAS = "_original_"


@dataclass(frozen=True)
class Protected:
    """What the lab's own text relies on, and what it changes on purpose."""

    libraries: frozenset[str] = frozenset()  # the packages that it imports
    attributes: frozenset[str] = frozenset()  # those that its plain tests and provided cells read
    patched: frozenset[str] = frozenset()  # attributes that its model answers replace
    free_names: frozenset[str] = frozenset()  # globals that its answers and tests bind
    patches: bool = False  # whether its other cells may replace functions
    worked_on: frozenset[str] = frozenset()  # globals that its model answers can reach


class Originals:
    def __init__(self, names: dict[str, Any]) -> None:
        self._names, self._protected = names, Protected()
        self._attributes: list[list[Any]] = []  # an owner, a name and the original
        self._patched_builtins: dict[str, Any] = {}
        self._modules: set[str] = set()

    def keep(self, owner: Any, names: Set[str] | None = None) -> None:
        """Remember a module's or a class's functions: all of them, or those with these names."""
        for name in vars(owner).keys() & (vars(owner).keys() if names is None else names):
            if callable(value := vars(owner)[name]) or type(value) is float:
                self._attributes.append([owner, name, value])
                if names and isinstance(value, type) and not isinstance(owner, type):
                    self.keep(value, names)

    def protect(self, protected: Protected) -> None:
        """Begin, before any of the student's code has run."""
        self._protected = protected
        changeable = protected.patched | {"input", "print", "open", "_"}
        self._builtins = {k: v for k, v in _BUILTINS.items() if k not in changeable}
        # A model answer that imports `*` may replace any builtin.
        unshadowed = () if "*" in protected.free_names else self._builtins.keys() - self._names
        self._given = {name: self._builtins[name] for name in unshadowed}
        self.after_running()

    def before_running(self) -> None:
        _BUILTINS.update(self._patched_builtins)

    def after_running(self, instructors: bool = False) -> None:
        """Mend the builtins, which the grader needs too, and take note of new modules."""
        found = _BUILTINS.copy()
        _BUILTINS.update(self._builtins)
        if instructors:
            changed = {k: found[k] for k, v in self._builtins.items() if found.get(k, v) is not v}
            self._patched_builtins = {k: v for k, v in changed.items() if self._is_patch(v)}
        if self._protected.libraries and len(self._modules) != len(sys.modules):
            new, self._modules = sys.modules.keys() - self._modules, set(sys.modules)
            for name in new:
                public = name.partition(".")[0] in self._protected.libraries and "._" not in name
                if public and isinstance(sys.modules[name], ModuleType):
                    self.keep(sys.modules[name], self._protected.attributes)

    def after_instructors(self, statement: ast.stmt) -> None:
        """Keep what this statement has bound, but for data that an answer may have to change."""
        bound = bound_by(statement)
        if "*" in bound and isinstance(statement, ast.ImportFrom):
            offered = vars(sys.modules[statement.module or ""])
            bound = {name for name, value in offered.items() if self._names.get(name) is value}
        for name in bound & self._names.keys():
            self._given.pop(name, None)
            value, for_tests = self._names[name], name not in self._protected.worked_on
            if for_tests or callable(value) or isinstance(value, _UNCHANGING):
                self._given[name] = value
            if for_tests and isinstance(statement, ast.ClassDef) and isinstance(value, type):
                self.keep(value, self._protected.attributes)

    def restore_libraries(self, after_instructors: bool = False) -> list[str]:
        """Returns the names of the functions that the student's code had replaced."""
        replaced = []
        for kept in self._attributes:
            owner, name, original = kept
            if (found := vars(owner).get(name)) is original or name in self._protected.patched:
                continue
            if after_instructors and self._is_patch(found):
                kept[2] = found
                continue
            setattr(owner, name, original)
            # Libraries wrap their own functions, and a reload makes them again.
            if not isinstance(original, type) and _essence(found) != _essence(original):
                replaced.append(name)
        return replaced

    def _is_patch(self, value: Any) -> bool:
        students = isinstance(value, FunctionType) and value.__code__.co_filename[:5] == "<cell"
        return self._protected.patches and not students

    def redirect(self, statement: ast.stmt) -> None:
        """Have a test read the original of each rebound name. The student's code keeps its own."""
        given = {k: v for k, v in self._given.items() if k not in self._protected.free_names}
        rebound = {k for k, v in given.items() if self._names.get(k, _BUILTINS.get(k)) is not v}
        helpers = {
            name: value
            for name, value in given.items()
            if isinstance(value, FunctionType) and value.__globals__ is self._names
        }
        scope = self._names | given
        while misled := [k for k, helper in helpers.items() if _reads(helper.__code__) & rebound]:
            for name in misled:
                old = helpers.pop(name)
                scope[name] = FunctionType(
                    old.__code__, scope, name, old.__defaults__, old.__closure__
                )
                scope[name].__kwdefaults__ = old.__kwdefaults__
                rebound.add(name)
        nodes = list(ast.walk(statement))
        rebound -= {node.arg for node in nodes if isinstance(node, ast.arg)}
        rebound -= bound_by(statement)
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in rebound:
                self._names[_ALIAS + node.id] = scope[node.id]
                node.id = _ALIAS + node.id


def _reads(code: CodeType) -> set[str]:
    inner = [_reads(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


def _essence(function: Any) -> object:
    function = inspect.unwrap(function) if isinstance(function, FunctionType) else function
    return function.__code__ if isinstance(function, FunctionType) else id(function)
