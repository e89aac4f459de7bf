"""Call a student's function and watch what it does.

Under the grader this module is sent into the student's process, so it imports nothing from
`labkit`, and its functions take and return plain data. It observes; it never decides.

A *trial* is a dict with
  name     the exercise's name
  call     an expression to evaluate, in which that name is the student's function
  inputs   the expression's other names
  tensors  whether arrays are passed as torch tensors
  names    notebook variables to replace during the call
  given    for an earlier exercise, pairs (arguments, right result): a stand-in during the call
           (under the name `Class.method`, for a method). A third item, the result's derivatives
           with respect to the first argument, lets gradients through the stand-in
  banned   modules and functions that the exercise rules out
"""

import builtins
import contextlib
import dis
import inspect
import io
import random
import sys
import traceback
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

Trial = dict[str, Any]

# Watching slows a call severalfold, and a borrowed answer shows within the first calls.
WATCHED_EVENTS = 20_000

# A list of these is converted in one step, so that returning a list costs no speed marks.
NUMBERS = {float, np.float64, np.float32}


def observe(f: Any, trials: list[Trial]) -> list[dict[str, Any]]:
    """For each trial: the output or the error, the inputs changed, and any banned call."""
    mentioned = _borrowed_names(f)
    observations = []
    with _seeded(any(trial["tensors"] for trial in trials)):
        for trial in trials:
            seen = _observe(f, trial, np.float64)
            if trial["tensors"] and seen.get("error", "").startswith("RuntimeError"):
                # An answer that works in float32 throughout clashes with float64 arguments.
                single = _observe(f, trial, np.float32)
                seen = seen if "error" in single else single
            seen["banned"] += [name for name in trial["banned"] if name in mentioned]
            observations.append(seen)
    return observations


def notebook_names(f: Any) -> dict[str, str]:
    """The global names that f and its helpers read, each a count, data, missing or other."""
    namespace = _namespace(f)

    def kind(name: str) -> str:
        if name not in namespace:
            return "other" if hasattr(builtins, name) else "missing"
        value = namespace[name]
        if type(value) is int or isinstance(value, np.integer):
            return "count"
        is_array = isinstance(size := getattr(value, "ndim", None), int) and size > 0
        return "data" if is_array or (isinstance(value, list) and value) else "other"

    return {name: kind(name) for code in _code(f) for name in _globals_read(code)}


def prepare(f: Any, trial: Trial) -> Callable[..., Any]:
    """f in the trial's setting with no watching, for timing. An error comes back as None."""
    namespace = _namespace(f)

    def call(*arguments: Any) -> Any:
        with _setting(namespace, trial), contextlib.suppress(Exception):
            return _plain(f(*_as_arguments(arguments, trial["tensors"])))
        return None

    return call


