"""State outside the namespace that a test and the student's code would share in one process:
patched modules, the global random generators, and torch's default dtype.
"""

import ast
import sys
import zlib
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from grader.running.boundary import generators
from grader.running.judge.namespace import Namespace
from grader.running.judge.session import Session

SEED = 7_654_321  # not one that a test would choose, so that seeding is always a change
_ABSENT = object()

Patch = tuple[str, str]  # the owner, as written in the test, and the attribute


def patches_in(statement: ast.stmt) -> list[Patch]:
    """The attributes that a statement may replace, by assignment or with `mock.patch`."""
    found = []
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(owner, name, ast.Store()):
                found.append((ast.unparse(owner), name))
            case ast.Call(call, [ast.Constant(str(path)), *_]) if "patch" in ast.unparse(call):
                found.append(path.rpartition(".")[::2])
            case ast.Call(call, [owner, ast.Constant(str(name)), *_]):
                if ast.unparse(call).endswith(("patch.object", "setattr")):
                    found.append((ast.unparse(owner), name))
    # What the student's code prints reaches a replaced stream in batches.
    return [patch for patch in found if patch not in (("sys", "stdout"), ("sys", "stderr"))]


class SharedState:
    def __init__(self, session: Session, namespace: Namespace) -> None:
        self._session, self._namespace = session, namespace
        self._originals: dict[tuple[ModuleType, str], Any] = {}
        self._sent: dict[tuple[ModuleType, str], Any] = {}
        generators.seed_all(SEED)
        self._states = generators.states()
        session.before_request += [self._send_patches, self._send_generators]
        session.listeners["drew"] = self._move_on

    def watch(self, patches: list[Patch]) -> None:
        for owner, name in patches:
            if module := self._module(owner):
                original = self._originals.setdefault(
                    (module, name), getattr(module, name, _ABSENT)
                )
                self._sent.setdefault((module, name), original)

    def follow(self, statements: list[ast.stmt]) -> None:
        """Make the setting of an instructor's cell that decides what `torch.tensor(1.0)` is."""
        for statement in statements:
            match statement:
                case ast.Expr(
                    ast.Call(ast.Attribute(_, "set_default_dtype"), [ast.Attribute(_, name)])
                ):
                    import torch

                    torch.set_default_dtype(getattr(torch, name))

    def restore(self) -> None:
        """The judge goes on to other submissions."""
        for (module, name), original in self._originals.items():
            if original is not _ABSENT:
                setattr(module, name, original)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        if torch := sys.modules.get("torch"):
            torch.set_default_dtype(torch.float32)
            torch.set_grad_enabled(True)

    def _module(self, path: str) -> ModuleType | None:
        root, *steps = path.split(".")
        if root == "__main__" or not all(step.isidentifier() for step in [root, *steps]):
            return None
        with suppress(ImportError, AttributeError):
            if (found := self._namespace.get(root, _ABSENT)) is _ABSENT:
                found = import_module(root)
            for step in steps:
                if type(found) is ModuleType:
                    if not hasattr(found, step):
                        import_module(f"{found.__name__}.{step}")
                    found = getattr(found, step)
            if type(found) is ModuleType and not self._session.exports.is_hidden(found):
                return found
        return None

    def _send_patches(self) -> None:
        for (module, name), sent in self._sent.items():
            if (value := getattr(module, name, sent)) is not sent:
                self._sent[module, name] = value
                replacement = () if value is self._originals[module, name] else (value,)
                self._session.request("patch", module.__name__, name, *replacement)

    def _send_generators(self) -> None:
        before, self._states = self._states, generators.states()
        for library, state in self._states.items():
            if library not in before:
                generators.seed(library, SEED)
                self._states = generators.states()
            elif state != before[library]:
                self._session.request("seed", library, state)

    def _move_on(self, library: str) -> None:
        """The student's code drew from a generator that the test had set.

        Its state is never taken back, or the student would choose the test's next inputs.
        """
        generators.seed(library, zlib.crc32(repr(self._states[library]).encode()))
        self._states[library] = generators.states()[library]
