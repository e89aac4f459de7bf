"""What keeps a trial of edited code from hanging, crashing or altering the student's kernel.

Trials run in the kernel itself, since Windows cannot fork and torch takes seconds to import.
Code is therefore edited only if all that it names is known to compute and do nothing else.
"""

import ast
import builtins
import contextlib
import functools
import math
import sys
from collections.abc import Iterator, Sequence
from inspect import ismodule
from pathlib import Path
from typing import Any

import numpy as np

from labkit.diagnosis.program import LIBRARIES, Program, library_of, names_read

LARGEST_NEW_ARRAY, DEEPEST_LIST = 4_000_000, 5
SPARE_MEMORY = 2**30

_BUILTINS_WITH_EFFECTS = {
    *("open", "input", "exec", "eval", "compile", "exit", "quit", "breakpoint", "help"),
    *("globals", "locals", "vars", "setattr", "delattr", "__import__", "get_ipython", "display"),
}
# The few names in the libraries that write files, change settings, or never end.
_EFFECTS = ("save", "load", "dump", "tofile", "memmap", "set_", "seterr", "use_", "ctypes")
_ENDLESS = {"count", "cycle", "as_strided"}
_TAKING_SIZES = {
    *("range", "arange", "linspace", "zeros", "ones", "empty", "full", "eye", "identity", "tri"),
    *("new_zeros", "new_ones", "new_empty", "new_full", "rand", "randn", "randperm", "random"),
    *("sample", "rsample", "normal", "standard_normal", "uniform", "chisquare", "permutation"),
    *("repeat", "repeat_interleave", "tile", "expand", "broadcast_to", "pad", "Tensor", "ndarray"),
    *("mvlgamma", "multigammaln", "factorial", "diag", "diag_embed", "tril_indices", "bincount"),
}
# LAPACK's iterations may never end on nan or inf.
_ITERATIVE = ("svd", "eig", "lstsq", "pinv", "norm", "cond", "rank", "sqrtm", "logm", "exp")


class Stopped(BaseException):
    """A trial went past a limit. No `except Exception` in the student's code can catch this."""


def is_harmless(program: Program) -> bool:
    """Whether the code uses nothing but the libraries, plain data and its own definitions."""
    for node in program.home:
        match node:
            case ast.Attribute(_, name) | ast.alias(name) if (
                name.startswith(_EFFECTS) or name in _ENDLESS
            ):
                return False
            case ast.Import(aliases) if not all(_is_library(alias.name) for alias in aliases):
                return False
            case ast.ImportFrom(module) if not _is_library(module or ""):
                return False
            case ast.Attribute(ast.Name(owner), ctx=ast.Store()) if owner != "self":
                return False
    read = [
        name for definition in program.definitions.values() for name in names_read(definition.tree)
    ]
    if any(name in _BUILTINS_WITH_EFFECTS for name in read):
        return False
    return all(map(_is_plain, notebook_values(program).values()))


def notebook_values(program: Program) -> dict[str, Any]:
    """What the code takes from the notebook, apart from the definitions that are made anew."""
    defined = {d.name for d in program.definitions.values()} | set(program.definitions)
    names = [node for node in program.home if isinstance(node, ast.Name)]
    # An edit may call on a library that the code as it stands does not.
    libraries = {name: program.notebook.get(name) for name in ("np", "torch", "math")}
    return {name: module for name, module in libraries.items() if ismodule(module)} | {
        node.id: program.notebook[node.id]
        for node in names
        if node.id in program.notebook and node.id not in {*defined, *program.variables(node)}
    }


@contextlib.contextmanager
def memory_cap() -> Iterator[None]:
    """On Linux, turn any runaway allocation that the other limits miss into a MemoryError."""
    in_use = Path("/proc/self/statm")
    if sys.platform != "linux" or not in_use.exists():
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    cap = int(in_use.read_text().split()[0]) * resource.getpagesize() + SPARE_MEMORY
    try:
        if before[0] == resource.RLIM_INFINITY or cap < before[0]:
            resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
        yield
    finally:
        if resource.getrlimit(resource.RLIMIT_AS) != before:
            resource.setrlimit(resource.RLIMIT_AS, before)


def check_call(function: Any, arguments: Sequence[Any]) -> None:
    """Stop before a call that could fill the memory or never return."""
    name = getattr(function, "__name__", "")
    if not all(_is_shallow(argument, DEEPEST_LIST) for argument in arguments):
        raise Stopped
    if name in _TAKING_SIZES:
        sizes = [abs(size) for argument in arguments for size in _numbers_in(argument)]
        if name.endswith("range"):
            sizes = [2 * max(sizes, default=0) / (sizes[2] if len(sizes) > 2 else 1)]
        elif name in ("eye", "identity"):
            sizes *= 2 // max(len(sizes), 1)
        if not math.prod(max(size, 1) for size in sizes) <= LARGEST_NEW_ARRAY:
            raise Stopped
    elif _is_iterative(name):
        matrices = (argument for argument in arguments if getattr(argument, "ndim", 0) > 1)
        if not all(math.isfinite(abs(matrix).sum()) for matrix in matrices):
            raise Stopped


def with_checked_gradients(
    function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """scipy's compiled optimisers trust a gradient to be as long as its point, and overrun it."""
    if not getattr(function, "__name__", "").startswith(("minimize", "fmin")):
        return arguments, keywords

    def checked(callback: Any, role: str) -> Any:
        def call(point: Any, *more: Any) -> Any:
            result = callback(point, *more)
            is_pair = isinstance(result, tuple | list) or np.size(result) == 2
            gradient = result if role in ("jac", "fprime") else result[1] if is_pair else point
            if np.shape(gradient) != np.shape(point):
                raise Stopped
            return result

        return call if callable(callback) else callback

    named = {role: checked(value, role) for role, value in keywords.items()}
    return tuple(checked(argument, "") for argument in arguments), named


def _numbers_in(value: Any) -> list[float]:
    """The numbers that a function could take for sizes. It takes no array of floats for one."""
    if isinstance(value, tuple | list):
        return [number for item in value for number in _numbers_in(item)]
    if hasattr(value, "tolist") and (not value.ndim or "int" in str(value.dtype)):
        return _numbers_in(value.tolist())
    return [value] if isinstance(value, int | float) else []


@functools.lru_cache(maxsize=256)
def _is_iterative(name: str) -> bool:
    return name != "exp" and any(part in name for part in _ITERATIVE)


def size_of(value: Any) -> float:
    """The entries of an array or a list. An integer counts as an array of that length."""
    if type(value) is np.ndarray:
        return value.size
    if type(value) is float:
        return 1
    if isinstance(value, int | np.integer):
        return abs(int(value))
    if isinstance(value, list | tuple | str):
        return len(value) if _is_shallow(value, DEEPEST_LIST) else math.inf
    is_tensor = type(value).__name__ == "Tensor"
    return value.numel() if is_tensor else 1


def _is_shallow(value: Any, depth: int) -> bool:
    """numpy never finishes reading a list that holds itself. Lists grow at their ends."""
    if not isinstance(value, list | tuple):
        return True
    ends = value if len(value) <= 4 else (value[0], value[-1])
    return depth > 0 and all(_is_shallow(item, depth - 1) for item in ends)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in LIBRARIES


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple | set | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    if callable(value):
        name = getattr(value, "__name__", "")
        if name.startswith(_EFFECTS) or name in _ENDLESS | _BUILTINS_WITH_EFFECTS:
            return False
    return library_of(value) in {*LIBRARIES, builtins.__name__}
