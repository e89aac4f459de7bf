"""The notebook that a function belongs to, and the parts of it that the function can reach."""

import builtins
import dis
import functools
import gc
import os
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

Namespace = dict[str, Any]

# A longer list, tuple or dict is data, and is not searched for functions.
LONGEST_SEARCHED = 100
MOST_REACHED = 5000
STANDARD_LIBRARY = os.path.dirname(os.__file__)


def in_library(file: str) -> bool:
    """Whether the code in a file was installed, and not written by the student."""
    return "-packages" in file or file.startswith((STANDARD_LIBRARY, "<frozen"))


@functools.lru_cache(maxsize=256)
def is_own_class(class_: type) -> bool:
    """Whether the student wrote the class, or one of its bases."""
    members = (member for base in class_.__mro__ for member in vars(base).values())
    methods = (_function_of(member) for member in members)
    codes = (method.__code__ for method in methods if isinstance(method, FunctionType))
    return class_.__module__ == "__main__" or not all(in_library(c.co_filename) for c in codes)


def namespace_of(f: Any) -> Namespace:
    """The globals of the notebook that defines f, through any decorators and base classes."""
    found: list[Namespace] = []
    for value in reachable(f, None):
        if isinstance(value, FunctionType) and not in_library(value.__code__.co_filename):
            if any(other is f for other in value.__globals__.values()):
                return value.__globals__
            found.append(value.__globals__)
    return found[0] if found else {}


def reachable(f: Any, namespace: Namespace | None) -> Iterator[Any]:
    """f, and what it can get at: by the notebook's names, closures, defaults and classes."""
    queue, seen = [f], {id(f)}
    for value in queue:
        yield value
        for part in _parts(value, namespace):
            if id(part) not in seen and len(seen) < MOST_REACHED:
                seen.add(id(part))
                queue.append(part)


def own_code(f: Any, namespace: Namespace) -> list[CodeType]:
    """The code of f and of the notebook's functions that it can reach, with what is nested."""
    functions = (value for value in reachable(f, namespace) if isinstance(value, FunctionType))
    return [c for g in functions if g.__globals__ is namespace for c in _nested(g.__code__)]


def notebook_names(f: Any) -> dict[str, str]:
    """The global names that f and its helpers read, each a count, data, missing or other."""
    namespace = namespace_of(f)

    def kind(name: str) -> str:
        if name not in namespace:
            return "other" if hasattr(builtins, name) else "missing"
        value = namespace[name]
        if type(value) is int or isinstance(value, np.integer):
            return "count"
        is_array = isinstance(size := getattr(value, "ndim", None), int) and size > 0
        return "data" if is_array or (isinstance(value, list) and value) else "other"

    return {name: kind(name) for code in own_code(f, namespace) for name in _globals_read(code)}


def exercises_reached(f: Any, names: list[str]) -> list[str]:
    """Those of the named exercises that f may call, defined or not."""
    namespace = namespace_of(f)
    reached = {id(value) for value in reachable(f, namespace)}
    codes = own_code(f, namespace)
    mentioned = {name for code in codes for name in _globals_read(code)}
    mentioned |= {text for code in codes for text in code.co_consts if isinstance(text, str)}
    return [
        name
        for name in names
        if name in mentioned or any(id(each) in reached for each in definitions(namespace, name))
    ]


def definitions(namespace: Namespace, name: str) -> list[Any]:
    """What the name stands for, the function under its decorators, and any older definition."""
    current = [namespace[name]] if callable(namespace.get(name)) else []
    values = [*reachable(namespace.get(name), None), *namespace.values()]
    return current + [v for v in values if isinstance(v, FunctionType) and v.__qualname__ == name]


def identity(f: Any) -> tuple[str, str]:
    """Labels for f's notebook and for f, which no other notebook or function will have."""
    labels = namespace_of(f).setdefault("__labkit__", {})
    notebook = labels.setdefault(None, os.urandom(16).hex())
    # Keeping the function stops another from getting its id.
    labels[id(f)] = f
    return notebook, f"{notebook} {id(f)}"


@functools.lru_cache(maxsize=512)
def instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _parts(value: Any, namespace: Namespace | None) -> list[Any]:
    if isinstance(value, FunctionType):
        parts = [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
        if value.__globals__ is namespace:
            names = [name for code in _nested(value.__code__) for name in _globals_read(code)]
            parts += [namespace[name] for name in names if name in namespace]
        return parts
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__] if is_own_class(value) else []
    if isinstance(value, ModuleType):
        return []
    if isinstance(value, list | tuple | dict | set) and len(value) > LONGEST_SEARCHED:
        return []
    if isinstance(value, dict) and "__builtins__" in value:
        return []
    return gc.get_referents(value)


def _function_of(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _globals_read(code: CodeType) -> list[str]:
    return [step.argval for step in instructions(code) if step.opname == "LOAD_GLOBAL"]