def effort(f: Any, trial: Trial) -> tuple[int, int]:
    """The lines of the student's Python that a trial runs, and its peak memory in bytes."""
    namespace, call, lines = _namespace(f), prepare(f, trial), 0

    def count(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal lines
        lines += event == "line"
        mine = frame.f_globals is namespace or frame.f_code.co_name == "apply_along_axis"
        return count if mine else None

    tracer, was_tracing = sys.gettrace(), tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    sys.settrace(count)
    try:
        call(*trial["inputs"].values())
        return lines, tracemalloc.get_traced_memory()[1] - before
    finally:
        sys.settrace(tracer)
        if not was_tracing:
            tracemalloc.stop()


def _observe(f: Any, trial: Trial, dtype: type) -> dict[str, Any]:
    inputs = {k: _as_arguments(v, trial["tensors"], dtype) for k, v in trial["inputs"].items()}
    before = {name: _plain(value) for name, value in inputs.items()}
    scope = {"np": np, "torch": sys.modules.get("torch"), "gradient": _gradient}
    scope |= {**inputs, trial["name"]: f}
    seen: dict[str, Any] = {"banned": []}
    namespace = _namespace(f)
    with _setting(namespace, trial), _default_dtype(dtype, trial["tensors"]):
        try:
            with _watching(trial["banned"], seen["banned"]):
                output = eval(trial["call"], scope)
            seen["output"] = _plain(output)
        except Exception as error:
            seen["error"] = f"{type(error).__name__}: {error}"[:300]
            seen["line"] = _last_own_line(error, namespace)
    seen["changed"] = [k for k, v in inputs.items() if not _same(_plain(v), before[k], 0.0)]
    return seen


def _gradient(function: Callable[[Any], Any], at: Any) -> Any:
    """The gradient of a scalar function at a tensor, for use in a trial's expression."""
    leaf = at.clone().requires_grad_()
    return sys.modules["torch"].autograd.grad(function(leaf), leaf)[0]


def _last_own_line(error: Exception, namespace: dict[str, Any]) -> str:
    steps = [s for s in traceback.walk_tb(error.__traceback__) if s[0].f_globals is namespace]
    return (traceback.StackSummary.extract(iter(steps[-1:]))[0].line or "")[:200] if steps else ""


@contextlib.contextmanager
def _setting(namespace: dict[str, Any], trial: Trial) -> Iterator[None]:
    """Silence the function and put the trial's replacements among its globals."""
    names = {k: _as_arguments(v, trial["tensors"]) for k, v in trial["names"].items()}
    methods = []
    for name, calls in trial["given"].items():
        calls = _as_arguments(calls, trial["tensors"])
        owner, _, method = name.partition(".")
        if not method:
            names[name] = _stand_in(namespace.get(name), calls)
        elif isinstance(namespace.get(owner), type):
            methods.append((namespace[owner], method, calls))
    # Formatting an array can take longer than computing it.
    names["print"] = lambda *_, **__: None
    saved = {name: namespace[name] for name in names if name in namespace}
    namespace.update(names)
    try:
        with (
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            contextlib.ExitStack() as stack,
        ):
            for replacement in methods:
                _replace_method(stack, *replacement)
            yield
    finally:
        for name in names:
            namespace.pop(name, None)
        namespace.update(saved)


def _replace_method(stack: contextlib.ExitStack, owner: type, name: str, calls: Any) -> None:
    """Give a class a stand-in for one of its methods until the stack closes."""
    if name in vars(owner):
        stack.callback(setattr, owner, name, vars(owner)[name])
    else:
        stack.callback(delattr, owner, name)
    setattr(owner, name, _stand_in(getattr(owner, name, None), calls, skipped=1))


def _stand_in(own: Any, calls: list[tuple[Any, ...]], skipped: int = 0) -> Callable[..., Any]:
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        if kwargs and callable(own):
            # Keywords may come in any order; binding puts them in that of the parameters.
            bound = inspect.signature(own).bind(*args, **kwargs)
            args, kwargs = bound.args, bound.kwargs
        for expected, result, *slopes in calls:
            if _same(_plain([*args[skipped:], *kwargs.values()]), _plain(expected), 1e-6):
                if slopes:
                    step = args[skipped] - args[skipped].detach()
                    return result + (slopes[0] * step).flatten(result.ndim).sum(-1)
                return result
        return own(*args, **kwargs)

    return stand_in


@contextlib.contextmanager
def _seeded(tensors: bool) -> Iterator[None]:
    """Make the global generators repeatable, and give the notebook its own states back."""
    legacy = np.random.mtrand._rand
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(legacy.set_state, legacy.get_state())
        random.seed(0)
        legacy.seed(0)
        if tensors:
            import torch

            stack.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(0)
            # On a busy machine, threads that wait for each other slow small calls fiftyfold.
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


@contextlib.contextmanager
def _default_dtype(dtype: type, tensors: bool) -> Iterator[None]:
    """Have torch make new tensors like the arguments, whatever this process is set to."""
    with contextlib.ExitStack() as stack:
        if tensors:
            import torch

            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.set_default_dtype(getattr(torch, dtype.__name__))
        yield


@contextlib.contextmanager
def _watching(banned: list[str], found: list[str]) -> Iterator[None]:
    """Record calls into a banned module (`scipy.stats`) or function (`numpy.cov`)."""
    events, previous = 0, sys.getprofile()

    def watch(frame: FrameType, event: str, callee: Any) -> None:
        nonlocal events
        events += 1
        if events > WATCHED_EVENTS or found:
            sys.setprofile(previous)
        elif event in ("call", "c_call"):
            if event == "call":
                module, name = str(frame.f_globals.get("__name__")), frame.f_code.co_name
            else:
                module, name = str(callee.__module__), callee.__name__
            short = f"{module.partition('.')[0]}.{name}"
            hits = [b for b in banned if b == short or f"{module}.".startswith(f"{b}.")]
            if hits and not _importing(frame):
                found.extend(hits)

    if banned:
        sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(previous)


def _importing(frame: FrameType) -> bool:
    for caller, _ in traceback.walk_stack(frame):
        if caller.f_globals is globals():
            break
        if caller.f_code.co_filename.startswith("<frozen importlib"):
            return True
    return False


def _as_arguments(value: Any, tensors: bool, dtype: type = np.float64) -> Any:
    """A private copy of the value, with its arrays in the form that the lab uses."""
    if isinstance(value, list | tuple):
        return type(value)(_as_arguments(item, tensors, dtype) for item in value)
    if not isinstance(value, np.ndarray):
        return value
    copy = value.astype(dtype if value.dtype == np.float64 else value.dtype)
    if tensors:
        import torch

        return torch.from_numpy(copy)
    return copy


def _plain(value: Any) -> Any:
    """An array, a list of arrays of unequal shapes, None, or the name of some other type."""
    if value is None:
        return None
    if hasattr(value, "detach"):
        value = value.detach().resolve_conj().numpy()
    elif isinstance(value, list | tuple) and not set(map(type, value)) <= NUMBERS:
        items = [_plain(item) for item in value]
        even = len({item.shape if isinstance(item, np.ndarray) else None for item in items}) == 1
        if not (even and isinstance(items[0], np.ndarray)):
            return items
        value = items
    array = np.array(value)
    if array.dtype.kind == "c":
        return "complex" if array.imag.any() else array.real.astype(float)
    return array.astype(float) if array.dtype.kind in "biuf" else type(value).__name__


def _same(a: Any, b: Any, tolerance: float) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a.shape == b.shape and bool(((a == b) | (abs(a - b) <= tolerance * abs(b))).all())
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(_same(x, y, tolerance) for x, y in zip(a, b, strict=True))
    return type(a) is type(b) and a == b


def _functions(f: Any) -> list[FunctionType]:
    """The Python functions that make up a function or a class."""
    members = vars(f).values() if isinstance(f, type) else [f]
    unwrapped = (inspect.unwrap(getattr(member, "fget", member)) for member in members)
    return [member for member in unwrapped if isinstance(member, FunctionType)]


def _namespace(f: Any) -> dict[str, Any]:
    return next((function.__globals__ for function in _functions(f)), {})


def _code(f: Any) -> set[CodeType]:
    """The code of f, of what is nested in it, and of the notebook's helpers that it names."""
    namespace, found = _namespace(f), set()
    pending = [function.__code__ for function in _functions(f)]
    while pending:
        if (code := pending.pop()) not in found:
            found.add(code)
            pending += [const for const in code.co_consts if isinstance(const, CodeType)]
            named = [namespace.get(name) for name in _globals_read(code)]
            helpers = [h for n in named if isinstance(n, FunctionType) for h in _functions(n)]
            pending += [h.__code__ for h in helpers if h.__globals__ is namespace]
    return found


def _borrowed_names(f: Any) -> set[str]:
    """The attributes and globals that f names, apart from the student's own helpers."""
    own = _code(f)
    helpers = {("LOAD_GLOBAL", code.co_name) for code in own}
    steps = (step for code in own for step in dis.get_instructions(code))
    named = {(step.opname, step.argval) for step in steps if step.opcode in dis.hasname}
    return {name for _, name in named - helpers if "." not in name}


def _globals_read(code: CodeType) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
