"""How much work a student's function does, counted or timed."""

import builtins
import contextlib
import itertools
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from labkit.probes.calls import Trial
from labkit.probes.hooks import hooked
from labkit.probes.notebook import Namespace, in_library, namespace_of
from labkit.probes.setting import quiet, rebound, replaced
from labkit.probes.stand_ins import standing_in
from labkit.probes.values import as_arguments, plain

# These call a function again and again, with no line of Python between the calls.
REPEATERS = [(builtins, "map"), (itertools, "starmap"), (np, "frompyfunc")]


@dataclass
class Tally:
    steps: int = 0


def prepare(f: Any, trial: Trial) -> Callable[..., Any]:
    """f in the trial's setting with no watching, for timing. An error comes back as None."""
    namespace = namespace_of(f)

    def call(*arguments: Any) -> Any:
        with quiet(namespace), standing_in(namespace, trial), contextlib.suppress(Exception):
            return plain(f(*as_arguments(arguments, trial["tensors"])))
        return None

    return call


def steps(f: Any, trial: Trial) -> int:
    """The steps of Python in a trial, with those of the right versions that stand in."""
    namespace, borrowed = namespace_of(f), Tally()

    def ask(request: dict[str, Any]) -> dict[str, Any] | None:
        reply = trial["ask"](request | {"count": True})
        borrowed.steps += reply["steps"] if reply else 0
        return reply

    arguments = as_arguments(list(trial["inputs"].values()), trial["tensors"])
    with (
        quiet(namespace),
        standing_in(namespace, trial | {"ask": ask}),
        counting(namespace) as own,
        contextlib.suppress(Exception),
    ):
        f(*arguments)
    return own.steps + borrowed.steps


def memory(f: Any, trial: Trial) -> int:
    """The most bytes that a trial holds at once."""
    call, was_tracing = prepare(f, trial), tracemalloc.is_tracing()
    try:
        tracemalloc.start()
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        call(*trial["inputs"].values())
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


@contextlib.contextmanager
def counting(namespace: Namespace) -> Iterator[Tally]:
    """Count the student's lines that run, and the calls of Python functions anywhere."""
    tally = Tally()

    def count(frame: FrameType, event: str, _: Any) -> Any:
        tally.steps += event in ("call", "line")
        name = frame.f_code.co_name
        is_loop = name == "apply_along_axis" or name.startswith("_vectorize_call")
        return count if is_loop or not in_library(frame.f_code.co_filename) else None

    with contextlib.ExitStack() as stack:
        for module, name in REPEATERS:
            repeater = getattr(module, name)
            aliases = [alias for alias, value in namespace.items() if value is repeater]
            if module is builtins:
                # Libraries keep the real one.
                aliases += [name] * (name not in namespace)
            else:
                stack.enter_context(replaced(module, name, _visible(repeater)))
            stack.enter_context(rebound(namespace, dict.fromkeys(aliases, _visible(repeater))))
        # Formatting a whole array for a `print` would take steps for each row.
        stack.enter_context(np.printoptions(threshold=0))
        stack.enter_context(hooked(count))
        yield tally


def _visible(repeater: Callable[..., Any]) -> Callable[..., Any]:
    def repeat(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return repeater(lambda *items: function(*items), *args, **kwargs)

    return repeat
