"""The globals of a submission's tests.

A name is the test's own, else the instructor's, else a builtin, and only then the student's.
"""

import ast
import sys
from types import ModuleType
from typing import Any

from grader.running.boundary.errors import Unsupported
from grader.running.boundary.handles import is_handle, library_bases
from grader.running.boundary.kinds import is_mutable_data
from grader.running.judge.imports import Importer
from grader.running.judge.outline import Outline
from grader.running.judge.session import Session

GIVEN_FILENAME = "<given cell>"
_ABSENT = object()


class Namespace(dict[str, Any]):
    def __init__(self, session: Session, outline: Outline, importer: Importer) -> None:
        own = {"__import__": importer, "issubclass": _issubclass, "get_ipython": _Magics}
        super().__init__(__name__="__main__", __builtins__=_Fallback(self, own))
        self.public: set[str] = set()  # set by visible lines, as in the student's own Jupyter
        self._session, self._outline = session, outline
        self._own = own
        self._pinned: dict[str, Any] = {}
        self._fetched: set[str] = set()
        self._sent: dict[str, Any] = {}
        session.before_request.append(self._send_changes)

    def __missing__(self, name: str) -> Any:
        outline = self._outline
        if name in outline.pinned:
            return self._make(name, outline.pinned[name])
        if name not in outline.bound:
            for statement in reversed(outline.star_imports):
                if (value := self._make(name, statement)) is not _ABSENT:
                    return value
            if name in (builtins := vars(sys.modules["builtins"])):
                return self._own.get(name, builtins[name])
        try:
            value = self._session.fetch("lookup", name)
        except NameError:
            raise KeyError(name) from None
        if name in outline.answer_imports:
            return self._make(name, outline.answer_imports[name])
        self._fetched.add(name)
        if name not in outline.bound and is_handle(value) and isinstance(value, ModuleType):
            return self._own_module(value) or value
        return value

    def __delitem__(self, name: str) -> None:
        had = self.pop(name, _ABSENT) is not _ABSENT
        self._sent.pop(name, None)
        if self._session.request("forget", name):
            self._fetched.add(name)
        elif not had:
            raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self._session.request("names")

    def keys(self) -> Any:
        return dict.fromkeys([*self._session.request("names"), *super().keys()]).keys()

    def get(self, name: str, default: Any = None) -> Any:
        known = name in self or name in self._outline.pinned
        return self[name] if known else default

    def give_up(self, names: frozenset[str]) -> None:
        """A later cell has bound these, so a test's values for them are out of date."""
        for name in names:
            self.pop(name, None)
            self._sent.pop(name, None)

    def restore_pinned(self, name: str) -> None:
        if name in self._pinned:
            self[name] = self._pinned[name]

    def _make(self, name: str, statement: ast.stmt) -> Any:
        if name not in self._pinned:
            made: dict[str, Any] = {}
            exec(compile(ast.Module([statement], []), GIVEN_FILENAME, "exec"), self, made)
            if name not in made:
                return _ABSENT
            self._pinned[name] = made[name]
        return self._pinned[name]

    def _own_module(self, handle: Any) -> ModuleType | None:
        module = sys.modules.get(str(handle.__name__))
        if type(module) is not ModuleType or self._session.exports.is_hidden(module):
            return None
        return None if module.__name__ in Importer.STUDENTS else module

    def _send_changes(self) -> None:
        """Other names stay here: the student's code must not read a test's `expected`."""
        outline = self._outline
        for name, value in list(self.items()):
            shared = name in self._fetched or name in outline.read_by_functions
            if not (shared or name in self.public) or self._sent.get(name, _ABSENT) is value:
                continue
            self._sent[name] = value
            if not is_handle(value) and self._session.exports.is_hidden(value):
                continue
            try:
                self._session.request("assign", name, value)
            except Unsupported:
                continue  # the session remembers, and the request in hand must still be made
            changeable = name in outline.set_by_functions or is_mutable_data(value)
            if shared and changeable and name not in outline.pinned:
                self.give_up(frozenset([name]))


class _Fallback(dict[str, Any]):
    """The builtins of a test. Class bodies look here without asking the namespace."""

    def __init__(self, namespace: Namespace, own: dict[str, Any]) -> None:
        super().__init__(own)
        self._namespace = namespace

    def __missing__(self, name: str) -> Any:
        return self._namespace.__missing__(name)


class MainModule:
    """`__main__` as a test sees it, so that `mock.patch("__main__.f")` reaches the student."""

    def __init__(self, namespace: Namespace) -> None:
        vars(self).update(_namespace=namespace, __name__="__main__", __spec__=None)

    def __getattr__(self, name: str) -> Any:
        try:
            if not name.startswith("__"):
                return self._namespace[name]
        except KeyError:
            pass
        raise AttributeError(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._namespace[name] = value
        self._namespace.public.add(name)

    def __delattr__(self, name: str) -> None:
        del self._namespace[name]
        self._namespace.restore_pinned(name)


class _Magics:
    def run_line_magic(self, name: str, line: str) -> None:
        if name not in ("matplotlib", "config"):
            raise Unsupported(f"a test cannot use %{name}")

    def __getattr__(self, name: str) -> Any:
        raise Unsupported("a test cannot use cell magics, shell commands or IPython's shell")


def _issubclass(cls: Any, parents: Any) -> bool:
    own = library_bases(cls) if is_handle(cls) and isinstance(cls, type) else []
    return any(issubclass(candidate, parents) for candidate in [cls, *own])
