"""What the student's code may have of the judge's objects, when a test passes it one.

A library's object goes as a copy, since its methods could write anywhere. The rest go as handles
that can be called and operated on; only the test's own objects show their public attributes too.
"""

import base64
import io
import pickle
from collections.abc import Callable, Iterator
from types import BuiltinMethodType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from grader.running.boundary.errors import Unsupported
from grader.running.boundary.handles import is_handle
from grader.running.boundary.kinds import kind_of
from grader.running.boundary.references import References

_TESTS_OWN = ("__main__", "unittest.mock")
_HARMLESS = ("__name__", "__qualname__", "__doc__")
_REACHES_FURTHER = ("_", "configure_mock", "attach_mock", "mock_add_spec", "mro")


class Exports:
    def __init__(self, references: References, hidden_packages: tuple[str, ...]) -> None:
        self._references = references
        self._hidden = hidden_packages

    def is_hidden(self, value: Any) -> bool:
        name = value.__name__ if type(value) is ModuleType else _module_of(value)
        return name.partition(".")[0] in self._hidden

    def refer(self, value: Any) -> list[Any]:
        if type(value) is ModuleType:
            if self.is_hidden(value):
                raise Unsupported(f"the student's code cannot be given {value.__name__}")
            return ["ref", "module", value.__name__]
        if not (is_handle(value) or kind_of(type(value))) and (copy := self._pickled(value)):
            return ["ref", "pickled", base64.b64encode(copy).decode()]
        return self._references.refer(value)

    def guard(self, name: str, operation: Callable[..., Any]) -> Callable[..., Any]:
        """The operation, for a request from the student's side."""

        def guarded(target: Any, *args: Any) -> Any:
            if not self._references.was_offered(target):
                raise TypeError("not one of the test's objects")
            if name.endswith("attr") and not self._may_touch(target, name, args[0]):
                raise AttributeError(args[0])
            return operation(target, *args)

        return guarded

    def _may_touch(self, target: Any, operation: str, attribute: Any) -> bool:
        if type(attribute) is not str:
            return False
        if operation == "getattr" and attribute in _HARMLESS:
            return True
        allowed = self._is_open(target) if operation == "getattr" else _is_tests_own(target)
        return allowed and not attribute.startswith(_REACHES_FURTHER)

    def _is_open(self, value: Any) -> bool:
        is_file = isinstance(value, io.IOBase) or _module_of(value) == "tempfile"
        return is_file or _is_tests_own(value) or self.is_hidden(value)

    def _stays(self, value: Any) -> bool:
        if is_handle(value) or self._is_open(value) or isinstance(value, Iterator | MethodType):
            return True
        owner = value.__self__ if type(value) is BuiltinMethodType else None
        return not isinstance(owner, ModuleType | type | None)

    def _pickled(self, value: Any) -> bytes | None:
        stays = self._stays

        class Pickler(pickle.Pickler):
            def reducer_override(self, part: Any) -> Any:
                if stays(part):
                    raise pickle.PicklingError
                return NotImplemented

        buffer = io.BytesIO()
        try:
            Pickler(buffer).dump(value)
        except Exception:
            return None
        return buffer.getvalue()


def _is_tests_own(value: Any) -> bool:
    return _module_of(value) in _TESTS_OWN or isinstance(value, SimpleNamespace)


def _module_of(value: Any) -> str:
    return str(getattr(value, "__module__", None) or type(value).__module__)
