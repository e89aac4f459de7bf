"""Notice when something runs that an exercise rules out, under whatever name.

Python reports each call of a Python function, and of a built-in one from Python. It reports no
call of a Cython function, such as numpy's samplers, and none that `map` or `partial` makes. For
those we find the instructions in the student's code that fetch one, and see whether they run.
"""

import contextlib
import dis
import functools
import inspect
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

import numpy as np

from labkit.probes.hooks import Hook, hooked
from labkit.probes.notebook import (
    LONGEST_SEARCHED,
    Namespace,
    in_library,
    instructions,
    is_own_class,
    own_code,
    reachable,
)

UNKNOWN = object()


@dataclass
class Watched:
    """What is known about a piece of code once it has been called."""

    code: CodeType
    # The ban that calling it breaks, if any.
    ban: str
    # The ban that each of some instructions breaks, by its offset.
    fetches: dict[int, str] = field(default_factory=dict)
    names_a_ban: bool = False


class Watch:
    """Watches a function for calls of modules (`scipy.stats`), functions or bare names."""

    def __init__(self, f: Any, namespace: Namespace, banned: list[str]) -> None:
        self.f, self.namespace, self.banned = f, namespace, banned
        self.found: list[str] = []
        self._objects = {id(value): ban for ban in banned if (value := _loaded(ban)) is not None}
        self._watched: dict[int, Watched] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[list[str]]:
        """Gives the list into which the first broken ban goes."""
        self.found = []
        # Python 3.12 reports instructions only if some frame asked for them before the hook is set.
        sys._getframe().f_trace_opcodes = True
        with hooked(self._trace) if self.banned else contextlib.nullcontext():
            yield self.found

    def _profile(self, frame: FrameType, event: str, callee: Any) -> None:
        if event == "c_call":
            self._note(self._ban_on(callee), frame)

    def _trace(self, frame: FrameType, event: str, _: Any) -> Hook:
        # Hashing a code object is slow, and this runs on every call.
        watched = self._watched.get(id(frame.f_code)) or self._examine(frame)
        if watched.ban:
            self._note(watched.ban, frame)
        if watched.names_a_ban:
            # Hearing of every built-in call is slow, and matters only where a method has the name.
            sys.setprofile(self._profile)
        if not watched.fetches:
            return None
        frame.f_trace = self._trace_instruction
        frame.f_trace_opcodes = True
        return self._trace_instruction

    def _examine(self, frame: FrameType) -> Watched:
        code = frame.f_code
        module, library = str(frame.f_globals.get("__name__")), in_library(code.co_filename)
        watched = Watched(code, _ban_naming(module, code.co_qualname, library, *self.banned))
        if not library and not module.startswith("labkit."):
            watched.fetches = dict(self._banned_fetches(frame))
            watched.names_a_ban = self._names_a_ban(code)
        self._watched[id(code)] = watched
        return watched

    def _names_a_ban(self, code: CodeType) -> bool:
        texts = [*code.co_names, *(text for text in code.co_consts if isinstance(text, str))]
        words = {word for text in texts for word in text.split(".")}
        return any(ban.rpartition(".")[2] in words for ban in self.banned)

    def _trace_instruction(self, frame: FrameType, event: str, _: Any) -> Hook:
        if event == "opcode":
            self._note(self._watched[id(frame.f_code)].fetches.get(frame.f_lasti, ""), frame)
        return self._trace_instruction

    def _note(self, ban: str, frame: FrameType) -> None:
        if ban and not self.found and not _importing(frame):
            self.found.append(ban)

    def _ban_on(self, compiled: Any) -> str:
        module = getattr(compiled, "__module__", None)
        if module is None:
            owner = getattr(compiled, "__objclass__", None)
            module = (owner or type(getattr(compiled, "__self__", None))).__module__
        name = getattr(compiled, "__name__", "")
        return self._objects.get(id(compiled)) or _ban_naming(
            str(module), str(name), True, *self.banned
        )

    def _ban_within(self, value: Any, depth: int = 3) -> str:
        """The ban on a compiled function that the value is, wraps or holds."""
        if isinstance(value, MethodType | staticmethod):
            parts = [value.__func__]
        elif isinstance(value, functools.partial):
            parts = [value.func, *value.args]
        elif isinstance(value, np.vectorize):
            parts = [value.pyfunc]
        elif isinstance(value, list | tuple | dict) and len(value) <= LONGEST_SEARCHED:
            parts = list(value.values() if isinstance(value, dict) else value)
        elif callable(value) and not isinstance(value, FunctionType | type):
            kind: type = type(value)
            is_own = is_own_class(kind) or hasattr(value, "__wrapped__")
            return "" if is_own else self._ban_on(value)
        else:
            return ""
        return next((ban for p in parts if depth and (ban := self._ban_within(p, depth - 1))), "")

    def _banned_fetches(self, frame: FrameType) -> Iterator[tuple[int, str]]:
        """The offsets of the instructions that fetch a banned compiled function, with its ban."""
        steps, variables = instructions(frame.f_code), dict(frame.f_locals)
        value: Any = UNKNOWN
        for before, step in zip([None, *steps], steps, strict=False):
            if before and before.opname == "IMPORT_FROM":
                variables[step.argval] = self._sampler(before.argval)
            value = self._fetched(step, value, variables, frame)
            if ban := self._ban_within(value):
                yield step.offset, ban

    def _fetched(
        self, step: dis.Instruction, last: Any, variables: dict[str, Any], frame: FrameType
    ) -> Any:
        """What an instruction fetches, as far as can be told before the function runs."""
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            return frame.f_globals.get(step.argval, UNKNOWN)
        if step.opname.startswith(("LOAD_FAST", "LOAD_DEREF")):
            name = step.argval if isinstance(step.argval, str) else step.argval[-1]
            return variables.get(name, UNKNOWN)
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            value = inspect.getattr_static(last, step.argval, UNKNOWN)
            return self._sampler(step.argval) if value is UNKNOWN else value
        if step.opname == "LOAD_CONST" and "getattr" in frame.f_code.co_names:
            return self._sampler(step.argval)
        return UNKNOWN

    def _sampler(self, name: Any) -> Any:
        """numpy's banned sampler of that name, unless the student has given the name a meaning."""
        if not isinstance(name, str) or name.startswith("_"):
            return UNKNOWN
        sampler = vars(np.random.Generator).get(name) or vars(np.random.RandomState).get(name)
        if sampler and self._ban_on(sampler) and name not in self._own_names:
            return sampler
        return UNKNOWN

    @functools.cached_property
    def _own_names(self) -> set[str]:
        values = reachable(self.f, self.namespace)
        classes = (value for value in values if isinstance(value, type) and is_own_class(value))
        steps = (step for code in own_code(self.f, self.namespace) for step in instructions(code))
        stored = {step.argval for step in steps if step.opname in ("STORE_ATTR", "STORE_NAME")}
        return stored.union(*map(vars, classes))


@functools.lru_cache(maxsize=8192)
def _ban_naming(module: str, qualified_name: str, library: bool, *banned: str) -> str:
    # scipy's `multivariate_normal` is an instance of `multivariate_normal_gen`.
    names = [n.removesuffix("_gen").removesuffix("_frozen") for n in qualified_name.split(".")]
    for ban in banned:
        package, _, name = ban.rpartition(".")
        in_package = f"{module}.".startswith(f"{package}.") if package else library
        if f"{module}.".startswith(f"{ban}.") or (in_package and name in names):
            return ban
    return ""


def _loaded(path: str) -> Any:
    """The object with this dotted name, if its module has been imported."""
    module, _, name = path.rpartition(".")
    return vars(sys.modules[module]).get(name) if module in sys.modules else None


def _importing(frame: FrameType) -> bool:
    for caller, _ in traceback.walk_stack(frame):
        if caller.f_globals.get("__name__") == "labkit.probes.calls":
            break
        if caller.f_code.co_filename.startswith("<frozen importlib"):
            return True
    return False
