"""Try a student's function on some inputs.

A *trial* is a dict with
  name       the exercise's name
  call       an expression to evaluate, in which that name is the student's function
  inputs     the expression's other names
  tensors    whether arrays are passed as torch tensors
  names      notebook variables to replace during the call
  stand_ins  the earlier exercises that a right version answers for, through `ask`
  ask        see `stand_ins.py`
  banned     modules and functions that the exercise rules out
"""

import sys
import traceback
from typing import Any

import numpy as np

from labkit.probes.bans import Watch
from labkit.probes.notebook import Namespace, namespace_of
from labkit.probes.setting import MOST_PRINTED, default_dtype, quiet, seeded
from labkit.probes.stand_ins import standing_in
from labkit.probes.values import as_arguments, gradient, plain, same

Trial = dict[str, Any]

MOST_FRAMES = 6


def observe(f: Any, trials: list[Trial]) -> list[dict[str, Any]]:
    """For each trial: the output or the error, what was printed or changed, and any banned call."""
    if not trials:
        return []
    watch = Watch(f, namespace_of(f), trials[0]["banned"])
    rng = np.random.default_rng(0)
    observations = []
    with seeded(trials[0]["tensors"]):
        for trial in trials:
            seen = _observe(watch, trial, np.float64, rng)
            if trial["tensors"] and "error" in seen and seen["error"]["type"] == "RuntimeError":
                # An answer that works in float32 throughout clashes with float64 arguments.
                single = _observe(watch, trial, np.float32, rng)
                seen = seen if "error" in single else single
            observations.append(seen)
    return observations


def scope_of(f: Any, trial: Trial, inputs: dict[str, Any], rng: Any = None) -> dict[str, Any]:
    """The names that a trial's expression sees."""
    tools = {"np": np, "torch": sys.modules.get("torch"), "gradient": gradient}
    return {**tools, "rng": rng or np.random.default_rng(0), **inputs, trial["name"]: f}


def _observe(watch: Watch, trial: Trial, dtype: type, rng: Any) -> dict[str, Any]:
    inputs = as_arguments(trial["inputs"], trial["tensors"], dtype)
    before = {name: plain(value) for name, value in inputs.items()}
    scope = scope_of(watch.f, trial, inputs, rng)
    call = compile(trial["call"], "<check>", "eval")
    seen: dict[str, Any] = {}
    with (
        quiet(watch.namespace, MOST_PRINTED) as printed,
        standing_in(watch.namespace, trial),
        default_dtype(dtype, trial["tensors"]),
    ):
        try:
            with watch.watching():
                output = eval(call, scope)
            seen["output"] = plain(output)
        except (Exception, SystemExit) as error:
            seen["error"] = _details(error, watch.namespace)
    changed = [name for name, value in inputs.items() if not same(plain(value), before[name])]
    return seen | {"banned": watch.found, "changed": changed, "printed": printed.getvalue()}


def _details(error: BaseException, namespace: Namespace) -> dict[str, Any]:
    """An exception, with the last frames of the student's own that it passed through."""
    steps = [s for s in traceback.walk_tb(error.__traceback__) if s[0].f_globals is namespace]
    steps = steps[-MOST_FRAMES:]
    lines = [summary.line or "" for summary in traceback.StackSummary.extract(iter(steps))]
    frames = [
        (frame.f_code.co_qualname, number, line[:200])
        for (frame, number), line in zip(steps, lines, strict=True)
    ]
    return {"type": type(error).__name__, "text": str(error)[:300], "frames": frames}
