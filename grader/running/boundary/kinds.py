"""The types that are copied. Each is split into simpler parts, and built again from them.

A builder is handed whatever the other side sent, so it must not evaluate, load or import it.
"""

import datetime as dt
import random
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import PosixPath
from typing import Any
from weakref import WeakKeyDictionary


@dataclass(frozen=True)
class Kind:
    name: str  # "library.type" outside the standard library
    cls: type
    split: Callable[[Any], Iterable[Any]]
    build: Callable[[list[Any]], Any]
    refill: Callable[[Any, Any], Any] | None = None  # makes a mutable value equal to another
    subclasses: bool = False  # whether instances of subclasses are copied too


def _flat(mapping: Any) -> Iterable[Any]:
    return chain.from_iterable(mapping.items())


def _paired(parts: list[Any]) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _refill_sequence(target: Any, source: Any) -> None:
    target.clear()
    target.extend(source)


def _refill_collection(target: Any, source: Any) -> None:
    target.clear()
    target.update(source)


def _random(parts: list[Any]) -> random.Random:
    generator = random.Random()
    generator.setstate(tuple(parts))
    return generator


def _by_text(cls: Any) -> Kind:
    return Kind(cls.__name__, cls, lambda v: [v.isoformat()], lambda p: cls.fromisoformat(*p))


def _by_fields(cls: type, *fields: str) -> Kind:
    return Kind(
        cls.__name__,
        cls,
        lambda value: [getattr(value, field) for field in fields],
        lambda parts: cls(*(parts[i] for i in range(len(fields)))),
    )


def _mapping(cls: type) -> Kind:
    return Kind(cls.__name__, cls, _flat, lambda parts: cls(_paired(parts)), _refill_collection)


KINDS = [
    Kind("list", list, iter, list, _refill_sequence),
    Kind("tuple", tuple, iter, tuple),
    Kind("set", set, iter, set, _refill_collection),
    Kind("frozenset", frozenset, iter, frozenset),
    *map(_mapping, (dict, OrderedDict, Counter)),
    Kind(
        "defaultdict",
        defaultdict,
        lambda value: [value.default_factory, *_flat(value)],
        lambda parts: defaultdict(parts[0], _paired(parts[1:])),
        _refill_collection,
    ),
    Kind("deque", deque, lambda v: [v.maxlen, *v], lambda p: deque(p[1:], p[0]), _refill_sequence),
    Kind(
        "bytearray",
        bytearray,
        lambda value: [bytes(value)],
        lambda parts: bytearray(memoryview(parts[0])),
        _refill_sequence,
    ),
    Kind(
        "Random",
        random.Random,
        random.Random.getstate,
        _random,
        lambda target, source: target.setstate(source.getstate()),
    ),
    Kind("NotImplemented", type(NotImplemented), lambda _: [], lambda _: NotImplemented),
    Kind("Ellipsis", type(...), lambda _: [], lambda _: ...),
    Kind("Decimal", Decimal, lambda value: [str(value)], lambda parts: Decimal(parts[0])),
    Kind("Path", PosixPath, lambda value: [str(value)], lambda parts: PosixPath(parts[0])),
    _by_fields(complex, "real", "imag"),
    _by_fields(range, "start", "stop", "step"),
    _by_fields(slice, "start", "stop", "step"),
    _by_fields(Fraction, "numerator", "denominator"),
    _by_fields(dt.timedelta, "days", "seconds", "microseconds"),
    *map(_by_text, (dt.date, dt.time, dt.datetime)),
]

# A library's kinds are loaded with the first of its values, so a course that has no use for the
# library never imports it.
_TABLES = {"": "kinds", "numpy": "arrays", "torch": "tensors", "pandas": "tables"}


@cache
def _kinds(library: str) -> dict[str, Kind]:
    return {kind.name: kind for kind in import_module(f"{__package__}.{_TABLES[library]}").KINDS}


def kind_named(name: str) -> Kind:
    return _kinds(name.rpartition(".")[0])[name]


def _find_kind(cls: type) -> Kind | None:
    for base in cls.__mro__:
        library = str(base.__module__).partition(".")[0]
        for kind in _kinds(library if library in _TABLES else "").values():
            if kind.cls is base and (base is cls or kind.subclasses):
                return kind
    return None


# Weak, because a class would keep its whole submission alive in the judge.
_found: WeakKeyDictionary[type, Kind | None] = WeakKeyDictionary()


def kind_of(cls: type) -> Kind | None:
    try:
        return _found[cls]
    except KeyError:
        return _found.setdefault(cls, _find_kind(cls))


def is_mutable_data(value: Any) -> bool:
    kind = kind_of(type(value))
    return bool(kind and kind.refill)


def refill(target: Any, source: Any) -> None:
    kind = kind_of(type(target))
    if not (kind and kind.refill and kind is kind_of(type(source))):
        raise TypeError("only a mutable value can be refilled, and only from its own kind")
    if target is not source:
        kind.refill(target, source)
