"""Tell an answer that builds on an earlier exercise from one that only passes the job on.

It passes the job on if every number that it returns came from that exercise, and it computed
nothing that the exercise needed. Reshaping, looping over rows and filling a diagonal compute
nothing. Whitening the points does, so an answer that whitens them has done its own part.
"""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from labkit.checking.answer import Attempt, attempt_from
from labkit.checking.sheet import Requirement
from labkit.checking.verdict import Verdict, decide
from labkit.findings import Array
from labkit.probes.setting import default_dtype, quiet
from labkit.probes.values import as_arguments, plain
from lib.rubrics.kit.right_versions import Answered, RightVersions, versions

if TYPE_CHECKING:
    from lib.rubrics.kit.exercise import Exercise

# Rounding a result is no work. Arguments are held to the rounding of a float32.
RESULT_TOLERANCE, ARGUMENT_TOLERANCE = 1e-4, 1e-6


def handed_to(
    verdict: Verdict, requirement: Requirement, right: RightVersions
) -> "Exercise | None":
    """The earlier exercise that did the whole job, given a requirement that was met with help.

    One requirement may well be a single call, as one method of a class may be. So the job is
    passed on only if the answer meets no requirement by work of its own.
    """
    doer = _doer(verdict.attempts, right)
    # A gradient is none of the numbers that came back, so it shows nothing either way.
    if not doer and not right.differentiated:
        return None
    for other in verdict.answer.sheet.requirements.values():
        if other is not requirement and not other.speed_up:
            again = RightVersions(right.exercises.values())
            tried = decide(replace(verdict.answer, ask=again.ask), other)
            if tried.met and not again.differentiated:
                doer = _doer(tried.attempts, again)
                if not doer:
                    return None
    return doer


def _doer(attempts: list[Attempt], right: RightVersions) -> "Exercise | None":
    for earlier in dict.fromkeys(call.exercise for call in right.answered):
        calls = [call for call in right.answered if call.exercise is earlier]
        results = _numbers([call.result for call in calls])
        if not all(_among(_numbers(a.output), results, RESULT_TOLERANCE) for a in attempts):
            continue
        passed = [(call.arguments, call.keywords) for call in calls]
        if _is_given(passed, [attempt.case.inputs for attempt in attempts]):
            return earlier
        if all(any(_works_on_the_inputs(call, a) for call in calls) for a in attempts):
            return earlier
    return None


def _works_on_the_inputs(call: Answered, attempt: Attempt) -> bool:
    """Whether the call gives the right result with the case's inputs in their namesakes' places."""
    earlier, case = call.exercise, attempt.case
    version = next(versions(earlier))
    if inspect.isclass(version):
        return False
    names = next(iter(earlier.hidden.requirements.values())).cases[0].inputs
    passed = dict(zip(names, call.arguments, strict=False)) | call.keywords
    if not _is_given({k: v for k, v in passed.items() if k not in case.inputs}, case.inputs):
        return False
    arguments = [case.inputs.get(name, value) for name, value in passed.items()]
    try:
        with quiet(), default_dtype(np.float64, earlier.tensors):
            output = plain(version(*as_arguments(arguments, earlier.tensors)))
    except Exception:
        return False
    return attempt_from(case, {"output": output}).right


def _is_given(arguments: Any, inputs: Any) -> bool:
    """Whether no argument was computed: each is a size, a filler, or made of the inputs."""
    given, pool = list(_arrays(inputs)), _numbers([0, inputs])
    for array in _arrays(arguments):
        is_whole = array.dtype.kind != "f"
        if (is_whole and array.ndim == 0) or _is_filler(array):
            continue
        if is_whole or np.isin(array, (0, 1)).all():
            # Labels and masks have so few values that the inputs may hold them all by chance.
            if not any(np.array_equal(array.ravel(), other.ravel()) for other in given):
                return False
        elif not _among(array.ravel(), pool, ARGUMENT_TOLERANCE):
            return False
    return True


def _is_filler(array: Array) -> bool:
    """Whether an array is all zeros, all ones, an identity or a count from 0."""
    usual = [np.zeros(array.shape), np.ones(array.shape), np.arange(array.size)]
    if array.ndim == 2:
        usual.append(np.eye(*array.shape))
    return any(np.array_equal(array, filler) for filler in usual)


def _arrays(value: Any) -> Iterator[Array]:
    """The numbers and arrays in a nest of containers. A list of numbers is one array."""
    if isinstance(value, dict):
        value = tuple(value.values())
    if isinstance(value, tuple) or (isinstance(value, list) and not all(map(np.isscalar, value))):
        for item in value:
            yield from _arrays(item)
    elif (array := np.asarray(value)).dtype.kind in "biuf":
        yield array


def _numbers(value: Any) -> Array:
    return np.concatenate([np.empty(0), *(array.ravel() for array in _arrays(value))])


def _among(numbers: Array, pool: Array, tolerance: float) -> bool:
    numbers = numbers[np.isfinite(numbers)]
    pool = np.unique(np.append(pool[np.isfinite(pool)], np.inf))
    slack = tolerance * np.maximum(np.abs(numbers), 1)
    return bool((pool[np.searchsorted(pool, numbers - slack)] <= numbers + slack).all())
