"""Values that are not copied: each side numbers its own, and holds handles for the other's."""

import builtins
import sys
import types
from typing import Any

from grader.running.boundary.handles import is_handle, make_handle, make_mirror, own_operators
from grader.running.boundary.kinds import KINDS

# Classes that mean the same on both sides and are harmless to call.
_DATA: list[type] = [object, type(None), bool, int, float, str, bytes, *(k.cls for k in KINDS)]
_ERRORS = [v for v in vars(builtins).values() if type(v) is type and issubclass(v, BaseException)]
_COMMON = {cls.__qualname__: cls for cls in _DATA + _ERRORS}
_UNNAMED = {cls.__name__: cls for cls in vars(types).values() if type(cls) is type}


def loaded(module: str, name: str) -> Any:
    """What a module that is already imported calls `name`, or None. Nothing is run to find it."""
    # Or the other side could raise the exceptions that the grader steers by.
    private = module.partition(".")[0] in ("__main__", "grader")
    found = None if private else sys.modules.get(module)
    for step in filter(None, name.split(".")):
        found = None if is_handle(found) else getattr(found, "__dict__", {}).get(step)
    return found


class References:
    def __init__(self, peer: Any) -> None:
        self._peer = peer
        self._own: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._offered: set[int] = set()
        self._handles: dict[int, Any] = {}
        self._handle_numbers: dict[int, int] = {}

    def refer(self, value: Any) -> list[Any]:
        if is_handle(value):
            if id(value) not in self._handle_numbers:
                raise ValueError("this object belongs to a process that has ended")
            return ["ref", "yours", self._handle_numbers[id(value)]]
        # A class is described along with its instances, but may be used only if it was sent.
        self._offered.add(self._number(value))
        if issubclass(type(value), type):
            return ["ref", *self._describe(value)]
        return ["ref", "object", self._number(value), self._describe_fully(type(value))]

    def resolve(self, form: str, *details: Any) -> Any:
        if form == "yours":
            return self._own[details[0]] if details[0] in self._offered else None
        if form == "common":
            return _COMMON[details[0]]
        if form == "scalar":
            cls = loaded("numpy", details[0])
            if not issubclass(cls, sys.modules["numpy"].generic):
                raise ValueError("not a scalar type")
            return cls
        number, *description = details
        if number not in self._handles:
            handle = self._mirror(*description) if form == "class" else self._handle(*description)
            self._handles[number], self._handle_numbers[id(handle)] = handle, number
        return self._handles[number]

    def was_offered(self, value: Any) -> bool:
        return self._numbers.get(id(value)) in self._offered

    def handles(self) -> list[Any]:
        return list(self._handles.values())

    def _number(self, value: Any) -> int:
        number = self._numbers.setdefault(id(value), len(self._numbers))
        self._own[number] = value
        return number

    def _describe(self, cls: type) -> list[Any]:
        if _COMMON.get(cls.__qualname__) is cls:
            return ["common", cls.__qualname__]
        if cls.__module__ == "numpy" and issubclass(cls, sys.modules["numpy"].generic):
            return ["scalar", cls.__name__]
        return self._describe_fully(cls)

    def _describe_fully(self, cls: type) -> list[Any]:
        bases = [self._describe_base(base) for base in cls.__bases__ if base is not object]
        names = [cls.__name__, str(cls.__module__), cls.__qualname__]
        return ["class", self._number(cls), *names, bases, own_operators(cls)]

    def _describe_base(self, cls: type) -> list[Any]:
        common_error = issubclass(cls, BaseException) and _COMMON.get(cls.__qualname__) is cls
        return self._describe(cls) if common_error else self._describe_fully(cls)

    def _mirror(self, name: str, module: str, path: str, bases: Any, operators: Any) -> type:
        own = loaded(module, path) or (_UNNAMED.get(name) if module == "builtins" else None)
        library_class = own if isinstance(own, type) and not is_handle(own) else None
        parents = [self.resolve(*base) for base in bases]
        return make_mirror(self._peer, name, module, parents, operators, library_class)

    def _handle(self, description: list[Any]) -> Any:
        mirror = self.resolve(*description)
        if not is_handle(mirror):
            raise ValueError("not a mirror")
        return make_handle(mirror)
