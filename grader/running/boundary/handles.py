"""Stand-ins for the other side's objects.

Each class over there has a mirror here, with the same name, bases and operators, and a handle is
an instance of its object's mirror. So `isinstance`, `callable` and `except` need no help.
"""

from collections.abc import Callable
from typing import Any

from grader.running.boundary.errors import Unsupported

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = """call repr str format bytes hash bool dir get eq ne lt le gt ge neg pos abs invert int
    float complex index round trunc floor ceil len iter next reversed contains getitem setitem
    delitem enter exit fspath await"""
OPERATORS = frozenset(
    [f"__{name}__" for name in _OTHERS.split()]
    + [f"__{side}{name}__" for name in _ARITHMETIC.split() for side in ("", "r", "i")]
)

# Libraries look for these on any object, and would take the answer for an address or for code.
_PROTOCOLS = ("__array", "__cuda", "__dlpack", "__torch", "__pandas", "_as_parameter_")


def _peer(handle: Any) -> Any:
    mirror: Any = handle if type(handle) is Mirror else type(handle)
    return mirror._across_the_boundary


def _get(handle: Any, name: str) -> Any:
    if name.startswith(_PROTOCOLS):
        raise AttributeError(name)
    return _peer(handle).fetch("getattr", handle, name)


def _set(handle: Any, name: str, value: Any) -> None:
    if name in ("__traceback__", "__context__", "__cause__", "__suppress_context__"):
        BaseException.__setattr__(handle, name, value)
    else:
        _peer(handle).request("setattr", handle, name, value)


def _delete(handle: Any, name: str) -> None:
    _peer(handle).request("delattr", handle, name)


def _operator(name: str) -> Callable[..., Any]:
    def operate(handle: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _peer(handle).operate(handle, name, args, kwargs)

    return operate


# Properties, because on a mirror they must win over what it inherits from Handle.
_RUN_BESIDE = property(lambda handle: lambda *args: _peer(handle).run_beside(handle, *args))
_CPU_SECONDS = property(lambda handle: _peer(handle).cpu_seconds)
_UNEXPOSED = property(lambda handle: lambda: handle)
_DOC = property(lambda handle: _get(handle, "__doc__"))


class Mirror(type):
    _library_class: type | None  # this side's own copy of the class, if it is a library's

    __getattr__, __setattr__, __delattr__ = _get, _set, _delete
    __call__, __dir__ = _operator("__call__"), _operator("__dir__")
    __iter__, __getitem__ = _operator("__iter__"), _operator("__getitem__")
    __len__ = _operator("__len__")
    _run_beside, _cpu_seconds, __doc__ = _RUN_BESIDE, _CPU_SECONDS, _DOC
    run_probe, cpu_seconds, unexposed = _RUN_BESIDE, _CPU_SECONDS, _UNEXPOSED

    def __new__(cls, *_: Any) -> Any:
        raise Unsupported("a class cannot inherit from one on the other side of the boundary")

    def __bool__(cls) -> bool:
        return True

    def __instancecheck__(cls, value: Any) -> bool:
        own = cls._library_class
        return type.__instancecheck__(cls, value) or (own is not None and isinstance(value, own))


class Handle:
    __getattr__, __setattr__, __delattr__ = _get, _set, _delete
    _run_beside, _cpu_seconds = _RUN_BESIDE, _CPU_SECONDS
    run_probe, cpu_seconds, unexposed = _RUN_BESIDE, _CPU_SECONDS, _UNEXPOSED

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The nearest library class, so that a student's nn.Module is an nn.Module here too."""
        if issubclass(type(self), BaseException):
            return type(self)
        return next(iter(library_bases(type(self))), type(self))

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        return _get(self, "__dict__")

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return _peer(self).request("array", self, dtype)

    def __copy__(self) -> Any:
        return _peer(self).request("copy", self)

    def __deepcopy__(self, memo: Any) -> Any:
        return _peer(self).request("deepcopy", self)


def is_handle(value: Any) -> bool:
    return type(value) is Mirror or type(type(value)) is Mirror


def library_bases(mirror: Any) -> list[type]:
    found = (base._library_class for base in mirror.__mro__ if type(base) is Mirror)
    return [cls for cls in found if cls is not None]


def own_operators(cls: type) -> dict[str, bool]:
    """The operators that a class defines (True) or switches off (False)."""
    members = {**vars(object), **vars(cls)} if cls.__bases__ == (object,) else vars(cls)
    return {name: members[name] is not None for name in sorted(OPERATORS & members.keys())}


def make_mirror(
    peer: Any,
    name: str,
    module: str,
    bases: list[type],
    operators: dict[str, bool],
    library_class: type | None,
) -> type:
    members: dict[str, Any] = {
        operator: _operator(operator) if defined else None
        for operator, defined in operators.items()
        if operator in OPERATORS
    }
    members |= {"__module__": module, "__doc__": _DOC}
    members |= {"_across_the_boundary": peer, "_library_class": library_class}
    mirrors: list[type] = [base for base in bases if type(base) is Mirror]
    errors = [base for base in bases if base not in mirrors and issubclass(base, BaseException)]
    if library_class and issubclass(library_class, BaseException):
        errors = [library_class]
    return type.__new__(Mirror, name, (*(mirrors or [Handle]), *errors), members)


def make_handle(mirror: type) -> Any:
    real = (base for base in mirror.__mro__ if type(base) is not Mirror)
    builtin: Any = next(base for base in real if base.__module__ == "builtins")
    return builtin.__new__(mirror)
